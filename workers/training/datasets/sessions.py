"""Learns from a recorded session: the operator's rejections are negatives, and confirmed tracks positives."""

from collections.abc import Iterator
from pathlib import Path

from workers.model.errors import BadInput
from workers.model.messages.tracking import Standing, Track
from workers.recording.reader import Session
from workers.training.examples import DRONE, REJECTED, UNSURE, Example, label_rows

MOST_PICTURES = 400
SHORTEST_STEP_S = 0.2
COLOUR_SOURCES = ("meanshift", "search")  # these follow whatever they are shown


def read_session(folder: Path, empty: bool) -> Iterator[Example]:
    """With `empty`, the user vouches that nothing flew, so everything that was tracked is a false alarm."""
    session, count = Session(folder), 0
    for time_s in _times(session):
        moment = session.moment(time_s)
        if moment is None or moment.frame is None or not (empty or moment.report):
            continue
        rejected = session.timeline.rejected(moment.time_s)
        tracks = moment.report.tracks if moment.report else ()
        rows = [_row(track, empty or track.number in rejected, moment.examined) for track in tracks if track.box.usable]
        count += 1
        yield Example(moment.frame.bgr(), label_rows(rows), str(folder), "", model_labelled=not empty)
    if not count:
        raise BadInput(f"The session {folder} holds no tracked video.")


def _times(session: Session) -> list[float]:
    """Half are spread over the whole session and half over its sightings, which may be seconds in hours."""
    sightings = session.timeline.sightings
    shares = [(session.whole, MOST_PICTURES // 2), *((one, MOST_PICTURES // 2 // len(sightings)) for one in sightings)]
    steps = set()
    for span, share in shares:
        count = max(1, share)
        steps |= {round((span.start_s + (n + 0.5) * span.length_s / count) / SHORTEST_STEP_S) for n in range(count)}
    return [step * SHORTEST_STEP_S for step in sorted(steps)]


def _row(track: Track, rejected: bool, examined: bool) -> tuple[float, ...]:
    box = track.box
    if rejected:
        return REJECTED, box.x, box.y, box.w, box.h
    if examined and track.observed and track.standing is Standing.CONFIRMED and track.source not in COLOUR_SOURCES:
        return DRONE, box.x, box.y, box.w, box.h
    # Not judged, or only guessed at: a drone may well be here or near by.
    return UNSURE, box.x - box.length / 2, box.y - box.length / 2, box.w + box.length, box.h + box.length
