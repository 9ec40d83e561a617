"""Setting a site up by pointing the camera: north, limits and ignored areas."""

import re
from collections.abc import Mapping
from typing import Literal, get_args

from msgspec.structs import replace

from workers.model.errors import BadInput
from workers.model.geometry import Bearing, Box, Pose, Sector, Size, clamp, wrap_deg
from workers.model.overlay import compass_deg
from workers.model.site import AIM_ERROR_DEG, Site

Edge = Literal["left", "right", "bottom", "top"]
EDGES: tuple[Edge, ...] = get_args(Edge)
EVERYWHERE = Sector(-180.0, 180.0, -90.0, 90.0)
POINTS = ("n", "nne", "ne", "ene", "e", "ese", "se", "sse", "s", "ssw", "sw", "wsw", "w", "wnw", "nw", "nnw")


def read_number(text: str, name: str, low: float, high: float) -> float:
    """Either decimal mark is taken: none of these numbers reaches a thousand."""
    word = text.strip().removesuffix("°").replace(",", ".").replace("\N{MINUS SIGN}", "-")
    if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)", word) or not low <= float(word) <= high:
        raise BadInput(f"The {name} must be a number from {low:g} to {high:g}.")
    return float(word)


def read_coordinate(text: str, name: Literal["latitude", "longitude"]) -> float:
    """As a phone, a map or a GPS shows it: -0.4543, 0.4543 W, or W 0°27'15.5"."""
    (plus, minus), most = ("NS", 90) if name == "latitude" else ("EW", 180)
    number, side = r"(\d+(?:[.,]\d+)?)", f"([{plus}{minus}])?"
    parts = rf"{number}(?:[°º\s]+{number}(?:['\u2032\u2019\s]+{number})?)?[°º'\"\u2032\u2033\u2019\u201d\s]*"
    match = re.fullmatch(rf"{side}\s*([+\-\u2212])?{parts}{side}", text.strip().upper())
    if match and len(signs := [each for each in match.group(1, 2, 6) if each]) <= 1:
        degrees, minutes, seconds = (float((each or "0").replace(",", ".")) for each in match.group(3, 4, 5))
        # Only the last of them has a fraction. Two that do are a latitude and a longitude.
        sound = all(each.isdecimal() for each in [*filter(None, match.group(3, 4, 5))][:-1])
        if sound and max(minutes, seconds) < 60 and (whole := degrees + minutes / 60 + seconds / 3600) <= most:
            return -whole if signs and signs[0] not in (plus, "+") else whole
    raise BadInput(f"Type the {name} in degrees up to {most}, such as 12.3456 {plus} or 12.3456 {minus}.")


def read_height(text: str) -> float | None:
    """In metres. A comma before three digits marks thousands."""
    number = re.sub(r",(?=\d{3}\b)", "", text.strip().removesuffix("m"))
    return read_number(number, "height in metres", -500, 9000) if number else None


def read_compass(text: str) -> float:
    """Degrees, or a point of the compass such as NE or north-east."""
    point = re.sub(r"orth|outh|ast|est|[\s-]", "", text.lower())
    return POINTS.index(point) * 22.5 if point in POINTS else read_number(text, "bearing", 0, 360)


def typed_bearing(compass: str, elevation: str, site: Site, pose: Pose) -> Bearing:
    """With no elevation, the camera keeps its own."""
    if site.north_deg is None and compass.strip()[:1].isalpha():
        raise BadInput("North is not set, so type degrees from the mount's zero.")
    tilt_deg = read_number(elevation, "elevation", -90, 90) if elevation.strip() else pose.tilt_deg
    return Bearing(wrap_deg(read_compass(compass) - (site.north_deg or 0.0)), tilt_deg)


def with_north(site: Site, pose: Pose, landmark_deg: float) -> Site:
    return replace(site, north_deg=round(landmark_deg - pose.pan_deg, 2) % 360, aim_error_deg=AIM_ERROR_DEG)


def with_limit(site: Site, edge: Edge, pose: Pose) -> Site:
    return _with_limits(site, {edge: round(pose.pan_deg if edge in ("left", "right") else pose.tilt_deg, 1)})


