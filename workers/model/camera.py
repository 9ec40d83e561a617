"""What is known of one camera: from calibration, or from a preset."""

from msgspec import Struct

Table = tuple[tuple[float, float], ...]  # rising in its first column, and interpolated between rows


class Axis(Struct, frozen=True, forbid_unknown_fields=True):
    speeds: Table  # (speed step, degrees a second)
    sign: int = 1  # -1 where a positive step turns the view left or down
    reading_scale: float = 1.0  # true degrees for each degree that the camera reports, with the sign
    limits_deg: tuple[float, float] | None = None  # end stops


class CameraProfile(Struct, frozen=True, forbid_unknown_fields=True):
    pan: Axis
    tilt: Axis
    fov: Table  # (zoom position from 0 to 1, horizontal degrees)
    zoom_speeds: Table  # (speed step, zoom travel a second)
    delay_s: float = 0.25  # from exposure to the frame's arrival
    lag_s: float = 0.1  # the motors' time constant
    name: str = ""
    calibrated: bool = False
    format: int = 1
