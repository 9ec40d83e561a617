"""Version 2 of what a session stores. docs/sessions.md describes it for other programs.

Every later release must read these records, so they import nothing from the messages, which are free to change.
Add records, and fields with defaults; never rename or remove one, or change its meaning.
"""

from typing import Annotated, Any

from msgspec import Meta, Struct

FORMAT = "evader-session"
VERSION = 2  # version 1 had no hashes

Millis = Annotated[int, Meta(ge=0, lt=10**10)]  # since the session began, on a clock that never jumps
Utc = Annotated[float, Meta(ge=0, lt=10**11)]  # seconds since 1970
Rectangle = tuple[float, float, float, float]  # x, y, w, h in pixels, from the top-left corner
Spot = tuple[  # latitude, longitude, and metres above sea level
    Annotated[float, Meta(ge=-90, le=90)],
    Annotated[float, Meta(ge=-180, le=180)],
    Annotated[float, Meta(ge=-1e6, le=1e6)],
]


class Manifest(Struct, frozen=True):
    format: str
    version: int
    started_utc_s: Utc
    source: str = ""
    simulated: bool = False
    camera_name: str = ""  # given where the site has several


class Record(Struct, frozen=True, tag_field="is", tag=str.lower, omit_defaults=True):
    t_ms: Millis


# Samples come many times a second, and are read a few seconds at a time.


class Picture(Record, frozen=True):
    """`t_ms` is this frame's timestamp in the video."""

    frame: int
    arrived_ms: Millis
    file_ms: Millis | None = None  # its time in the file that was played


class Tracked(Struct, frozen=True):
    number: int
    box: Rectangle
    standing: str
    seen: bool
    source: str
    confidence: float
    unseen_ms: int


class Tracks(Record, frozen=True):
    frame: int
    size: tuple[int, int]
    objects: tuple[Tracked, ...] = ()
    followed: int | None = None
    motion: tuple[float, float, float, float] | None = None  # dx, dy, scale, turn_deg
    searched_ms: Millis | None = None
    moving_points: tuple[tuple[int, int], ...] = ()


class Detections(Record, frozen=True):
    frame: int
    found: tuple[tuple[Rectangle, float, float], ...] = ()  # box, drone score, other-flier score


class Pointing(Record, frozen=True):
    mode: str
    frame: int | None = None
    frame_ms: Millis | None = None
    pose: tuple[float, float, float, float] | None = None  # pan, tilt, field of view, roll, in degrees
    zoom: float | None = None
    target: tuple[float, float] | None = None  # pan, tilt
    target_seen_ms: Millis | None = None
    error_deg: tuple[float, float] | None = None
    drive: tuple[int, int, int] | None = None
    link_up: bool | None = None
    limited: str = ""
    manual_zoom: bool = False
    sun_protection: bool = False


class ViewRecord(Struct, frozen=True, omit_defaults=True):
    name: str
    place: Spot
    heading_deg: float | None = None
    fov_deg: float = 60.0
    limits_deg: tuple[float, float] | None = None  # the left one's heading, and the width


class PositionRecord(Struct, frozen=True, omit_defaults=True):
    basis: str  # "cameras" or "cue"
    place: Spot
    error_m: float
    height_error_m: float
    range_m: float
    range_error_m: float
    speed_mps: float | None = None
    speed_error_mps: float | None = None


class ObjectRecord(Struct, frozen=True, omit_defaults=True):
    number: int
    confirmed: bool
    lines: tuple[tuple[str, float, float], ...] = ()  # camera, true bearing, elevation
    position: PositionRecord | None = None
    claim: str = ""


class CueRecord(Struct, frozen=True, omit_defaults=True):
    name: str
    at_ms: Millis
    place: Spot
    error_m: float
    velocity_mps: tuple[float, float, float] | None = None  # east, up, north
    crewed: bool = False


class SituationRecord(Record, frozen=True, tag="situation"):
    """The whole site. `t_ms` is when the pictures were exposed."""

    cameras: tuple[ViewRecord, ...] = ()
    objects: tuple[ObjectRecord, ...] = ()
    cues: tuple[CueRecord, ...] = ()