def with_typed_limits(site: Site, typed: Mapping[Edge, str]) -> Site:
    """Bearings for the left and right, and elevations for the bottom and top. An empty one stays as it is."""
    angles_deg = {
        edge: typed_bearing(text, "", site, Pose()).pan_deg
        if edge in ("left", "right")
        else read_number(text, f"{edge} limit", -90, 90)
        for edge, text in typed.items()
        if text.strip()
    }
    if not angles_deg:
        raise BadInput("Type at least one limit first.")
    return _with_limits(site, angles_deg)


def limit_text(site: Site, edge: Edge) -> str:
    if site.limits is None or (angle_deg := getattr(site.limits, f"{edge}_deg")) == getattr(EVERYWHERE, f"{edge}_deg"):
        return ""
    return f"{round(compass_deg(Bearing(angle_deg), site.north_deg) if edge in ('left', 'right') else angle_deg, 1):g}"


def _with_limits(site: Site, angles_deg: Mapping[Edge, float]) -> Site:
    limits = replace(site.limits or EVERYWHERE, **{f"{edge}_deg": angle for edge, angle in angles_deg.items()})
    if limits.bottom_deg >= limits.top_deg:
        raise BadInput("The top limit must be above the bottom one.")
    if limits.left_deg == limits.right_deg:
        raise BadInput("The left and right limits must differ.")
    return replace(site, limits=limits, patrol=site.patrol and limits)


def with_patrol(site: Site, sweeping: bool) -> Site:
    if sweeping and site.limits is None:
        raise BadInput("Set the limits first: the camera sweeps between them.")
    return replace(site, patrol=site.limits if sweeping else None)


def with_ignored(site: Site, pose: Pose, box: Box, size: Size) -> Site:
    """The box is in the picture; what is kept is fixed to the world."""
    shares = (0.0, 0.5, 1.0)
    bearings = [pose.bearing_of((box.x + x * box.w, box.y + y * box.h), size) for x in shares for y in shares]
    middle_deg = pose.bearing_of(box.centre, size).pan_deg
    pans = [wrap_deg(bearing.pan_deg - middle_deg) for bearing in bearings]
    tilts = [bearing.tilt_deg for bearing in bearings]
    angles = wrap_deg(middle_deg + min(pans)), wrap_deg(middle_deg + max(pans)), min(tilts), max(tilts)
    return replace(site, ignored=(*site.ignored, Sector(*(round(angle, 3) for angle in angles))))


def sector_text(sector: Sector, north_deg: float | None) -> str:
    left, right = (compass_deg(Bearing(pan_deg), north_deg) for pan_deg in (sector.left_deg, sector.right_deg))
    across = "all round" if sector.width_deg == 360 else f"{left:03.0f}° to {right:03.0f}°"
    return f"{across}, elevation {sector.bottom_deg:+.0f}° to {sector.top_deg:+.0f}°"


def sector_outline(sector: Sector, pose: Pose, size: Size) -> list[tuple[float, float]]:
    """The part of a sector that is near the view, as a polygon in the picture. Empty if there is none."""
    reach_deg = min(pose.fov_deg, 60.0)
    middle_deg = wrap_deg(sector.left_deg + sector.width_deg / 2 - pose.pan_deg)
    across_deg = 80.0 if abs(pose.tilt_deg) > 45 else 1.4 * reach_deg
    left, right = (clamp(middle_deg + side * sector.width_deg / 2, -across_deg, across_deg) for side in (-1, 1))
    low, high = pose.tilt_deg - reach_deg, pose.tilt_deg + reach_deg
    bottom, top = clamp(sector.bottom_deg, low, high), clamp(sector.top_deg, low, high)
    if left == right or bottom == top:
        return []
    pans = [pose.pan_deg + left + (right - left) * step / 4 for step in range(5)]
    edge = [Bearing(pan, bottom) for pan in pans] + [Bearing(pan, top) for pan in reversed(pans)]
    return [point for bearing in edge if (point := pose.pixel_of(bearing, size))]
