"""The table of tracking profiles."""

from collections.abc import Callable

from workers.model.errors import BadInput
from workers.model.frame import Frames
from workers.model.site import Site
from workers.model.stage import Stage
from workers.tracking.baselines.paper import PaperTracker
from workers.tracking.colour.stage import ColourStage
from workers.tracking.default import DefaultTracker

TRACKERS: dict[str, Callable[[Site, Frames], Stage]] = {
    "default": DefaultTracker,
    "paper": PaperTracker,
    "meanshift": ColourStage,
    "colour": ColourStage,
}


def make_tracker(site: Site, frames: Frames) -> Stage:
    if site.profile not in TRACKERS:
        raise BadInput(f"There is no profile {site.profile!r}. Choose from {', '.join(TRACKERS)}.")
    return TRACKERS[site.profile](site, frames)
