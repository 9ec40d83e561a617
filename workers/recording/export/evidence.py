"""Turns a session, a sighting or a span of time into a folder of evidence."""

import csv
import dataclasses
import errno
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import av
import numpy as np
from msgspec.structs import replace

from workers.model.errors import BadInput
from workers.model.geometry import Size
from workers.model.messages.control import Mode
from workers.model.overlay import Overlay, span_text
from workers.recording.export.caption import caption_lines, draw, with_band
from workers.recording.export.charts import Trace
from workers.recording.export.handover import files_in, staged
from workers.recording.export.highlights import Highlights
from workers.recording.export.maps import GEOJSON, KML, write_maps
from workers.recording.export.particulars import Particulars
from workers.recording.export.remux import copy_video
from workers.recording.export.report import Findings, notes_on, render_report
from workers.recording.export.shortfall import lost_in_export, remarks_on
from workers.recording.export.table import COLUMNS, row_of, subject_of
from workers.recording.format.folder import CAMERAS
from workers.recording.read.integrity import verify
from workers.recording.read.timeline import Sighting, Span
from workers.recording.reader import Moment, Session
from workers.recording.write.encode import Mp4Writer, jpeg, letterbox

ANNOTATED = "annotated.mp4"
TRACK = "track.csv"
UNFILMED = "track-without-video.csv"
REPORT = "report.html"
STILLS = "stills"
NARROWEST_PX, WIDEST_PX = 640, 1920  # of the captioned copy: its text must be legible, and its encoding quick
LEAD_IN_S, LONGEST_LEAD_IN_S = 3.0, 30.0
KEYFRAME_WITHIN_S = 4.0


@dataclasses.dataclass(frozen=True, slots=True)
class Exported:
    frame_count: int
    files: list[str]
    damage: list[str]  # what has been changed or lost since it was recorded
    remarks: list[str]  # what was never recorded, or cannot be checked


def export(
    session: Session,
    out: Path,
    span: Span | None = None,
    progress: Callable[[float], None] = lambda share: None,
    particulars: Particulars | None = None,
) -> Exported:
    """`span` may be a Sighting, which gets a lead-in and is what track.csv describes. `progress` is told 0 to 1.

    It returns once every file has been read back. After any exception, as from `progress`, `out` is as it was.
    """
    chosen = span if isinstance(span, Sighting) else None
    span = _within(session, _with_lead_in(session, chosen) if chosen else span or session.whole)
    with staged(out, ("video.mp4", ANNOTATED, TRACK, UNFILMED, REPORT, STILLS, CAMERAS, GEOJSON, KML)) as folder:
        parts, faults = _other_cameras(session, span)
        shares = [partial(_share, progress, index, len(parts) + 1) for index in range(len(parts) + 1)]
        for (part, its_span), share in zip(parts, shares, strict=False):
            (inner := folder / CAMERAS / part.folder.name).mkdir(parents=True)
            same = next((each for each in part.timeline.sightings if chosen and _is_same(each, chosen, its_span)), None)
            damage = _export_camera(part, its_span, same, inner, share, particulars, []).verdict.damage
            faults += [f"{part.manifest.camera_name}: {sentence}" for sentence in damage]
        write_maps(session, span, chosen.track if chosen else None, folder)
        found = _export_camera(session, span, chosen, folder, shares[-1], particulars, faults)
        files = files_in(folder)
    progress(1.0)
    return Exported(found.frame_count, files, found.verdict.damage, [*found.remarks, *found.verdict.unchecked])


def _export_camera(
    session: Session,
    span: Span,
    chosen: Sighting | None,
    folder: Path,
    progress: Callable[[float], None],
    particulars: Particulars | None,
    damage_elsewhere: list[str],
) -> Findings:
    try:
        found = _ExportJob(session, span, chosen, folder, progress).run(damage_elsewhere)
    except av.FFmpegError as error:
        raise BadInput(f"The video of {session.folder} is too damaged to export: {error.strerror}.") from None
    page = render_report(session, span, chosen, particulars or Particulars(), found, files_in(folder))
    (folder / REPORT).write_text(page, encoding="utf-8", errors="replace")
    return found


