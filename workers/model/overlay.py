"""What is shown over a frame, as plain data and wording. The window and the captioned videos both draw from it."""

import math
from collections.abc import Mapping
from datetime import UTC, datetime

from msgspec import Struct

from workers.model.geometry import Bearing, Box, Point, Size
from workers.model.messages.control import ControlStatus, Mode
from workers.model.messages.tracking import Track, TrackingReport, TrackStatus
from workers.model.site import Site

UNKNOWN = "unknown"
USUAL_DOUBT_S = 0.5  # between a frame's time and when it reached the laptop


class OverlayBox(Struct, frozen=True):
    """One object's box. Draw it dashed unless `seen`, and heavier if `followed`."""

    number: int
    box: Box  # in the frame's pixels; a predicted one may lie outside the picture
    status: TrackStatus
    seen: bool
    followed: bool
    age_s: float  # since it was last seen
    name: str = ""  # what people know it by

    @classmethod
    def of(cls, track: Track, report: TrackingReport, sightings: Mapping[int, int] | None) -> OverlayBox:
        age_s, followed = max(0.0, report.time_s - track.seen_s), track.number == report.followed
        drone = f"track {track.number}" if sightings is None else sighting_name(sightings.get(track.number))
        name = {TrackStatus.CANDIDATE: "unidentified", TrackStatus.IGNORED: "ignored"}.get(track.status, drone)
        return cls(track.number, track.box, track.status, track.observed, followed, age_s, name)

    @property
    def label(self) -> str:
        return self.name if self.seen else f"{self.name}, predicted"

    def frame_box(self, least_px: float) -> Box:
        """Where to draw, so that the line never covers the object. `least_px` is the gap round the smallest."""
        gap = max(least_px, 0.15 * self.box.length)
        return Box.around(self.box.centre, self.box.w + 2 * gap, self.box.h + 2 * gap)


class Overlay(Struct, frozen=True):
    size: Size | None = None  # of the frame that the outlines belong to
    outlines: tuple[OverlayBox, ...] = ()  # the followed one last, so that it is drawn on top
    moving_points: tuple[Point, ...] = ()
    mode: Mode | None = None
    aim: Bearing | None = None  # where the camera looks, from the mount's zero
    target: Bearing | None = None  # the followed object, or where it was last seen
    target_age_s: float | None = None
    zoom: float | None = None
    north_deg: float | None = None
    limited: str = ""
    utc_s: float | None = None
    site: str = ""
    rough: bool = False  # the camera is not calibrated, so angles may be tens of degrees out
    doubt_s: float = 0.0  # the frame was held up, so its time is an estimate that may be this far out
    file_s: float | None = None  # in place of UTC, for a video file

    @classmethod
    def of(
        cls,
        report: TrackingReport | None,
        status: ControlStatus | None,
        site: Site,
        utc_s: float | None = None,
        sightings: Mapping[int, int] | None = None,
        rough: bool = False,
    ) -> Overlay:
        """`sightings` gives a session's number for each track. Without a session, a drone has its track's."""
        outlines = (
            [OverlayBox.of(each, report, sightings) for each in report.tracks if each.box.usable] if report else []
        )
        seen_s = status.target_seen_s if status else None
        return cls(
            size=report.size if report else None,
            outlines=tuple(sorted(outlines, key=lambda outline: outline.followed)),
            moving_points=report.moving_points if report else (),
            mode=status.mode if status else None,
            aim=status.pose.bearing if status and status.pose else None,
            target=status.target if status else None,
            target_age_s=max(0.0, status.time_s - seen_s) if status and seen_s is not None else None,
            zoom=status.zoom if status else None,
            north_deg=site.north_deg,
            limited=status.limited if status else "",
            utc_s=utc_s,
            site=site.name,
            rough=rough,
        )

    @property
    def followed(self) -> OverlayBox | None:
        return next((outline for outline in self.outlines if outline.followed), None)

    def is_labelled(self, outline: OverlayBox) -> bool:
        """Drones are, and a lone unidentified object. Over a flock, words would hide the sky."""
        if outline.status is TrackStatus.CANDIDATE and outline.seen:
            return sum(each.status is TrackStatus.CANDIDATE for each in self.outlines) == 1
        return outline.status is TrackStatus.CONFIRMED

    @property
    def mode_text(self) -> str:
        return self.mode.upper() if self.mode else UNKNOWN

    @property
    def control_text(self) -> str:
        return "" if self.mode is None else "manual" if self.mode is Mode.MANUAL else "automatic"

    @property
    def direction(self) -> Bearing | None:
        """What to read aloud: the object while it is followed, else where the camera looks."""
        return self.target if self._on_target else self.aim

    @property
    def direction_of(self) -> str:
        return "target" if self._on_target else "camera"

    @property
    def _on_target(self) -> bool:
        return self.target is not None and self.mode in (Mode.FOLLOWING, Mode.COASTING)

    @property
    def bearing_text(self) -> str:
        return bearing_text(self.direction, self.north_deg, self.rough)

    @property
    def elevation_text(self) -> str:
        return elevation_text(self.direction, self.rough)

    @property
    def zoom_text(self) -> str:
        return UNKNOWN if self.zoom is None else f"{self.zoom:.1f}x"

    @property
    def utc_text(self) -> str:
        if self.file_s is not None:
            return f"{span_text(round(self.file_s, 3))}.{round(self.file_s * 1000) % 1000:03d} time in file"
        if self.doubt_s:
            return f"{utc_text(self.utc_s, 'seconds')} ± {math.ceil(USUAL_DOUBT_S + self.doubt_s)} s"
        return utc_text(self.utc_s)

    @property
    def detail_text(self) -> str:
        """The line under the mode: where a lost object was last seen, or what holds the camera back."""
        if self.mode is Mode.SEARCHING and self.target and self.target_age_s is not None:
            across, up = bearing_text(self.target, self.north_deg, self.rough), elevation_text(self.target, self.rough)
            return f"last seen {self.target_age_s:.0f} s ago at {across}, elevation {up}"
        return self.limited


