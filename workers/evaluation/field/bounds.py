"""What outranks automatic following: the operator's hand, the end stops, the site's limits and the sun."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import pairwise

from msgspec.structs import replace

from workers.control.safety.sun import sun_bearing
from workers.evaluation.field.trial import TILT_DEG, Trial, flown_steps, fov_at, off_centre, seconds_until, told
from workers.evaluation.figure import Figure
from workers.model.geometry import Bearing, Pose, Sector, wrap_deg
from workers.model.messages.control import Mode
from workers.model.messages.operator import GoTo, LetGo, Steer, Stop
from workers.model.site import Site
from workers.simulation.hardware import STANDARD
from workers.simulation.paths import sweep
from workers.simulation.scene import Flier

AFTERNOON_UTC_S = datetime(2025, 6, 21, 17, 30, tzinfo=UTC).timestamp()
GLARE_DEG = 8.0  # nearer to the sun than this, nothing can be seen


def nudges_gently(trial: Trial) -> Iterator[Figure]:
    speeds = tuple((step, max(1.75, speed)) for step, speed in STANDARD.pan.speeds)
    moves = []
    for calibration in (STANDARD, replace(STANDARD, pan=replace(STANDARD.pan, speeds=speeds))):
        for times in (1, 5, 20):
            with trial.flight(trial.camera(trial.seeds[0], [], Pose(0, 0, fov_at(times)), calibration)) as flight:
                flight.run(0.5)
                flight.send(Steer(pan=1.0))
                flight.run(0.1)
                flight.send(Steer())
                flight.run(1)
                moves.append(100 * flight.step().truth.pose.pan_deg / fov_at(times))
    yield Figure("A 100 ms tap moves the view, least", min(moves), "% of width", least=1)
    yield Figure("A 100 ms tap moves the view, most", max(moves), "% of width", most=5)


def yields_to_the_hand(trial: Trial) -> Iterator[Figure]:
    seed, minutes = trial.seeds[0], trial.either(0.5, 10)
    camera = trial.camera(seed, [Flier(sweep(Bearing(-5, TILT_DEG), 40, 4), seed=seed)], Pose(0, TILT_DEG))
    with trial.flight(camera, Site()) as flight:
        flight.run(3)
        was_following = flight.status is not None and flight.status.mode is Mode.FOLLOWING
        flight.send(Steer(pan=-1.0))
        drive = camera.head
        taken_s = seconds_until(
            flight, lambda _: drive.drive.pan < 0 and not drive.drive.tilt and not drive.drive.zoom, 1
        )
        flight.run(0.5)
        moved = sum(camera.head.drive.moving for _ in flight.steps(60 * minutes))
    yield Figure(
        "From a key to the end of automatic commands", 1000 * taken_s if was_following else math.inf, "ms", most=100
    )
    yield Figure(f"Frames with a command in the next {minutes:g} min", moved, most=0)


def takes_the_short_way(trial: Trial) -> Iterator[Figure]:
    endless = replace(STANDARD, pan=replace(STANDARD.pan, limits_deg=None))
    travels_deg, misses_deg = [], []
    for start_deg, goal_deg in ((-2.5, 2.5), (2.5, 357.5), (177.5, -177.5), (-177.5, 177.5)):
        with trial.flight(trial.camera(trial.seeds[0], [], Pose(start_deg, TILT_DEG), endless)) as flight:
            flight.run(0.3)
            flight.send(GoTo(Bearing(goal_deg, TILT_DEG)))
            pans_deg = [start_deg, *(step.truth.pose.pan_deg for step in flight.steps(2))]
        travels_deg.append(sum(abs(wrap_deg(after - before)) for before, after in pairwise(pans_deg)))
        misses_deg.append(abs(wrap_deg(pans_deg[-1] - goal_deg)))
    yield Figure("Travel for 5° across a seam, worst", max(travels_deg), "°", most=6)
    yield Figure("Distance from the goal afterwards, worst", max(misses_deg), "°", most=0.5)
    with trial.flight(trial.camera(trial.seeds[0], [], Pose(168, TILT_DEG))) as flight:
        flight.run(0.3)
        flight.send(GoTo(Bearing(-168, TILT_DEG)))
        step = next((step for step in flight.steps(2) if told(step, "end stop")), None)
    yield Figure(
        "Travel before an end stop in the way is announced",
        abs(step.truth.pose.pan_deg - 168) if step else math.inf,
        "°",
        most=0.1,
    )


def keeps_within_limits(trial: Trial) -> Iterator[Figure]:
    limits, past_deg = Sector(-20, 15, 5, 26), []
    for seed in trial.seeds:
        drone = Flier(sweep(Bearing(-5, TILT_DEG), 40, 6 + seed % 9, 2), seed=seed)
        with trial.flight(trial.camera(seed, [drone], Pose(0, TILT_DEG)), Site(limits=limits)) as flight:
            poses = [step.truth.pose for step in flight.steps(6)]
        past_deg.append(max(max(pose.pan_deg - limits.right_deg, pose.tilt_deg - limits.top_deg) for pose in poses))
    yield Figure("Farthest past a pointing limit", max(past_deg), "°", least=-1, most=1)


def avoids_the_sun(trial: Trial) -> Iterator[Figure]:
    site = Site(latitude_deg=51.5, longitude_deg=0.0, north_deg=275.0)
    sun = sun_bearing(site, AFTERNOON_UTC_S)
    assert sun
    nearest_deg, regained_s, unexplained = [], [], 0
    for seed in trial.seeds:
        start, rate_dps = Bearing(sun.pan_deg - 30, sun.tilt_deg + seed % 7 - 3), 6.0
        glare_s = (30 - GLARE_DEG) / rate_dps, (30 + GLARE_DEG) / rate_dps
        drone = Flier(sweep(start, 40, rate_dps), seed=seed, hidden_s=(glare_s,))
        camera = trial.camera(seed, [drone], Pose(start.pan_deg, start.tilt_deg), sun=sun)
        with trial.flight(camera, site, utc_offset_s=AFTERNOON_UTC_S) as flight:
            steps = flown_steps(flight, 12)
            flight.send(Stop(), LetGo())
            homing = [step.truth.pose.bearing for step in flight.steps(4)]
        nearest_deg.append(min(sun.apart_deg(each) for each in [*(step.truth.pose.bearing for step in steps), *homing]))
        unexplained += not any(told(step, "sun") for step in steps) or homing[-1].apart_deg(start) > 1
        left_s = max(step.time_s for step in steps if sun.apart_deg(step.truth.sights[0].bearing) < 15)
        held = (step for step in steps if step.status and step.status.mode is Mode.FOLLOWING and off_centre(step) < 0.1)
        regained_s.append(next((step.time_s - left_s for step in held if step.time_s > left_s), math.inf))
    yield Figure("Nearest to the sun, following and homing", min(nearest_deg), "°", least=15)
    yield Figure("From leaving the sun to following, worst", max(regained_s), "s", most=3)
    yield Figure("Flights that did not say why, or did not get home", unexplained, most=0)
