"""What the operator asks for."""

from workers.model.camera import CameraCalibration
from workers.model.geometry import Bearing, Box, Point
from workers.model.site import Site
from workers.model.stage import Message, Role

STEER_LIFE_S = 0.3


class Command(Message, frozen=True):
    TO = (Role.TRACKING, Role.CONTROL, Role.RECORDING)


class Steer(Command, frozen=True):
    """Each axis from -1 to 1: right, up, in. It lapses after STEER_LIFE_S unless renewed; zeros end it at once.

    Pan or tilt takes the camera into MANUAL. Zoom alone, while following, takes only the zoom.
    """

    pan: float = 0.0
    tilt: float = 0.0
    zoom: float = 0.0


class Stop(Command, frozen=True):
    """Stop the camera and stay in MANUAL."""


class HandBack(Command, frozen=True):
    """End MANUAL and follow this track, or with None watch from here."""

    track: int | None = None


class Pick(Command, frozen=True):
    """Follow what is at this point, or inside this box, in the frame that the operator saw. It ends MANUAL."""

    frame: int
    point: Point | None = None
    box: Box | None = None


class Reject(Command, frozen=True):
    """Not a drone: drop it and ignore it for as long as it stays tracked."""

    track: int
    undo: bool = False


class GoHome(Command, frozen=True):
    """Drop the target, return to the watch position and watch."""


class GoWide(Command, frozen=True):
    """Zoom fully out."""


class GoTo(Command, frozen=True):
    """Turn to this direction, in MANUAL."""

    bearing: Bearing


class LockFocus(Command, frozen=True):
    locked: bool


class Calibrate(Command, frozen=True):
    """Start calibration. Stop or Steer ends it."""


class UseCamera(Command, frozen=True):
    """Steer by this calibration from now on."""

    RETAINED = True

    calibration: CameraCalibration


class UseSite(Command, frozen=True):
    """Apply the site's watch position, limits, ignored areas and so on. A new source or camera needs a new station."""

    RETAINED = True

    site: Site


class Mark(Message, frozen=True):
    """Mark this moment and save a still."""

    TO = (Role.RECORDING,)

    frame: int | None
    note: str = ""


class SetRecording(Message, frozen=True):
    TO = (Role.RECORDING,)
    RETAINED = True

    on: bool
