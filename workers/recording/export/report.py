"""report.html: one page that needs no network, no script and no Evader."""

import base64
from collections import Counter
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

import cv2
import jinja2
import numpy as np

from workers.model.messages.control import Mode
from workers.model.overlay import span_text, utc_text
from workers.recording.export import charts
from workers.recording.export.remux import Copy
from workers.recording.read.timeline import Entry, Span
from workers.recording.reader import Session
from workers.recording.write import provenance
from workers.recording.write.encode import jpeg

_KINDS = {"info": "notice", "sighting": "alarm", "loss": "alarm"}


def read_picture(path: Path | None) -> np.ndarray | None:
    """None for a file that a crash cut short, or that is no picture."""
    data = path.read_bytes() if path else b""
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR) if data.endswith(b"\xff\xd9") else None


def _inline(path: Path | None) -> str:
    picture = read_picture(path)
    return "" if picture is None else "data:image/jpeg;base64," + base64.b64encode(jpeg(picture)).decode()


def _entries(session: Session, span: Span) -> list[Entry]:
    timeline = session.timeline
    entries = [Entry(notice.time_s, _KINDS.get(notice.kind, notice.kind), notice.text) for notice in timeline.notices]
    entries += timeline.marks
    for sighting in timeline.sightings:
        entries += [Entry(loss.time_s, "loss", f"Sighting {sighting.number}: {loss.text}") for loss in sighting.losses]
    for gap in timeline.gaps:
        start_s, end_s = max(gap.start_s, span.start_s), min(gap.end_s, span.end_s)
        if start_s < end_s:
            entries.append(Entry(start_s, "gap", f"{gap.text} {end_s - start_s:.1f} s are missing."))
    return sorted((entry for entry in entries if span.holds(entry.time_s)), key=lambda entry: entry.time_s)


def render_report(
    session: Session, span: Span, trace: charts.Trace, copies: Sequence[Copy], frame_count: int, files: Sequence[str]
) -> str:
    timeline = session.timeline
    steering = [steered for steered in timeline.steering if steered.meets(span)]
    control_ms: Counter[bool] = Counter()  # by whether it was manual
    for steered in steering:
        shared_s = min(steered.end_s, span.end_s) - max(steered.start_s, span.start_s)
        control_ms[steered.mode is Mode.MANUAL] += round(1000 * shared_s)
    site = timeline.site(span.end_s)
    template = (resources.files("resources") / "templates" / "report.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "position": span_text,
        "utc": lambda time_s: utc_text(timeline.utc_s(time_s), "seconds"),
        "date": lambda utc_s: utc_text(utc_s, "seconds"),
        "inline": _inline,
    }
    return environment.from_string(template).render(
        span=span,
        manifest=session.manifest,
        closed=timeline.closed,
        damage=session.damage,
        site=site,
        first_site=timeline.site(span.start_s),
        run=timeline.run(span.end_s),
        camera=timeline.camera(span.end_s),
        exporter=provenance.software(),
        sightings=[sighting for sighting in timeline.sightings if sighting.meets(span)],
        steering=steering,
        manual_s=control_ms[True] / 1000,
        automatic_s=control_ms[False] / 1000,
        entries=_entries(session, span),
        notes=[note for note in session.notes if note.t_ms is None or span.holds(note.t_ms / 1000)],
        trace=trace,
        chart="data:image/png;base64," + base64.b64encode(trace.png(timeline)).decode(),
        copies=copies,
        frame_count=frame_count,
        files=files,
    )
