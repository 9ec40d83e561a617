"""Following: no swinging, no trailing, no zooming too tight, and no harm from bad feedback or an odd mount."""

import itertools
import math
from collections.abc import Iterator
from statistics import fmean

from msgspec.structs import replace

from workers.control.estimation.lens import Lens
from workers.evaluation.field.trial import FIXED_ZOOM, TILT_DEG, Trial, flown_steps, fov_at, off_centre
from workers.evaluation.figure import Figure
from workers.evaluation.pointing.calibration import calibrate_in_flight
from workers.evaluation.simulation_run import SimulationRun
from workers.model.camera import CameraCalibration
from workers.model.geometry import Bearing, Pose
from workers.model.messages.operator import Steer
from workers.model.site import Site
from workers.simulation.camera import SimulatedCamera
from workers.simulation.hardware import STANDARD
from workers.simulation.head import Quirks
from workers.simulation.paths import dart, place, straight, sweep
from workers.simulation.scene import Flier

DRONE_M = 0.6
NEAR = place(3, TILT_DEG + 2, 45)


def _range_m(fov_deg: float, width: float) -> float:
    """At which the drone fills this share of the view."""
    return DRONE_M / (2 * width * math.tan(math.radians(fov_deg) / 2))


def _settling(
    trial: Trial,
    seed: int,
    times: float,
    calibration: CameraCalibration,
    assumed: CameraCalibration,
    inverted: bool = False,
) -> tuple[float, float]:
    """The overshoot, and the largest error from 3 s on, after a hovering target is picked a quarter of the view off."""
    start = Pose(0.0, TILT_DEG, fov_at(times))
    aside = start.bearing_of((0.75 * trial.size[0], trial.size[1] / 2), trial.size)
    drone = Flier(straight(place(aside.pan_deg, aside.tilt_deg, _range_m(start.fov_deg, 0.05))), seed=seed)
    camera = trial.camera(seed, [drone], start, calibration, capabilities=FIXED_ZOOM, inverted=inverted)
    with trial.flight(camera, assumed=assumed) as flight:
        flight.pick_target()
        steps = flown_steps(flight, 5)
    beyond_deg = max(step.truth.pose.pan_deg - aside.pan_deg for step in steps) * math.cos(math.radians(TILT_DEG))
    return max(0.0, beyond_deg / start.fov_deg), max(off_centre(step) for step in steps if step.time_s >= 3)


def _settling_figures(name: str, results: list[tuple[float, float]]) -> Iterator[Figure]:
    yield Figure(f"{name}: overshoot, worst", 100 * max(each[0] for each in results), "% of width", most=5)
    yield Figure(f"{name}: error after 3 s, worst", 100 * max(each[1] for each in results), "% of width", most=3)


def settles(trial: Trial) -> Iterator[Figure]:
    for name, measured in (("Calibrated", True), ("Delay unknown", False)):
        results = []
        for seed, times, delay_s in itertools.product(
            trial.seeds, (1, 5, 20), trial.either((0.1, 0.5), (0.1, 0.3, 0.5))
        ):
            calibration = replace(STANDARD, delay_s=delay_s)
            assumed = calibration if measured else replace(calibration, delay_s=0.25, calibrated=False)
            results.append(_settling(trial, seed, times, calibration, assumed))
        yield from _settling_figures(name, results)


def keeps_up(trial: Trial) -> Iterator[Figure]:
    lags, shares = [], []
    for seed in trial.seeds:
        drone = Flier(sweep(Bearing(-1.5, TILT_DEG), 80, 5 / math.cos(math.radians(TILT_DEG))), seed=seed)
        with trial.flight(trial.camera(seed, [drone], Pose(0, TILT_DEG, 6), capabilities=FIXED_ZOOM)) as flight:
            flight.pick_target()
            flight.run(2)
            steps = flown_steps(flight, trial.either(3, 8))
        lags.append(abs(fmean(step.truth.sights[0].bearing.pan_deg - step.truth.pose.pan_deg for step in steps)) / 6)
        shares.append(fmean(off_centre(step) < 0.1 for step in steps))
    yield Figure("Crossing at 5°/s in a 6° view: mean lag, worst", 100 * max(lags), "% of width", most=3)
    yield Figure("Frames within 10% of the centre, worst", 100 * min(shares), "%", least=95)