def _other_cameras(session: Session, span: Span) -> tuple[list[tuple[Session, Span]], list[str]]:
    """Each with the same span in its own time, and what is wrong with any that cannot be read."""
    others, faults = session.others()
    spans = (Span(session.time_in(each, span.start_s), session.time_in(each, span.end_s)) for each in others)
    met = ((each, its) for each, its in zip(others, spans, strict=True) if its.meets(each.whole))
    return [(each, Span(max(its.start_s, 0.0), min(its.end_s, each.duration_s))) for each, its in met], faults


def _is_same(sighting: Sighting, chosen: Sighting, span: Span) -> bool:
    return sighting.track == chosen.track and sighting.meets(span)


def _share(progress: Callable[[float], None], index: int, count: int, share: float) -> None:
    progress((index + share) / count)


def _with_lead_in(session: Session, sighting: Sighting) -> Span:
    """From the wide view before the camera zoomed in, and from a keyframe if one is near."""
    before = Span(sighting.start_s - LONGEST_LEAD_IN_S, sighting.start_s)
    watches = (each for each in session.timeline.steering if each.mode is Mode.WATCHING and each.meets(before))
    wide_s = max((min(each.end_s, sighting.start_s) for each in watches), default=sighting.start_s)
    start_s = max(0.0, wide_s - LEAD_IN_S)
    key_ms = session.footage.keyframe_before(round(start_s * 1000))
    if key_ms is not None and start_s - KEYFRAME_WITHIN_S < key_ms / 1000 <= sighting.start_s:
        start_s = key_ms / 1000
    return Span(start_s, sighting.end_s)


def _main_sighting(session: Session, span: Span) -> Sighting | None:
    def merit(sighting: Sighting) -> tuple[bool, float]:
        return not sighting.disowned, min(sighting.end_s, span.end_s) - max(sighting.start_s, span.start_s)

    return max((each for each in session.timeline.sightings if each.meets(span)), key=merit, default=None)


def _within(session: Session, span: Span) -> Span:
    if not (math.isfinite(span.start_s) and 0 <= span.start_s <= span.end_s):
        raise BadInput("A span must start at 0 or later, and cannot end before it starts.")
    if span.start_s > session.duration_s:
        raise BadInput(f"The session lasts {span_text(session.duration_s)}, so nothing starts at {span.start_s:g} s.")
    return Span(span.start_s, min(span.end_s, session.duration_s))


