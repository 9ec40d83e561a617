"""A session at a glance: sightings, gaps, marks and who was steering. Times are seconds from its start."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from msgspec.structs import replace

from workers.model.address import scheme_of
from workers.model.messages.control import Mode
from workers.model.overlay import span_text
from workers.model.secret import redact, redact_within
from workers.model.site import Site
from workers.recording.format import records
from workers.recording.format.additions import DELETED, Deleted, read_all
from workers.recording.format.folder import still_path, thumbnail_path
from workers.recording.format.journal import Journal
from workers.recording.format.packets import GAP_MS, is_gap
from workers.recording.format.translate import mode_of, site_of
from workers.recording.read.changes import change_text
from workers.recording.read.footage import Footage
from workers.recording.write.sightings import DISMISSED, ENDED, RETRACTED

CLOCK_JUMP_S = 1.0
STARTING_S = 2.0  # the recorder starts before the video, and outlives it
HELD_UP = "The video was held up, and what was filmed meanwhile came afterwards."
UNDONE = "dismissed by the operator, who then took that back"
BROKE_OFF = "The recorder was not running."


@dataclass(frozen=True, slots=True)
class Span:
    start_s: float
    end_s: float

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s

    def holds(self, time_s: float) -> bool:
        return self.start_s <= time_s <= self.end_s

    def meets(self, other: Span) -> bool:
        return self.start_s <= other.end_s and other.start_s <= self.end_s


@dataclass(frozen=True, slots=True)
class Gap(Span):
    """No video."""

    text: str


@dataclass(frozen=True, slots=True)
class Steered(Span):
    mode: Mode


@dataclass(frozen=True, slots=True)
class Entry:
    """Something that happened. `kind` is mark, loss, clock, settings, or the tone of a notice."""

    time_s: float
    kind: str
    text: str
    picture: Path | None = None


@dataclass(frozen=True, slots=True)
class Sighting(Span):
    """From first to last sight of one object."""

    number: int  # from 1, in this session
    track: int
    losses: tuple[Entry, ...]  # it was found again after all but the last
    ending: str  # why it ended; empty while it is in view
    thumbnail: Path | None
    best_s: float  # when the thumbnail was taken
    picked: bool = False  # it stands on the operator's word alone

    @property
    def disowned(self) -> bool:
        return self.ending in (DISMISSED, RETRACTED)


class Timeline:
    def __init__(
        self,
        folder: Path,
        manifest: records.Manifest,
        events: Sequence[records.AnyEvent],
        parts: Sequence[records.Part],
        logged_ms: Sequence[int],  # the last time in each block of the log, in order
    ) -> None:
        self.folder, self.manifest, self.events, self.parts, self.logged_ms = folder, manifest, events, parts, logged_ms
        ends_ms = [last_ms for part in self.parts for _, last_ms in part.stretches]
        self.duration_s = max([0, *ends_ms, *self.logged_ms]) / 1000
        self.runs, closings = self._all(records.Started), self._all(records.Closed)
        # False after a crash, and while it is being written.
        self.closed = bool(closings and self.runs) and closings[-1].t_ms >= self.runs[-1].t_ms
        self._clocks = self._all(records.Clock) or [records.Clock(0, self.manifest.started_utc_s)]
        self._settings = self._all(records.SiteRecord) or [records.SiteRecord(0)]
        self._rejected, self._calibrations = self._all(records.Rejected), self._all(records.Calibrated)
        self.delays = self._all(records.Delayed)
        self.video = list(self._video())
        self.gaps = list(self._gaps())
        self.steering = list(self._steering())
        self.sightings = list(self._sightings())
        self.marks = [
            Entry(mark.t_ms / 1000, "mark", mark.note, _if_there(still_path(self.folder, mark.t_ms)))
            for mark in self._all(records.Marked)
        ]
        announced = [Entry(event.t_ms / 1000, event.tone, event.text) for event in self._all(records.Announced)]
        self.notices = sorted([*announced, *self._clock_jumps(), *self._changes()], key=lambda entry: entry.time_s)

    @property
    def from_file(self) -> bool:
        """A video file was played, so UTC says nothing of when it was filmed."""
        source = self.manifest.source
        return bool(source) and not (scheme_of(source) or source.isdecimal() or source.lower().endswith(".sdp"))

    def clock(self, time_s: float) -> records.Clock:
        return _in_force(self._clocks, time_s)

    def utc_s(self, time_s: float) -> float:
        """What the recording laptop's clock said. For a frame that was held up, when it would have arrived."""
        clock = self.clock(time_s)
        if delay := self.delay_at(time_s):
            after = len(delay.times_ms) - bisect_right(delay.times_ms, round(time_s * 1000))
            time_s = (delay.times_ms[-1] - after * delay.interval_ms) / 1000
        return clock.utc_s + time_s - clock.t_ms / 1000

    def delay_at(self, time_s: float) -> records.Delayed | None:
        delay = _in_force(self.delays, time_s) if self.delays else None
        return delay if delay and delay.t_ms <= round(time_s * 1000) <= delay.times_ms[-1] else None

    def site(self, time_s: float) -> Site:
        """Its name, place and north; the rest is not restored. A new site is named after recording has begun."""
        site = site_of(_in_force(self._settings, time_s))
        later = (settings.name for settings in self._settings if settings.name and settings.t_ms > time_s * 1000)
        return site if site.name else replace(site, name=next(later, ""))

    def run(self, time_s: float) -> records.Started | None:
        return _in_force(self.runs, time_s) if self.runs else None

    def camera(self, time_s: float) -> tuple[str, bool]:
        """Its name, and whether it was calibrated."""
        run = self.run(time_s) or records.Started(0, "")
        since = [event for event in self._calibrations if run.t_ms <= event.t_ms <= time_s * 1000]
        return (since[-1].camera or run.camera, True) if since else (run.camera, run.calibrated)

    def rejected(self, time_s: float) -> set[int]:
        """The tracks that the operator dismissed for good, at any time in the run that holds this one."""
        return {track for track, undo in self._rejections(time_s).items() if not undo}

    def _rejections(self, time_s: float) -> dict[int, bool]:
        """By track, whether the operator's last word was to undo."""
        run = self.run(time_s)
        return {e.track: e.undo for e in self._rejected if self.run(e.t_ms / 1000) is run}

    def sighting_numbers(self, time_s: float) -> dict[int, int]:
        """By track. A track's number can be used again, so it is that of its latest sighting."""
        return {each.track: each.number for each in self.sightings if each.start_s <= time_s + STARTING_S}

    def gap_at(self, time_s: float) -> Gap | None:
        return next((gap for gap in self.gaps if gap.start_s <= time_s < gap.end_s), None)

    def _all[Kind: records.Event](self, kind: type[Kind]) -> list[Kind]:
        return sorted((event for event in self.events if isinstance(event, kind)), key=lambda event: event.t_ms)

    def _run_end_s(self, t_ms: int) -> float:
        """When the recorder that was running at `t_ms` wrote its last."""
        next_ms = next((run.t_ms for run in self.runs if run.t_ms > t_ms), None)
        if next_ms is None:
            return self.duration_s
        found = bisect_left(self.logged_ms, next_ms)
        return max([t_ms, *self.logged_ms[max(0, found - 1) : found]]) / 1000

    def _video(self) -> Iterator[Span]:
        joined: list[list[int]] = []
        for part in self.parts:
            for first_ms, last_ms in part.stretches:
                if not joined or is_gap(first_ms - joined[-1][1], max(part.interval_ms, joined[-1][2])):
                    joined.append([first_ms, last_ms, part.interval_ms])
                joined[-1][1:] = last_ms, part.interval_ms
        for first_ms, last_ms, interval_ms in joined:
            yield Span(first_ms / 1000, (last_ms + interval_ms) / 1000)

    def _gaps(self) -> Iterator[Gap]:
        reasons = [(event.t_ms / 1000, event.text) for event in self._all(records.Interrupted)]
        reasons += [(run.t_ms / 1000, BROKE_OFF) for run in self.runs[1:]]
        reasons += [(delay.t_ms / 1000, HELD_UP) for delay in self.delays]
        edges = [Span(0.0, 0.0), *self.video, Span(self.duration_s, self.duration_s)]
        for before, after in pairwise(edges):
            start_s, end_s = before.end_s, after.start_s
            texts = [text for time_s, text in reasons if start_s - 0.5 <= time_s <= end_s + 0.2]
            outermost = before is edges[0] or after is edges[-1]
            if not outermost or end_s - start_s > (GAP_MS / 1000 if texts else STARTING_S):
                yield Gap(start_s, end_s, " ".join(dict.fromkeys(texts)) or "No video was received.")

    def _steering(self) -> Iterator[Steered]:
        changes = self._all(records.Steering)
        ends_s = [*(change.t_ms / 1000 for change in changes[1:]), self.duration_s]
        for change, end_s in zip(changes, ends_s, strict=False):
            if mode := mode_of(change.mode):
                yield Steered(change.t_ms / 1000, min(end_s, self._run_end_s(change.t_ms)), mode)

    def _sightings(self) -> Iterator[Sighting]:
        stories: dict[int, list[records.Sighted | records.Lost]] = {}
        for event in self.events:
            if isinstance(event, records.Sighted | records.Lost):
                stories.setdefault(event.sighting, []).append(event)
        thumbnails = {event.sighting: event.t_ms for event in self._all(records.Thumbnail)}
        for number, story in stories.items():
            first, last = story[0], story[-1]
            if not isinstance(first, records.Sighted):
                continue
            if isinstance(last, records.Lost):
                end_s, ending = last.t_ms / 1000, last.text
            else:
                end_s = self._run_end_s(last.t_ms)
                ending = ENDED if end_s < self.duration_s else ""
            undone = self._rejections(first.t_ms / 1000).get(first.track)
            worded = {DISMISSED: UNDONE} if undone else {}
            lost = [event for event in story if isinstance(event, records.Lost) and event.text != ENDED]
            losses = tuple(Entry(event.t_ms / 1000, "loss", worded.get(event.text, event.text)) for event in lost)
            ending = DISMISSED if undone is False else worded.get(ending, ending)
            best_ms = thumbnails.get(number, first.t_ms)
            best = _if_there(thumbnail_path(self.folder, number, best_ms)), best_ms / 1000
            yield Sighting(first.t_ms / 1000, end_s, number, first.track, losses, ending, *best, first.picked)

    def _clock_jumps(self) -> Iterator[Entry]:
        for before, after in pairwise(self._clocks):
            jump_s = after.utc_s - before.utc_s - (after.t_ms - before.t_ms) / 1000
            if abs(jump_s) >= CLOCK_JUMP_S:
                way = "forward" if jump_s > 0 else "back"
                yield Entry(after.t_ms / 1000, "clock", f"The clock jumped {way} by {span_text(round(abs(jump_s)))}.")

    def _changes(self) -> Iterator[Entry]:
        for before, after in pairwise(self._settings):
            old, new = _flat(before), _flat(after)
            if changed := [change_text(name, value) for name, value in new.items() if old.get(name, value) != value]:
                yield Entry(after.t_ms / 1000, "settings", redact_within(f"Settings changed: {'; '.join(changed)}."))


