"""The `meanshift` and `colour` profiles: a colour tracker behind the operator's box."""

from collections.abc import Callable

from workers.model.frame import Frame, Frames
from workers.model.geometry import Box
from workers.model.site import Site
from workers.tracking.background import warp_between
from workers.tracking.colour.adaptive import AdaptiveMeanShift
from workers.tracking.colour.interface import ColourTracker
from workers.tracking.colour.thesis import MeanShift
from workers.tracking.picture import STILL
from workers.tracking.single import SingleTracker

TRACKERS: dict[str, Callable[[Frame, Box], ColourTracker]] = {"meanshift": MeanShift, "colour": AdaptiveMeanShift}


class ColourStage(SingleTracker):
    def __init__(self, site: Site, frames: Frames) -> None:
        super().__init__(site, frames)
        self._make = TRACKERS[site.profile]
        self._tracker: ColourTracker | None = None
        self._last_s = 0.0

    def start(self, frame: Frame, box: Box) -> None:
        self._tracker, self._last_s = self._make(frame, box), frame.time_s

    def see(self, frame: Frame) -> None:
        if self.track is None or self._tracker is None:
            return
        warp = STILL
        if self.forecast:
            warp = warp_between(self.forecast.at(self._last_s), self.forecast.at(frame.time_s), frame.size)
        self._last_s = frame.time_s
        if sighting := self._tracker.update(frame, warp):
            self.observe(frame, sighting.box, sighting.source, sighting.confidence)
