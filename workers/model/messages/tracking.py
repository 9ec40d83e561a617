"""What tracking and targeting say about tracks.

Tracking reports tracks and verdicts in a TrackUpdate, and chooses nothing. Targeting answers with Priorities, and
passes the tracks on to everyone else in a TrackingReport. The only command that tracking takes is the operator's Pick.
"""

from enum import StrEnum, auto

from msgspec import Struct

from workers.model.geometry import Bearing, Box, Motion, Point, Size
from workers.model.stage import STATUS_READERS, Message, Role


class TrackStatus(StrEnum):
    CANDIDATE = auto()  # not yet judged; raises no alarm
    CONFIRMED = auto()  # a drone, or what the operator chose
    IGNORED = auto()  # rejected by the operator or by an inspection, or inside an ignored area


class Track(Struct, frozen=True):
    """One object, in the pixels of the report's frame."""

    number: int
    box: Box  # a guess unless `observed`; then it may lie outside the picture
    status: TrackStatus
    observed: bool
    source: str  # the stage that gave the box: "scan", "verify", "motion", "mosse", "operator"...
    confidence: float
    seen_s: float  # time of the last frame in which it was observed
    worth_a_look: bool = False  # a candidate that may be a drone, but is too small to judge without zooming
    birdlike: bool = False  # a candidate whose inspection, if it is worth one, can wait
    stationary: bool = False  # it has never moved against the scenery, so a second inspection would show no more
    picked: bool = False  # it stands on the operator's word alone, so no drone may replace it when it is lost
    beside: frozenset[int] = frozenset()  # of a confirmed track: those seen at the same time, and so other objects
    direction: Bearing | None = None  # at the frame's exposure. Targeting adds it, if the camera's pose is known


class TrackUpdate(Message, frozen=True):
    """One for each frame that tracking took. It may skip frames, and the first after a skip spans them.

    Targeting raises the alarm when a track becomes CONFIRMED, and takes it back when the track ceases to be.
    """

    TO = (Role.TARGETING,)
    RETAINED = True

    frame: int
    time_s: float  # the frame's
    size: Size
    tracks: tuple[Track, ...] = ()  # of two that are confirmed at once, the earlier is followed
    motion: Motion | None = None  # measured since the previous update's frame; None if the picture gave no hold
    moving_points: tuple[Point, ...] = ()
    glimpsed: tuple[Track, ...] = ()  # too doubtful to show; of use only if one is confirmed later
    renumbered: tuple[tuple[int, int], ...] = ()  # candidates just recognised as a lost track: (from, to)
    # TrackingStage fills in the rest, for every profile.
    searched_s: float | None = None  # time of the newest frame that a detector has looked at
    numbered: int = 0  # the highest track number given out so far
    pick: int | None = None  # the track, now CONFIRMED, on which a Pick has fallen since the previous update


class Priorities(Message, frozen=True):
    """All that targeting has chosen, by track number. Each replaces the last, and a repeat changes nothing."""

    TO = (Role.TRACKING,)
    RETAINED = True

    followed: int | None = None  # comes first in everything, and is kept through a search
    vouched: bool = False  # the operator asked for `followed`, so confirm it whatever the detector says
    inspected: int | None = None  # the camera is zooming on this candidate, which comes next
    ignored: frozenset[int] = frozenset()  # not drones: hold them as IGNORED, and spend no detection on them
    dismissed: frozenset[int] = frozenset()  # let go, and not chosen again unasked; tracking may treat them as any


class CueAim(Struct, frozen=True):
    """Where to look for something that this camera has yet to see."""

    time_s: float  # when it was in that direction
    bearing: Bearing
    rates_dps: tuple[float, float]  # pan and tilt
    fov_deg: float  # wide enough for the cue's age and error


class TrackingReport(Message, frozen=True):
    """A TrackUpdate as targeting passes it on: with its choices, and the direction of each track."""

    TO = (Role.CONTROL, Role.RECORDING, *STATUS_READERS)
    RETAINED = True

    frame: int
    time_s: float
    size: Size
    tracks: tuple[Track, ...] = ()
    followed: int | None = None  # stays set while that track is unobserved or gone, until it is let go or replaced
    motion: Motion | None = None
    searched_s: float | None = None
    moving_points: tuple[Point, ...] = ()
    glimpsed: tuple[Track, ...] = ()
    renumbered: tuple[tuple[int, int], ...] = ()
    inspected: int | None = None
    exposed_s: float | None = None  # `time_s`, less the video's delay as far as that is known
    cue: CueAim | None = None

    @property
    def target(self) -> Track | None:
        return self.find(self.followed)

    def find(self, number: int | None) -> Track | None:
        return next((track for track in self.tracks if track.number == number), None)
