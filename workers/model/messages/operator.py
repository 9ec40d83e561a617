"""What the operator asks for."""

import math
from typing import ClassVar

from workers.model.camera import CameraCalibration
from workers.model.geometry import Bearing, Box, Point
from workers.model.site import Site
from workers.model.stage import Message, Role

STEER_LIFE_S = 0.3


class Command(Message, frozen=True):
    TO: ClassVar[tuple[Role, ...]] = (Role.CONTROL, Role.RECORDING)

    @property
    def takes_camera(self) -> bool:
        """Whether it puts the camera in MANUAL, which lasts until a Resume."""
        return False


class Resume(Command, frozen=True):
    """Any command that ends MANUAL."""

    TO: ClassVar[tuple[Role, ...]] = (Role.TARGETING, Role.CONTROL, Role.RECORDING)


class Steer(Command, frozen=True):
    """Each axis from -1 to 1: right, up, in. It lapses after STEER_LIFE_S unless renewed; zeros end it at once.

    Pan or tilt takes the camera into MANUAL. Zoom alone, while following, takes only the zoom.
    """

    pan: float = 0.0
    tilt: float = 0.0
    zoom: float = 0.0

    @property
    def takes_camera(self) -> bool:
        return bool(self.pan or self.tilt)


class Stop(Command, frozen=True):
    """Stop the camera and stay in MANUAL."""

    @property
    def takes_camera(self) -> bool:
        return True


class HandBack(Resume, frozen=True):
    """End MANUAL and follow this track, or with None watch from here."""

    track: int | None = None


class Pick(Resume, frozen=True):
    """Follow what is at this point, or inside this box, in the frame that the operator saw. It ends MANUAL."""

    TO = (Role.TRACKING, *Resume.TO)

    frame: int
    point: Point | None = None
    box: Box | None = None


class Reject(Command, frozen=True):
    """Not a drone: drop it and ignore it for as long as it stays tracked."""

    TO = (Role.TARGETING, Role.RECORDING)

    track: int
    undo: bool = False


class GoHome(Resume, frozen=True):
    """Return to the watch position and watch. A drone that is in view is followed, as on any watch."""


class LetGo(GoHome, frozen=True):
    """Drop the target, and do not choose it again unasked."""


class GoWide(Command, frozen=True):
    """Zoom fully out."""


class GoTo(Command, frozen=True):
    """Turn to this direction, in MANUAL."""

    bearing: Bearing

    @property
    def takes_camera(self) -> bool:
        return math.isfinite(self.bearing.pan_deg + self.bearing.tilt_deg)


class LockFocus(Command, frozen=True):
    locked: bool


class Calibrate(Command, frozen=True):
    """Start calibration. Stop or Steer ends it."""


class UseCamera(Command, frozen=True):
    """Steer by this calibration from now on."""

    RETAINED = True

    calibration: CameraCalibration


class UseSite(Command, frozen=True):
    """Apply the site's watch position, limits, ignored areas and so on. A new source or camera needs a new station.

    Control sends one too, when it finds that the site's angles no longer hold.
    """

    TO = (*Command.TO, Role.TRACKING, Role.TARGETING, Role.MOUNT, Role.ALERTS, Role.PAGE, Role.WINDOW)
    RETAINED = True

    site: Site


class TrustMount(Message, frozen=True):
    """North and the limits are right as the mount now stands, whatever the picture looked like before."""

    TO = (Role.MOUNT, Role.RECORDING)


class Mark(Message, frozen=True):
    """Mark this moment and save a still."""

    TO = (Role.RECORDING,)

    frame: int | None
    note: str = ""


class SetRecording(Message, frozen=True):
    TO = (Role.RECORDING,)
    RETAINED = True

    on: bool
