"""What the video view shows at one moment, live or replayed, and which object the operator means."""

import math
from dataclasses import dataclass, field

from workers.model.frame import Frame
from workers.model.geometry import Point, Pose, Sector
from workers.model.messages.control import Mode
from workers.model.messages.tracking import TrackStatus
from workers.model.overlay import Overlay, OverlayBox


@dataclass(frozen=True, slots=True, eq=False)
class ViewState:
    frame: Frame | None = None
    overlay: Overlay = field(default_factory=Overlay)
    pose: Pose | None = None
    ignored: tuple[Sector, ...] = ()
    selected: int | None = None
    replay: bool = False
    badges: tuple[str, ...] = ()  # standing facts, such as SIMULATED
    prompt: str = ""
    remark: str = ""  # one for which the banner has no room
    notice: tuple[str, ...] = ()  # lines over a dimmed or missing picture, the headline first

    @property
    def subject(self) -> OverlayBox | None:
        """What the inset magnifies."""
        chosen = (outline for outline in self.overlay.outlines if outline.number == self.selected)
        return next(chosen, self.overlay.followed)


def candidates(overlay: Overlay) -> list[OverlayBox]:
    return sorted((each for each in overlay.outlines if each.status is not TrackStatus.IGNORED), key=lambda o: o.number)


def selection(overlay: Overlay, chosen: int | None) -> int | None:
    """What Enter would follow: the operator's choice while it is tracked, else the obvious one."""
    outlines = candidates(overlay)
    if any(outline.number == chosen for outline in outlines):
        return chosen
    if overlay.followed and overlay.mode is not Mode.MANUAL:
        return overlay.followed.number
    # By hand the operator has turned to what they want, whatever was followed before.
    width, height = overlay.size or (0, 0)
    drones = [each for each in outlines if each.status is TrackStatus.CONFIRMED and each.age_s < 0.5]
    nearest = min(drones, key=lambda each: math.dist(each.box.centre, (width / 2, height / 2)), default=None)
    return nearest.number if nearest else None


def next_selection(overlay: Overlay, selected: int | None) -> int | None:
    numbers = [outline.number for outline in candidates(overlay)]
    later = [number for number in numbers if selected is None or number > selected]
    return next(iter(later or numbers), None)


def outline_near(overlay: Overlay, point: Point, reach_px: float) -> OverlayBox | None:
    near = [outline for outline in overlay.outlines if outline.box.contains(point, reach_px)]
    return min(near, key=lambda outline: math.dist(outline.box.centre, point), default=None)


def prompt_for(overlay: Overlay, selected: int | None, manual_zoom: bool, lost: bool = False) -> str:
    """What Enter would do."""
    following = overlay.followed.number if overlay.followed and overlay.mode is not Mode.MANUAL else None
    if selected is not None and selected != following:
        chosen = next(outline for outline in overlay.outlines if outline.number == selected)
        return f"Enter follows {chosen.name if chosen.status is TrackStatus.CONFIRMED else 'the selected object'}"
    if overlay.mode is Mode.MANUAL:
        return "Enter searches for the drone" if lost else "Enter watches from here"
    return "Enter gives the zoom back" if manual_zoom else ""
