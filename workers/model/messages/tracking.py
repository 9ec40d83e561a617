"""What tracking says."""

from enum import StrEnum, auto

from msgspec import Struct

from workers.model.geometry import Box, Motion, Point, Size
from workers.model.stage import Message, Role


class TrackStatus(StrEnum):
    CANDIDATE = auto()  # not yet judged; raises no alarm
    CONFIRMED = auto()  # a drone, or what the operator chose
    IGNORED = auto()  # rejected by the operator or by a closer look, or inside an ignored area


class Track(Struct, frozen=True):
    """One object, in the pixels of the report's frame."""

    number: int
    box: Box  # a guess unless `observed`; then it may lie outside the picture
    status: TrackStatus
    observed: bool
    source: str  # the stage that gave the box: "scan", "verify", "motion", "mosse", "operator"...
    confidence: float
    seen_s: float  # time of the last frame in which it was observed
    worth_a_look: bool = False  # a candidate that moves, but is too small to judge without zooming
    birdlike: bool = False  # a candidate whose look, if it is worth one, can wait


class TrackingReport(Message, frozen=True):
    """One for each frame that tracking took. It may skip frames, and the first after a skip spans them."""

    TO = (Role.CONTROL, Role.RECORDING, Role.WINDOW)
    RETAINED = True

    frame: int
    time_s: float  # the frame's
    size: Size
    tracks: tuple[Track, ...] = ()
    followed: int | None = None  # stays set while that track is unobserved, until released or replaced
    motion: Motion | None = None  # measured since the previous report's frame; None if the picture gave no hold
    searched_s: float | None = None  # time of the newest frame that a detector has looked at
    moving_points: tuple[Point, ...] = ()
    numbered: int = 0  # the highest track number given out so far
    glimpsed: tuple[Track, ...] = ()  # too doubtful to show; of use only if one is confirmed later
    renumbered: tuple[tuple[int, int], ...] = ()  # candidates just recognised as a lost track: (from, to)

    @property
    def target(self) -> Track | None:
        return next((track for track in self.tracks if track.number == self.followed), None)
