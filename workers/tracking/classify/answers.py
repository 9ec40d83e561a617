"""What a network's answer about a track means for it."""

import math
from collections.abc import Sequence

from workers.model.geometry import Box
from workers.model.messages.detection import Detection, DetectionJob
from workers.tracking.classify.evidence import DETECTED
from workers.tracking.history import Past
from workers.tracking.picture import centre_of
from workers.tracking.track import TrackState

PROOF = 0.25  # the least score that says something is flying where the box is
RECOGNISED = 0.8  # and the judge's, that a drone is


def take_answer(track: TrackState, job: DetectionJob, found: Sequence[Detection], then: Past) -> list[Detection]:
    """Returns the detections that were of other things."""
    if job.network == "verify":
        own = _take_crop(track, found, then)
        return [one for one in found if one is not own and one.drone >= DETECTED]
    for answer in found[:1]:
        if job.network == "sequence":
            track.evidence.add_sequence(answer, job.region.length)
        elif track.seen_s >= then.time_s:  # or it may be hidden, which says nothing of what it is
            track.evidence.add_view(answer, min(job.region.length, track.length))
        if job.network == "judge" and answer.drone >= RECOGNISED and track.evidence.nameable:
            track.recognise(then.time_s)
    return []


def _take_crop(track: TrackState, found: Sequence[Detection], then: Past) -> Detection | None:
    place, usual = then.places[track.id], track.evidence.detected
    found = [one for one in found if not _is_a_neighbour_s(one.box, track, then)]
    on_it = [one for one in found if abs(centre_of(one.box) - place) < 0.5 * max(one.box.length, track.length) + 2]
    if any(one.drone >= DETECTED and track.is_outgrown_by(one.box.length, then.time_s) for one in on_it):
        track.cross(then.time_s)
    if track.is_crossed(then.time_s):
        return None
    best = max(on_it, key=lambda one: one.score, default=None)
    # Where nothing else finds it, a weak score may be for the change that it left behind.
    if track.seen_s < then.time_s and (best is None or best.score < max(DETECTED, 0.6 * usual)):
        best = _nearest_like(track, found, then)
        if best is None and (track.verdict.is_flier or track.chosen):
            return None  # hidden, which says nothing of what it is
    known = not track.chosen or usual >= DETECTED
    if best and not known and not 0.3 < best.box.length / track.length < 2:
        best = None  # what the operator boxed may be no drone, with something that looks like one inside it
    track.evidence.add_look(best, track.extent)
    track.take_detection(best.box if best and known and best.score >= max(PROOF, usual / 2) else None, then)
    return best


def _nearest_like(track: TrackState, found: Sequence[Detection], then: Past) -> Detection | None:
    """Of what no other track accounts for."""
    rivals = [place for key, place in then.places.items() if key != track.id]
    fitting = [
        one
        for one in found
        if one.drone >= max(DETECTED, 0.75 * track.evidence.verify.means[0])
        if 0.5 < one.box.length / track.length < 2 and not track.is_outgrown_by(one.box.length, then.time_s)
        if all(abs(centre_of(one.box) - rival) > one.box.length / 2 for rival in rivals)
    ]
    return min(fitting, key=lambda one: abs(centre_of(one.box) - then.places[track.id]), default=None)


def _is_a_neighbour_s(box: Box, track: TrackState, then: Past) -> bool:
    """Whether it lies on a smaller flier that was seen beside this one, and has that flier's size."""
    return any(
        abs(centre_of(box) - then.places[other.id]) < other.length
        and box.length < math.sqrt(other.length * track.length) < track.length / 1.15
        for other in track.beside
        if other.verdict.is_flier and other.id in then.places
    )