class _ExportJob:
    def __init__(
        self, session: Session, span: Span, chosen: Sighting | None, folder: Path, progress: Callable[[float], None]
    ) -> None:
        self._session, self._span, self._folder, self._progress = session, span, folder, progress
        self._track, timeline = chosen.track if chosen else None, session.timeline
        self._verdict = verify(timeline, span)
        self._trace, self._highlights = Trace(span), Highlights(chosen or _main_sighting(session, span))
        self._sizes: dict[Size, float] = {}
        self._written_ms: list[int] = []
        marks = [mark for mark in timeline.marks if span.holds(mark.time_s)]
        self._mark_stills = [mark.picture for mark in marks]
        self._notes = [(mark.time_s, mark.text or "mark") for mark in marks]
        self._notes += [(n.t_ms / 1000, n.text) for n in notes_on(session, span, chosen) if n.t_ms is not None]
        self._wanted_stills = {
            f"sighting-{sighting.number}": min(max(sighting.best_s, span.start_s), span.end_s)
            for sighting in timeline.sightings
            if sighting.meets(span)
        } or {"first-frame": span.start_s}

    def run(self, damage_elsewhere: list[str]) -> Findings:
        session, last_ms, copies = self._session, round(self._span.end_s * 1000), []
        first_ms = session.footage.after(round(self._span.start_s * 1000))
        self._write_unfilmed()
        with self._table(TRACK) as table:
            if first_ms is not None and first_ms <= last_ms:
                copies = copy_video(session.footage, first_ms, last_ms, self._folder, lambda: self._progress(0.0))
                self._write_annotated(first_ms / 1000, table)
        for number, path in enumerate(self._mark_stills, 1):
            if path and (data := path.read_bytes()).endswith(b"\xff\xd9"):  # or a crash cut it short
                self._save_still(f"mark-{number}", data)
        for copy in copies:
            _check_video(self._folder / copy.name, len(copy.times_ms))
        if frame_count := len(self._written_ms):
            _check_video(self._folder / ANNOTATED, frame_count)
        lost = lost_in_export(session, self._span, self._written_ms, copies)
        damage = [*dict.fromkeys([*self._verdict.damage, *session.damage, *lost]), *damage_elsewhere]
        verdict, remarks = (
            dataclasses.replace(self._verdict, damage=damage),
            remarks_on(session, self._span, self._sizes),
        )
        return Findings(verdict, self._trace, self._highlights, copies, frame_count, self._sizes, remarks)

    @contextmanager
    def _table(self, name: str) -> Iterator[csv.DictWriter[str]]:
        with (self._folder / name).open("x", encoding="utf-8", newline="") as file:
            table = csv.DictWriter(file, COLUMNS)
            table.writeheader()
            yield table

    def _write_unfilmed(self) -> None:
        """Following goes on when video cannot be stored, and its track is evidence too."""
        rows = 0
        with self._table(UNFILMED) as table:
            for moment in self._session.unfilmed_moments(self._span):
                if "track" in (row := self._row(moment, moment.overlay, "")):
                    table.writerow(row)
                    rows += 1
        if not rows:
            (self._folder / UNFILMED).unlink()

    def _write_annotated(self, first_s: float, table: csv.DictWriter[str]) -> None:
        size: Size | None = None
        with Mp4Writer(self._folder / ANNOTATED, threads=0) as video:
            for moment in self._session.moments(self._span):
                assert moment.frame
                size, overlay, time_s = size or _legible(moment.frame.size), _honest(moment), moment.time_s - first_s
                picture = self._captioned(moment, overlay, size)
                video.write(picture, time_s)
                row = self._row(moment, overlay, self._notes_due(moment.time_s))
                table.writerow(row | {"frame": len(self._written_ms), "time_s": f"{time_s:.3f}"})
                for name in [name for name, at_s in self._wanted_stills.items() if at_s < moment.time_s + 0.02]:
                    if moment.time_s - self._wanted_stills.pop(name) < 1.0 or name == "first-frame":
                        self._save_still(name, jpeg(moment.frame.bgr()))
                        self._save_still(f"{name}-captioned", jpeg(picture))
                self._highlights.add(moment, overlay)
                self._sizes.setdefault(moment.frame.size, moment.time_s)
                self._written_ms.append(round(moment.time_s * 1000))
                self._progress(0.95 * (moment.time_s - self._span.start_s) / max(self._span.length_s, 1e-3))
        if not video.frame_count:
            (self._folder / ANNOTATED).unlink()

    def _captioned(self, moment: Moment, overlay: Overlay, size: Size) -> np.ndarray:
        frame = moment.frame
        assert frame
        scale = min(size[0] / frame.size[0], size[1] / frame.size[1])
        fitted = 2 * max(1, round(frame.size[0] * scale / 2)), 2 * max(1, round(frame.size[1] * scale / 2))
        picture = letterbox(draw(frame.bgr(size=fitted), overlay), size)
        unchecked, simulated = moment.file_s is None and not moment.site.clock_checked, self._session.manifest.simulated
        return with_band(picture, caption_lines(overlay, "clock not checked" * unchecked, "SIMULATED" * simulated))

    def _row(self, moment: Moment, overlay: Overlay, note: str) -> dict[str, object]:
        subject = subject_of(moment, overlay, self._track)
        self._trace.add(moment.time_s, overlay, subject)
        return row_of(moment, overlay, subject, note)

    def _notes_due(self, time_s: float) -> str:
        due = [note for note in self._notes if note[0] < time_s + 0.02]
        self._notes = [note for note in self._notes if note not in due]
        return " / ".join(text for _, text in due)

    def _save_still(self, name: str, data: bytes) -> None:
        (self._folder / STILLS).mkdir(exist_ok=True)
        (self._folder / STILLS / f"{name}.jpg").write_bytes(data)


def _legible(size: Size) -> Size:
    width = min(max(size[0], NARROWEST_PX), WIDEST_PX)
    return width, min(WIDEST_PX, 2 * round(size[1] * width / size[0] / 2))


def _honest(moment: Moment) -> Overlay:
    """Boxes held over from the frame before were not seen in this one."""
    overlay = moment.overlay
    if moment.examined:
        return overlay
    return replace(overlay, outlines=tuple(replace(outline, seen=False) for outline in overlay.outlines))


def _check_video(path: Path, packet_count: int) -> None:
    with path.open("rb") as file, av.open(file, "r", "mp4", {"ignore_editlist": "1"}) as container:
        found = sum(packet.size > 0 for packet in container.demux(video=0))
    if found != packet_count:
        raise OSError(errno.EIO, f"{path.name} reads back with {found} frames of {packet_count}")
