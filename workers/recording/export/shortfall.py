"""Compares what an export holds with what was recorded, and what was recorded with what the camera sent."""

import math
from collections.abc import Mapping, Sequence

from workers.model.geometry import Size
from workers.model.overlay import USUAL_DOUBT_S
from workers.recording.export.remux import Copy, joined
from workers.recording.export.wording import Times, length_text
from workers.recording.read.timeline import HELD_UP, Span
from workers.recording.reader import Session


def lost_in_export(session: Session, span: Span, captioned_ms: Sequence[int], copies: Sequence[Copy]) -> list[str]:
    """Only frames that were shown at the time count, since a camera also sends some that never decode."""
    shown = set(session.history.frame_times_ms(*_bounds_ms(span)))
    stored = [t_ms for t_ms in _stored_ms(session, span) if t_ms in shown]
    copied = {t_ms for copy in copies for t_ms in copy.times_ms}
    lost = len(stored) - len(copied.intersection(captioned_ms, stored))
    return [f"{lost} of the {len(stored)} recorded frames cannot be played, and are missing here."] if lost else []


def remarks_on(session: Session, span: Span, sizes: Mapping[Size, float]) -> list[str]:
    timeline, times, remarks = session.timeline, Times(session), []
    stored = set(_stored_ms(session, span))
    filmed = Span(min(stored, default=0) / 1000, max(stored, default=0) / 1000)
    shown = session.history.frame_times_ms(*_bounds_ms(filmed)) if stored else ()
    if unstored := sum(t_ms not in stored and not timeline.gap_at(t_ms / 1000) for t_ms in shown):
        remarks.append(f"Of the frames that the camera sent, {unstored} could not be stored.")
    inner = [gap for gap in timeline.gaps if gap.start_s > 0 and gap.text != HELD_UP and stored]
    missing_s = sum(max(0.0, min(gap.end_s, span.end_s) - max(gap.start_s, span.start_s)) for gap in inner)
    if missing_s:
        remarks.append(f"There is no video of {length_text(missing_s)} of this period; the list of events says why.")
    delays = [each for each in timeline.delays if span.meets(Span(each.t_ms / 1000, each.times_ms[-1] / 1000))]
    if delays and not timeline.from_file:
        count, doubt_s = sum(len(each.times_ms) for each in delays), max(each.held_ms for each in delays) / 1000
        remarks.append(
            f"From {times.short(delays[0].t_ms / 1000)}, {count} frames were held up on their way. Their times are "
            f"estimates, and may be out by up to {length_text(math.ceil(USUAL_DOUBT_S + doubt_s))}."
        )
    for size, from_s in list(sizes.items())[1:]:
        remarks.append(f"At {times.short(from_s)} the picture's size changes to {size[0]} x {size[1]}.")
    return remarks


def _bounds_ms(span: Span) -> tuple[int, int]:
    return round(span.start_s * 1000), round(span.end_s * 1000)


def _stored_ms(session: Session, span: Span) -> list[int]:
    first_ms, last_ms = _bounds_ms(span)
    return [each.t_ms for each in joined(session.footage, first_ms, last_ms) if first_ms <= each.t_ms <= last_ms]