class Action(Record, frozen=True):
    """Anything else that was asked or said. It is for people to read: its names may differ between releases."""

    name: str
    details: dict[str, Any] = {}


class Sealed(Record, frozen=True):
    """A link of the chain, every few seconds."""

    sha256: str  # of the log from the start of the seal before, or of the file, up to this line
    index_sha256: str = ""  # of the index's line for those records
    late: bool = False  # they were found unsealed when recording carried on


# Events are rare. The index repeats them, so that opening a session need not read the log.


class Event(Record, frozen=True):
    pass


class Started(Event, frozen=True):
    """The recorder began, or carried on after a crash. Frame and track numbers may start again."""

    software: str
    source: str = ""
    camera: str = ""
    calibrated: bool = False
    models: dict[str, str] = {}  # SHA-256 by file name


class Closed(Event, frozen=True):
    pass


class Clock(Event, frozen=True):
    """UTC at `t_ms`. It holds until the next one."""

    utc_s: Utc
    zone: str = ""  # the laptop's time zone, by its short name
    zone_offset_s: Annotated[int, Meta(gt=-86_400, lt=86_400)] | None = None  # local time less UTC


class SiteRecord(Event, frozen=True, tag="settings"):
    name: str = ""
    north_deg: float | None = None
    latitude_deg: float | None = None
    longitude_deg: float | None = None
    clock_checked: bool = False
    others: dict[str, Any] = {}  # for people to read


class Calibrated(Event, frozen=True):
    """From here on, the camera is steered by a measured profile."""

    camera: str = ""


class Part(Event, frozen=True):
    """The video file that begins at `t_ms` is finished."""

    size_bytes: int
    stretches: tuple[tuple[Millis, Millis], ...]  # first and last frame of each unbroken run
    interval_ms: int  # between frames, typically
    sha256: str = ""  # a file that met trouble has none, and no stretches


class Stored(Event, frozen=True):
    """The manifest or a still was written."""

    path: str  # within the session
    sha256: str


class Delayed(Event, frozen=True):
    """These frames came in a rush after a hold-up. The last was on time, and they were filmed `interval_ms` apart."""

    times_ms: Annotated[tuple[Millis, ...], Meta(min_length=1)]
    interval_ms: Annotated[float, Meta(ge=0, le=10**6)]
    held_ms: int  # the length of the hold-up, and so the most by which that can be wrong


class Interrupted(Event, frozen=True):
    """Why video is missing from here on."""

    text: str


class Steering(Event, frozen=True):
    mode: str


class Sighted(Event, frozen=True):
    """A sighting began, or goes on after a loss."""

    sighting: int
    track: int
    picked: bool = False  # it stands on the operator's word alone


class Lost(Event, frozen=True):
    """`t_ms` is when it was last seen."""

    sighting: int
    text: str


class Thumbnail(Event, frozen=True):
    """A close-up was saved. A sighting's last is its best."""

    sighting: int


class Rejected(Event, frozen=True):
    """The operator said that this track is not a drone, or took that back."""

    track: int
    undo: bool = False


class Marked(Event, frozen=True):
    note: str = ""


class Announced(Event, frozen=True):
    tone: str
    text: str


class Note(Struct, frozen=True):
    """Added afterwards, in a file of its own."""

    written_utc_s: Utc
    text: str
    t_ms: Millis | None = None
    sighting: int | None = None


AnyEvent = (
    Started
    | Closed
    | Clock
    | SiteRecord
    | Calibrated
    | Part
    | Stored
    | Delayed
    | Interrupted
    | Steering
    | Sighted
    | Lost
    | Thumbnail
    | Rejected
    | Marked
    | Announced
)
AnyRecord = Picture | Tracks | Detections | Pointing | SituationRecord | Action | Sealed | AnyEvent


class Block(Struct, frozen=True):
    """A line of the index: a few seconds of the log."""

    start: Annotated[int, Meta(ge=0)]  # byte offsets
    end: Annotated[int, Meta(ge=0)]
    first_ms: Millis
    last_ms: Millis
    events: tuple[AnyEvent, ...] = ()
