"""Whether the site's angles still mean what they did when they were set: north, limits and the watch position."""

from workers.control.estimation.estimator import Estimator
from workers.control.estimation.motors import PAN
from workers.model.camera import CameraCalibration
from workers.model.messages.health import Notice, Tone
from workers.model.messages.operator import UseSite
from workers.model.site import Site
from workers.model.stage import Message

UNSET = "North, the limits and the watch position are not set, and nothing keeps the camera from the sun"
NO_READINGS = f"{UNSET}: this camera does not report where it points. Set them again."
RECOUNTED = f"{UNSET}: calibration has changed what the camera's angles mean. Set them again."
RESTORED = "The camera now reports where it points, so north, the limits and the watch position hold again."


class Orientation:
    """Its messages go to the whole station, and control must act on them too."""

    def __init__(self, site: Site) -> None:
        self._saved: Site | None = site if site.depends_on_mount else None  # from before this run
        self._withdrawn = False

    def note_new_site(self) -> None:
        self._saved = None

    def check(self, estimator: Estimator, mute: bool, now_s: float) -> list[Message]:
        """`mute` says that the camera has had its time to give a reading."""
        readings = estimator.readings
        heard = readings.heard(PAN)
        lost = not readings.ever_believed[PAN] and (readings.false(PAN) or (mute and not heard))
        if self._saved is None or lost == self._withdrawn or not (lost or heard):
            return []
        self._withdrawn = lost
        if lost:
            return [UseSite(self._saved.after_moving()), Notice(now_s, Tone.FAULT, NO_READINGS)]
        return [UseSite(self._saved), Notice(now_s, Tone.INFO, RESTORED)]

    def after_calibration(
        self, site: Site, old: CameraCalibration, new: CameraCalibration, now_s: float
    ) -> list[Message]:
        if new.keeps_angles_of(old):
            return []
        self._saved = None
        return [UseSite(site.after_moving()), Notice(now_s, Tone.FAULT, RECOUNTED)] if site.depends_on_mount else []
