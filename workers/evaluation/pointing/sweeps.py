"""Both controllers over delay, speed and zoom, drawn as one picture."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from workers.control.pointing.paper import BEST_GAIN, SAMPLING_S
from workers.evaluation.field.trial import FIXED_ZOOM, fov_at
from workers.evaluation.figure import Figure
from workers.evaluation.plots import Panel, save_plot
from workers.evaluation.pointing.flights import Summary, take_off
from workers.model.geometry import Bearing, Pose, Sector, Size
from workers.simulation.camera import SimulatedCamera
from workers.simulation.hardware import STANDARD
from workers.simulation.paths import Airspace, first_leg, flown, jinks
from workers.simulation.scenarios import make_camera, make_scene

CONTROLLERS = {"Evader": False, "The paper's controller": True}
GAINS = (0.9, 1.2, BEST_GAIN, 1.7, 2.0)


def _delayed(delay_ms: float, seed: int, size: Size) -> SimulatedCamera:
    return make_camera("jink", seed, delay_ms / 1000, size)


def _faster(top_mps: float, seed: int, size: Size) -> SimulatedCamera:
    """Acceleration grows with the top speed, as half of it each second."""
    scene = make_scene("jink", seed, size)
    hover = first_leg(1.0, scene.fliers[0].path(0.0), acceleration_mps2=top_mps / 2)
    legs = jinks(hover, Airspace(Sector(-50, 50, 8, 32), 48, 72), np.random.default_rng(seed), top_mps)
    scene = dataclasses.replace(scene, fliers=(dataclasses.replace(scene.fliers[0], path=flown(legs)),))
    return SimulatedCamera(scene, size=size, seed=seed)


def _zoomed(times: float, seed: int, size: Size) -> SimulatedCamera:
    """The zoom is fixed, and the camera starts on the drone."""
    scene = make_scene("jink", seed, size)
    at = Bearing.of(*scene.fliers[0].path(0.0).tolist())
    scene = dataclasses.replace(scene, start=Pose(at.pan_deg, at.tilt_deg, fov_at(times)))
    return SimulatedCamera(scene, size=size, seed=seed, capabilities=FIXED_ZOOM)


SWEEPS: dict[str, tuple[Callable[[float, int, Size], SimulatedCamera], tuple[float, ...]]] = {
    "Video delay (ms)": (_delayed, (50, 200, 350, 500)),
    "Top speed (m/s)": (_faster, (2.5, 5, 10, 20)),
    "Fixed zoom (times)": (_zoomed, (2, 5, 10, 20)),
}


def _fly(cameras: Sequence[SimulatedCamera], seconds: float, paper: bool, gain: float = BEST_GAIN) -> Summary:
    scores = []
    for camera in cameras:
        # The paper's gain is BEST_GAIN over the loop's delay as it is told it, so that is the way to vary it.
        truth = camera.calibration
        told_s = truth.delay_s + (truth.delay_s + truth.lag_s + SAMPLING_S) * (BEST_GAIN / gain - 1)
        with take_off(camera, paper, replace(truth, delay_s=told_s)) as flight:
            scores.append(flight.run(seconds))
    return Summary.of(scores)


def draw(path: Path, seeds: Sequence[int], size: Size, seconds: float) -> Iterator[Figure]:
    rows: tuple[list[Panel], ...] = [], [], []
    for label, (make, values) in SWEEPS.items():
        results = {
            name: [_fly([make(value, seed, size) for seed in seeds], seconds, paper) for value in values]
            for name, paper in CONTROLLERS.items()
        }
        for row, (field, y_label) in zip(
            rows,
            (("error_deg", "Median error (°)"), ("width_pc", "Median width (%)"), ("in_view_pc", "In view (%)")),
            strict=True,
        ):
            lines = {name: [getattr(each, field) for each in line] for name, line in results.items()}
            y_range = {"width_pc": (0, 22), "in_view_pc": (0, 105)}.get(field)
            row.append(Panel("", label, y_label, values, lines, y_range, log_y=y_range is None))
        for value, ours, paper in zip(values, *results.values(), strict=True):
            yield Figure(f"{label} {value:g}: error over the paper's", ours.error_deg / paper.error_deg)
    save_plot(path, "A drone jinking 60 m away", [panel for row in rows for panel in row])


def paper_gains(seeds: Sequence[int], size: Size, seconds: float) -> Iterator[Figure]:
    for gain in GAINS:
        summary = _fly([make_camera("jink", seed, STANDARD.delay_s, size) for seed in seeds], seconds, True, gain)
        yield Figure(f"Paper's controller at gain {gain:g}: median error", summary.error_deg, "°")
