"""Tracks recorded video, with the station's own stages on a virtual clock."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from workers.detection.network import Network
from workers.detection.stage import DetectionStage
from workers.model.errors import BadInput
from workers.model.frame import Frame, RecentFrames
from workers.model.geometry import Box
from workers.model.messages.health import Notice, Tone
from workers.model.messages.operator import Pick
from workers.model.messages.tracking import Track, TrackingReport, TrackStatus
from workers.model.messages.video import FrameReady
from workers.model.site import Site
from workers.model.stage import Message, Role
from workers.runtime.lockstep import Lockstep
from workers.targeting.stage import TargetingStage
from workers.tracking.picture import inside
from workers.tracking.profiles import make_tracker


def track_frames(
    video: Iterable[Frame],
    site: Site,
    networks: Mapping[str, Network],
    box: Box | None = None,
    on_alarm: Callable[[TrackingReport, int | None], object] | None = None,
) -> Iterator[TrackingReport]:
    """A report for each frame, as the live station would have made it. `box` picks the target in the first.

    `on_alarm` is told of every drone alarm: the report of the frame in which it was raised, and the track's number.
    """
    frames = RecentFrames()
    stages = Lockstep(
        {
            Role.DETECTION: DetectionStage(frames, networks),
            Role.TRACKING: make_tracker(site, frames),
            Role.TARGETING: TargetingStage(site),
        }
    )
    for frame in video:
        frames.put(frame)
        messages: list[Message] = [FrameReady(frame.number, frame.time_s, *frame.size)]
        if box:
            if inside(box, frame.size) is None:
                raise BadInput(f"The box lies outside the picture, which is {frame.size[0]} x {frame.size[1]}.")
            messages.append(Pick(frame.number, box=box))
            box = None
        sent = stages.advance(frame.time_s, messages)
        for report in (message for message in sent if isinstance(message, TrackingReport)):
            for message in sent:
                if on_alarm and isinstance(message, Notice) and message.tone is Tone.SIGHTING:
                    on_alarm(report, message.track)
            yield report


def sighting_of(report: TrackingReport) -> Track | None:
    """The followed track, if it is confirmed and was observed in this very frame."""
    target = report.target
    return target if target and target.observed and target.status is TrackStatus.CONFIRMED else None
