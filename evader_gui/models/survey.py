"""Setting a site up by pointing the camera: north, limits and ignored areas."""

import re
from typing import Literal

from msgspec.structs import replace

from workers.model.errors import BadInput
from workers.model.geometry import Bearing, Box, Pose, Sector, Size, clamp, wrap_deg
from workers.model.overlay import compass_deg
from workers.model.site import Site

Edge = Literal["left", "right", "bottom", "top"]
EVERYWHERE = Sector(-180.0, 180.0, -90.0, 90.0)
POINTS = ("n", "nne", "ne", "ene", "e", "ese", "se", "sse", "s", "ssw", "sw", "wsw", "w", "wnw", "nw", "nnw")


def read_number(text: str, name: str, low: float, high: float) -> float:
    """Either decimal mark is taken: none of these numbers reaches a thousand."""
    word = text.strip().removesuffix("°").replace(",", ".").replace("\N{MINUS SIGN}", "-")
    if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)", word) or not low <= float(word) <= high:
        raise BadInput(f"The {name} must be a number from {low:g} to {high:g}.")
    return float(word)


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
    return replace(site, north_deg=round(landmark_deg - pose.pan_deg, 2) % 360)


def with_limit(site: Site, edge: Edge, pose: Pose) -> Site:
    angle_deg = round(pose.pan_deg if edge in ("left", "right") else pose.tilt_deg, 1)
    limits = replace(site.limits or EVERYWHERE, **{f"{edge}_deg": angle_deg})
    if limits.bottom_deg >= limits.top_deg:
        raise BadInput("The top limit must be above the bottom one.")
    if limits.left_deg == limits.right_deg:
        raise BadInput("Turn the camera between setting the left and right limits.")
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