def survives_a_dart(trial: Trial) -> Iterator[Figure]:
    views, widest, hovering = [], [], []
    for seed in trial.seeds:
        away_mps = place(90 + 137 * seed, 20 * math.cos(seed) + 10, 15)
        drone = Flier(dart(place(4, TILT_DEG + 2, 100), 10, away_mps), width_m=0.5, seed=seed)
        with trial.flight(trial.camera(seed, [drone], Pose(0, TILT_DEG))) as flight:
            flight.pick_target()
            widths = [step.truth.sights[0].width for step in flight.steps(14)]
            views.append(flight.score().in_view or 0.0)
        widest.append(max(widths))
        hovering.append(widths[round(9.9 * flight.camera.fps)])
    yield Figure("Hover, then dart: in view, worst", 100 * min(views), "%", least=99)
    yield Figure("Widest that the drone was", 100 * max(widest), "% of width", most=25)
    yield Figure("Width after 10 s of hover, least", 100 * min(hovering), "% of width", least=5)


def bears_bad_feedback(trial: Trial) -> Iterator[Figure]:
    seed, lens = trial.seeds[0], Lens(STANDARD.fov)
    drone = Flier(straight(NEAR), seed=seed)
    camera = trial.camera(seed, [drone], Pose(0, TILT_DEG), quirks=Quirks(feedback_delay_s=0.5))
    with trial.flight(camera, Site(auto=False, max_zoom=8)) as flight:
        flight.pick_target()
        past = max(camera.head.positions(step.time_s)[2] for step in flight.steps(7)) - lens.position(fov_at(8))
    yield Figure("Feedback 500 ms late: zoom past its limit", 100 * past, "% of travel", least=-5, most=2)
    minutes = trial.either(0.3, 30)
    camera = trial.camera(seed, [drone], Pose(0, TILT_DEG), quirks=Quirks(drift_dps=1 / 60))
    with trial.flight(camera) as flight:
        flight.pick_target()
        flight.run(3)
        worst = max(map(off_centre, flight.steps(60 * minutes)))
    yield Figure(f"Readings drift 1°/min for {minutes:g} min: error, worst", 100 * worst, "% of width", most=5)


def works_any_way_up(trial: Trial) -> Iterator[Figure]:
    seed, wrong_ways, results = trial.seeds[0], 0, []
    mounts = trial.either([(1, -1, True)], list(itertools.product((1, -1), (1, -1), (False, True))))
    for pan_sign, tilt_sign, inverted in mounts:
        pan, tilt = replace(STANDARD.pan, sign=pan_sign), replace(STANDARD.tilt, sign=tilt_sign)
        calibration = replace(STANDARD, pan=pan, tilt=tilt)
        found = calibrate_in_flight(calibration, seed, trial.either((480, 270), trial.size), inverted=inverted)[
            0
        ].calibration
        if found is None:
            wrong_ways += 2
            continue
        for right, up in ((1, 0), (0, 1)):
            camera = trial.camera(seed, [], Pose(0, TILT_DEG), calibration, inverted=inverted)
            with trial.flight(camera, assumed=found) as flight:
                wrong_ways += not _view_moves(flight, camera, right, up)
        results += [_settling(trial, seed, times, calibration, found, inverted) for times in (1, 5, 20)]
    yield Figure(f"Keys that turn the view the wrong way, on {len(mounts)} mounts", wrong_ways, most=0)
    yield from _settling_figures("On those mounts", results or [(math.inf, math.inf)])


def _view_moves(flight: SimulationRun, camera: SimulatedCamera, right: int, up: int) -> bool:
    before = camera.pose(flight.step().time_s)
    flight.send(Steer(right, up))
    flight.run(0.8)
    across, above, _ = (before.axes() @ camera.pose(flight.now_s).bearing.vector).tolist()
    return right * across + up * above > 0.02
