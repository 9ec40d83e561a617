"""Refines a camera's siting from a session in which it followed a drone that said where it was."""

import math
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np

from workers.calibration.siting import SIGHTED_DEG, Landmark, Siting, fit_site
from workers.model.errors import BadInput
from workers.model.site import Site
from workers.recording.reader import Session

FEWEST, MOST = 8, 60
INDEPENDENT = 8  # a receiver's error wanders slowly, so a whole flight counts as this many landmarks
USUAL_DELAY_S = 0.2
STRAY = 4.0  # times the median miss: the camera was on something else


def fit_flight(site: Site, camera: str, folder: Path, fixed: bool) -> Siting:
    session = Session(folder).camera(camera)
    marks = list(_sightings(session, site, fixed))
    if len(marks) < FEWEST:
        raise BadInput(
            f"{folder} shows {camera} following a broadcasting drone only {len(marks)} times. Give the camera a rough "
            "position, height and north, and record one drone, alone, with its cue."
        )
    marks = marks[:: math.ceil(len(marks) / MOST)]
    marks = [mark._replace(place_error_m=mark.place_error_m * math.sqrt(len(marks) / INDEPENDENT)) for mark in marks]
    misses_deg = fit_site(site, marks, fixed).misses_deg
    kept = [mark for mark, miss in zip(marks, misses_deg, strict=True) if miss <= STRAY * median(misses_deg)]
    return fit_site(site, kept, fixed)


def _sightings(session: Session, site: Site, fixed: bool) -> Iterator[Landmark]:
    used_s, delay_s = -math.inf, site.delay_s or USUAL_DELAY_S
    for situation in session.history.situations(0.0, session.duration_s):
        cues = [cue for cue in situation.cues if not cue.crewed]
        if len(cues) != 1 or (cue := cues[0]).time_s < used_s + 0.5:
            continue
        used_s, logged = cue.time_s, session.history.about(round(1000 * (cue.time_s + delay_s)))
        if (report := logged.report) and report.target and report.target.observed:
            statuses = session.history.statuses(report.time_s, report.time_s + 1.0)
            pose = site.watch if fixed else next((each.pose for each in statuses if each.frame == report.frame), None)
            velocity_mps = cue.velocity_mps or (0.0, 0.0, 0.0)
            place = cue.place.moved(np.array(velocity_mps) * (report.time_s - delay_s - cue.time_s))
            if pose:
                bearing = pose.bearing_of(report.target.box.centre, report.size)
                yield Landmark(place, bearing, cue.error_m, SIGHTED_DEG, velocity_mps)