def sighting_name(number: int | None) -> str:
    """The recorder gives the number, a moment after the alarm."""
    return "sighting" if number is None else f"sighting {number}"


def compass_deg(bearing: Bearing, north_deg: float | None) -> float:
    """From 0 up to 360: from north where that is set, else from the mount's zero."""
    return round(bearing.pan_deg + (north_deg or 0.0), 3) % 360


def bearing_text(bearing: Bearing | None, north_deg: float | None, rough: bool = False) -> str:
    if bearing is None:
        return UNKNOWN
    across = compass_deg(bearing, north_deg)
    degrees = f"~{round(across) % 360:03d}°" if rough else f"{round(across, 1) % 360:05.1f}°"
    return f"{degrees} from mount" if north_deg is None else degrees


def elevation_text(bearing: Bearing | None, rough: bool = False) -> str:
    if bearing is None:
        return UNKNOWN
    return f"~{round(bearing.tilt_deg):+d}°" if rough else f"{round(bearing.tilt_deg, 1) + 0.0:+.1f}°"


def utc_text(utc_s: float | None, precision: str = "milliseconds") -> str:
    """`precision` is "seconds" or "milliseconds"."""
    if utc_s is None:
        return UNKNOWN
    return datetime.fromtimestamp(utc_s, UTC).replace(tzinfo=None).isoformat(" ", precision) + " UTC"


def iso_text(utc_s: float) -> str:
    """For other programs: 2027-01-15T08:00:00.000Z."""
    return datetime.fromtimestamp(utc_s, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def local_text(utc_s: float) -> str:
    return datetime.fromtimestamp(utc_s).astimezone().strftime("%a %Y-%m-%d %H:%M:%S %Z")


def plain_text(text: str) -> str:
    """A user's words on one line, with nothing that a terminal or a message's header would act on."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def span_text(seconds: float) -> str:
    """A length of time, or a position in a session: 1:05 or 2:01:05."""
    minutes, second = divmod(int(max(0.0, seconds)), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02d}:{second:02d}" if hours else f"{minute}:{second:02d}"
