"""What is known of one camera: from calibration, or from a preset."""

import math
from itertools import pairwise

from msgspec import Struct

FORMAT = 1
MAX_DELAY_S = 2.0
SAME_SCALE = 0.02

Table = tuple[tuple[float, float], ...]  # rising in its first column, and interpolated between rows


class Axis(Struct, frozen=True, forbid_unknown_fields=True):
    speeds: Table  # (speed step, degrees a second)
    sign: int = 1  # -1 where a positive step turns the view left or down
    reading_scale: float = 1.0  # true degrees for each degree that the camera reports, with the sign
    limits_deg: tuple[float, float] | None = None  # end stops

    def __post_init__(self) -> None:
        _check_table("speeds", self.speeds)
        _require(any(step > 0 and speed > 0 for step, speed in self.speeds), "speeds needs a step that moves")
        _require(self.sign in (1, -1), "sign must be 1 or -1")
        _require(0 < abs(self.reading_scale) < math.inf, "reading_scale must be a finite number other than 0")
        low, high = self.limits_deg or (0, 1)
        _require(-math.inf < low < high < math.inf, "limits_deg must be two finite angles, the lower first")

    def mirrored(self) -> Axis:
        """The same axis, had the picture been the other way round."""
        limits_deg = (-self.limits_deg[1], -self.limits_deg[0]) if self.limits_deg else None
        return Axis(self.speeds, -self.sign, -self.reading_scale, limits_deg)


class CameraCalibration(Struct, frozen=True, forbid_unknown_fields=True):
    pan: Axis
    tilt: Axis
    fov: Table  # (zoom position from 0 to 1, horizontal degrees)
    zoom_speeds: Table  # (speed step, zoom travel a second)
    delay_s: float = 0.25  # from exposure to the frame's arrival
    lag_s: float = 0.1  # the motors' time constant
    name: str = ""
    calibrated: bool = False
    format: int = FORMAT
    degrees_guessed: bool = False  # a preset for makes that count their angles differently
    zoom_lag_s: float | None = None  # None: the same as `lag_s`

    def __post_init__(self) -> None:
        _require(self.format == FORMAT, f"format is {self.format}, and this release reads {FORMAT}")
        _require(0 <= self.delay_s <= MAX_DELAY_S, f"delay_s must be from 0 to {MAX_DELAY_S:g} seconds")
        _require(0 <= self.lag_s <= MAX_DELAY_S, f"lag_s must be from 0 to {MAX_DELAY_S:g} seconds")
        _require(0 <= (self.zoom_lag_s or 0) <= MAX_DELAY_S, f"zoom_lag_s must be from 0 to {MAX_DELAY_S:g} seconds")
        _check_table("fov", self.fov)
        _require(bool(self.fov), "fov needs a row")
        _require(all(0 <= at <= 1 for at, _ in self.fov), "fov needs zoom positions from 0 to 1")
        _require(all(0 < deg < 180 for _, deg in self.fov), "fov needs angles between 0 and 180 degrees")
        _require(all(a[1] >= b[1] for a, b in pairwise(self.fov)), "fov must not widen as the zoom position rises")
        _check_table("zoom_speeds", self.zoom_speeds)

    def keeps_angles_of(self, old: CameraCalibration | None) -> bool:
        """Whether angles that were noted under `old` still point the same way. A preset's were only learned."""
        if old is None or not old.calibrated:
            return False
        pairs = (self.pan, old.pan), (self.tilt, old.tilt)
        return all(abs(now.reading_scale / then.reading_scale - 1) < SAME_SCALE for now, then in pairs)


def _check_table(key: str, table: Table) -> None:
    _require(all(0 <= value < math.inf for row in table for value in row), f"{key} needs finite numbers, 0 or more")
    _require(all(a[0] < b[0] for a, b in pairwise(table)), f"{key} must rise in its first column")


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)