def survey(folder: Path, manifest: records.Manifest, journal: Journal, footage: Footage) -> Timeline:
    deleted = {t_ms: entry.text for entry in read_all(folder / DELETED, Deleted) for t_ms in entry.parts}
    events = [*journal.events, *(records.Interrupted(t_ms, text) for t_ms, text in deleted.items())]
    footage.refresh(event for event in events if isinstance(event, records.Part) and event.t_ms not in deleted)
    sources = {manifest.source, *(event.source for event in events if isinstance(event, records.Started))}
    manifest, events = replace(manifest, source=redact(manifest.source)), [_clean(event, sources) for event in events]
    return Timeline(folder, manifest, events, footage.parts, sorted(block.last_ms for block in journal.blocks))


def _clean(event: records.AnyEvent, sources: set[str]) -> records.AnyEvent:
    """Version 1 stored addresses with their paths and options."""
    if isinstance(event, records.Started):
        return replace(event, source=redact(event.source))
    if isinstance(event, records.Interrupted | records.Announced):
        return replace(event, text=redact_within(event.text, *sources))
    return event


def _flat(settings: records.SiteRecord) -> dict[str, object]:
    names = [name for name in settings.__struct_fields__ if name not in ("t_ms", "others")]
    return {name: getattr(settings, name) for name in names} | settings.others


def _in_force[Kind: records.Event](events: Sequence[Kind], time_s: float) -> Kind:
    return events[max(0, bisect_right(events, round(time_s * 1000), key=lambda event: event.t_ms) - 1)]


def _if_there(path: Path) -> Path | None:
    return path if path.is_file() else None
