"""report.html: one page that needs no network, no script and no Evader."""

import base64
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources

import jinja2
import numpy as np

from workers.model.messages.control import Mode
from workers.model.overlay import USUAL_DOUBT_S, utc_text
from workers.recording.export.charts import Trace
from workers.recording.export.highlights import Highlights
from workers.recording.export.particulars import Particulars
from workers.recording.export.remux import Copy
from workers.recording.export.wording import Times, headline, length_text
from workers.recording.format.records import Note
from workers.recording.read.integrity import IntegrityReport
from workers.recording.read.timeline import Entry, Sighting, Span, Timeline
from workers.recording.reader import Session
from workers.recording.write import provenance
from workers.recording.write.encode import jpeg


@dataclass(frozen=True, slots=True)
class Findings:
    """What was learned in writing the other files."""

    verdict: IntegrityReport
    trace: Trace
    highlights: Highlights
    copies: Sequence[Copy]
    frame_count: int
    sizes: dict[tuple[int, int], float]  # when each was first met
    remarks: list[str]  # on video that was never stored, and on unsure times


def notes_on(session: Session, span: Span, chosen: Sighting | None) -> list[Note]:
    def belongs(note: Note) -> bool:
        if note.sighting is None:
            return note.t_ms is None or span.holds(note.t_ms / 1000)
        sightings = [chosen] if chosen else session.timeline.sightings
        return any(each.number == note.sighting and each.meets(span) for each in sightings)

    return list(filter(belongs, session.notes))


def _inline(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def _photograph(picture: np.ndarray | None) -> str:
    return "" if picture is None else _inline(jpeg(picture), "jpeg")


def _entries(timeline: Timeline, span: Span) -> list[Entry]:
    entries = [notice for notice in timeline.notices if notice.kind not in ("sighting", "loss")]
    entries += [Entry(mark.time_s, "mark", f"Marked by the operator. {mark.text}") for mark in timeline.marks]
    for each in timeline.sightings:
        entries.append(Entry(each.start_s, "sighting", f"Sighting {each.number} began."))
        entries += [Entry(loss.time_s, "loss", f"Sighting {each.number}: {loss.text}.") for loss in each.losses]
    for gap in timeline.gaps:
        start_s, end_s = max(gap.start_s, span.start_s), min(gap.end_s, span.end_s)
        if start_s < end_s:
            entries.append(Entry(start_s, "gap", f"{gap.text} That lasted {end_s - start_s:.1f} s."))
    return sorted((entry for entry in entries if span.holds(entry.time_s)), key=lambda entry: entry.time_s)


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "time": jinja2.pass_context(lambda context, time_s: context["times"].short(time_s)),
        "lasting": length_text,
        "date": lambda utc_s: utc_text(utc_s, "seconds"),
    }
    return environment.from_string((resources.files("resources") / "templates/report.html").read_text(encoding="utf-8"))


def render_report(
    session: Session,
    span: Span,
    chosen: Sighting | None,
    particulars: Particulars,
    findings: Findings,
    files: Sequence[str],
) -> str:
    timeline, times, highlights = session.timeline, Times(session), findings.highlights
    control_ms: Counter[bool] = Counter()  # by whether it was manual
    for steered in (steered for steered in timeline.steering if steered.meets(span)):
        shared_s = min(steered.end_s, span.end_s) - max(steered.start_s, span.start_s)
        control_ms[steered.mode is Mode.MANUAL] += round(1000 * shared_s)
    return _template().render(
        span=span,
        particulars=particulars,
        findings=findings,
        headline=headline(highlights, span, times),
        times=times,
        usual_doubt_s=USUAL_DOUBT_S,
        close_up=_photograph(highlights.close_up()),
        overview=_photograph(highlights.overview()),
        timeline=timeline,
        site=timeline.site(span.end_s),
        first_site=timeline.site(span.start_s),
        run=timeline.run(span.end_s),
        calibrated=timeline.camera(span.start_s)[1],
        exporter=provenance.software(),
        sightings=[sighting for sighting in timeline.sightings if sighting.meets(span)],
        manual_s=control_ms[True] / 1000,
        automatic_s=control_ms[False] / 1000,
        entries=_entries(timeline, span),
        notes=notes_on(session, span, chosen),
        chart=_inline(findings.trace.png(timeline, times), "png"),
        files=files,
    )
