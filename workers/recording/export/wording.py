"""Times, directions and the report's first sentence, for someone who has never seen Evader."""

from datetime import UTC, datetime, timedelta, timezone
from pathlib import PureWindowsPath

from workers.model.geometry import wrap_deg
from workers.model.overlay import compass_deg, span_text
from workers.recording.export.highlights import Highlights, View
from workers.recording.read.timeline import Span
from workers.recording.reader import Session

COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
MOVED_DEG = 10.0
TICK_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 14_400, 43_200)


class Times:
    """By the recording laptop's clock and time zone, or for a video file by the time in it."""

    def __init__(self, session: Session) -> None:
        self._session, self._timeline = session, session.timeline

    def local(self, time_s: float) -> datetime:
        """A session that does not name its zone is given in this computer's."""
        clock, at = self._timeline.clock(time_s), datetime.fromtimestamp(self._timeline.utc_s(time_s), UTC)
        if clock.zone_offset_s is None:
            return at.astimezone()
        return at.astimezone(timezone(timedelta(seconds=clock.zone_offset_s), clock.zone))

    def short(self, time_s: float) -> str:
        file_s = self._session.file_s(time_s)
        return f"{self.local(time_s):%H:%M:%S}" if file_s is None else span_text(file_s)

    def ticks(self, span: Span) -> list[float]:
        """A few moments in the span at which the clock shows a round time."""
        step_s = next((step for step in TICK_STEPS_S if span.length_s <= 7 * step), span.length_s / 7)
        reading_s = self._session.file_s(span.end_s)
        if reading_s is None:
            reading_s = self.local(span.end_s).replace(tzinfo=UTC).timestamp()
        last_s = span.end_s - reading_s % step_s
        return [at_s for count in range(8) if span.holds(at_s := last_s - count * step_s)]

    def scale(self, time_s: float) -> str:
        return "time in file" if self._timeline.from_file else f"local time ({self.local(time_s):%Z})"

    def full(self, time_s: float) -> str:
        if self._timeline.from_file:
            return f"{self.short(time_s)} into the video file {PureWindowsPath(self._timeline.manifest.source).name}"
        local = self.local(time_s)
        utc = local.astimezone(UTC)
        other_day = "" if utc.date() == local.date() else f" on {utc.day} {utc:%B}"
        return f"on {local:%A} {local.day} {local:%B %Y} at {local:%H:%M:%S} local time ({utc:%H:%M:%S} UTC{other_day})"


def length_text(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    counts = ((hours, "hour"), (minute, "minute"), (0 if hours else second, "second"))
    return " ".join(f"{count} {unit}{'s' * (count != 1)}" for count, unit in counts if count) or "under a second"


def headline(highlights: Highlights, span: Span, times: Times) -> str:
    if (sighting := highlights.sighting) is None:
        return (
            f"No drone was reported in {length_text(span.length_s)} of watching that began {times.full(span.start_s)}."
        )
    start_s, end_s = max(sighting.start_s, span.start_s), min(sighting.end_s, span.end_s)
    what = "An object that the operator picked" if sighting.picked else "A drone"
    what = "An object, later judged not to be a drone," if sighting.disowned else what
    length = f"{'at least ' * ((start_s, end_s) != (sighting.start_s, sighting.end_s))}{length_text(end_s - start_s)}"
    return f"{what} was seen {times.full(start_s)}, for {length}, {_course(highlights)}."


def _course(highlights: Highlights) -> str:
    first, last = highlights.first, highlights.last
    if not (first and last and first.subject and last.subject):
        return "while no video was stored"
    a, b = first.subject.bearing, last.subject.bearing
    if a and b and max(abs(wrap_deg(a.pan_deg - b.pan_deg)), abs(a.tilt_deg - b.tilt_deg)) > MOVED_DEG:
        return f"first {_direction(first)} and last {_direction(last)}"
    return _direction(first)


def _direction(view: View) -> str:
    assert view.subject and view.moment.frame
    bearing, north_deg, roughly = view.subject.bearing, view.moment.site.north_deg, "roughly " * view.moment.rough
    if bearing is None:
        shares = (at / side for at, side in zip(view.subject.outline.box.centre, view.moment.frame.size, strict=True))
        column, row = (min(max(int(3 * share), 0), 2) for share in shares)
        place = f"{('upper', '', 'lower')[row]} {('left', 'middle', 'right')[column]}"
        return f"in the {place.strip()} of the picture"
    up = f"{abs(bearing.tilt_deg):.0f}° {'below' if bearing.tilt_deg < 0 else 'above'} the horizon"
    if north_deg is None:
        side = "left" if wrap_deg(bearing.pan_deg) < 0 else "right"
        return f"{roughly}{abs(wrap_deg(bearing.pan_deg)):.0f}° {side} of the camera's straight ahead and {up}"
    degrees = compass_deg(bearing, north_deg)
    return f"{roughly}to the {COMPASS[round(degrees / 45) % 8]} (bearing {round(degrees) % 360:03d}°, {up})"
