"""Learns from a session. A sighting's label holds; otherwise rejections are negatives, and the confirmed positives."""

from collections.abc import Iterator
from pathlib import Path

from workers.model.errors import BadInput
from workers.model.geometry import Box
from workers.model.messages.tracking import Track, TrackStatus
from workers.recording.format.additions import read_labels
from workers.recording.reader import Moment, Session
from workers.training.examples import DRONE, OTHER, REJECTED, UNSURE, Example, label_rows

MOST_PICTURES = 400
SHORTEST_STEP_S = 0.2
VERDICT_REACH_S, LONGEST_UNSEEN_S = 3.0, 0.25
COLOUR_SOURCES = ("meanshift", "search")  # these follow whatever they are shown
LABELLED = {"drone": DRONE, "ours": DRONE, "bird": OTHER, "aircraft": OTHER, "other": REJECTED}


def read_session(folder: Path, empty: bool) -> Iterator[Example]:
    """With `empty`, the user vouches that nothing flew, so everything that was tracked is a false alarm."""
    session, count = Session(folder), 0
    labels, sightings = read_labels(folder), session.timeline.sightings
    labelled = [(one, LABELLED[labels[one.number]]) for one in sightings if labels.get(one.number) in LABELLED]
    for time_s in _times(session):
        moment = session.moment(time_s)
        if moment is None or moment.frame is None or not (empty or moment.report):
            continue
        tracks = [track for track in (moment.report.tracks if moment.report else ()) if track.box.usable]
        said = {one.track: kind for one, kind in labelled if one.holds(moment.time_s)}
        kinds = [REJECTED if empty else _kind(session, moment, track, said.get(track.number)) for track in tracks]
        rows = [_row(kind, track.box) for kind, track in zip(kinds, tracks, strict=True)]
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


def _kind(session: Session, moment: Moment, track: Track, labelled: int | None) -> int:
    if labelled is not None:
        return labelled if moment.examined and track.observed else UNSURE
    if track.number in session.timeline.rejected(moment.time_s):
        return REJECTED if _is_what_was_rejected(session, moment.time_s, track.number) else UNSURE
    seen = moment.examined and track.observed
    return DRONE if seen and track.status is TrackStatus.CONFIRMED and track.source not in COLOUR_SOURCES else UNSURE


def _is_what_was_rejected(session: Session, time_s: float, number: int) -> bool:
    """A track may have slipped from a drone to what the operator rejected, so the verdict reaches back little."""
    for report in session.history.reports(time_s, time_s + VERDICT_REACH_S):
        track = next((track for track in report.tracks if track.number == number), None)
        if track is None or track.status is TrackStatus.IGNORED:
            return True
        if report.time_s - track.seen_s > LONGEST_UNSEEN_S:
            return False
    return time_s + VERDICT_REACH_S > session.duration_s


def _row(kind: int, box: Box) -> tuple[float, ...]:
    """What was not judged, or only guessed at, may be a drone here or near by."""
    margin = box.length / 2 if kind == UNSURE else 0
    return kind, box.x - margin, box.y - margin, box.w + 2 * margin, box.h + 2 * margin
