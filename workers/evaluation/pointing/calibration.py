"""Calibrates simulated cameras whose true calibrations are hidden, and compares."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from workers.control.drivers.registry import preset_for
from workers.control.estimation.lens import Lens
from workers.evaluation.figure import Figure
from workers.evaluation.simulation_run import SimulationRun
from workers.model.camera import CameraCalibration
from workers.model.geometry import Size
from workers.model.messages.control import CalibrationStatus
from workers.model.messages.operator import Calibrate
from workers.model.site import Site
from workers.model.stage import Role
from workers.simulation.camera import SimulatedCamera
from workers.simulation.hardware import CAPABILITIES, random_calibration
from workers.simulation.scenarios import make_scene

LONGEST_S = 120.0
ANY_VISCA = "visca+udp://127.0.0.1:1259"  # only its preset is read


def run_to_its_end(camera: SimulatedCamera) -> tuple[CalibrationStatus, float]:
    """From the VISCA preset: the last status, and the seconds that it took."""
    with SimulationRun(camera, Site(auto=False), assumed=preset_for(ANY_VISCA)) as flight:
        flight.lockstep.stall(Role.TRACKING)  # calibration reads the frames itself
        flight.send(Calibrate())
        for step in flight.steps(LONGEST_S):
            for message in step.messages:
                if isinstance(message, CalibrationStatus) and message.finished:
                    return message, step.time_s
    return CalibrationStatus(LONGEST_S, 0.0, "It never ended.", finished=True), LONGEST_S


def calibrate_in_flight(
    truth: CameraCalibration, seed: int, size: Size, **options: Any
) -> tuple[CalibrationStatus, float]:
    return run_to_its_end(SimulatedCamera(make_scene("empty", seed, size), truth, size, seed=seed, **options))


def fov_error(found: CameraCalibration, truth: CameraCalibration) -> float:
    """The largest share by which the field of view is out, anywhere in the zoom's travel."""
    ours, true = Lens(found.fov), Lens(truth.fov)
    return max(abs(ours.fov_deg(at) / true.fov_deg(at) - 1) for at in np.linspace(0, 1, 21))


def errors(name: str, results: Sequence[tuple[CameraCalibration | None, CameraCalibration, float]]) -> Iterator[Figure]:
    """Each result is the calibration found, the true one and the seconds taken."""
    pairs = [(found, truth) for found, truth, _ in results if found]
    yield Figure(f"{name}: failed", len(results) - len(pairs), most=0)
    if pairs:
        delay_ms = 1000 * max(abs(found.delay_s - truth.delay_s) for found, truth in pairs)
        yield Figure(f"{name}: delay error, worst", delay_ms, "ms", most=25)
        yield Figure(f"{name}: field of view error, worst", 100 * max(fov_error(*pair) for pair in pairs), "%", most=5)
        yield Figure(f"{name}: time, longest", max(seconds for *_, seconds in results), "s", most=60)


def measure(seeds: Sequence[int], size: Size) -> Iterator[Figure]:
    """Delays are drawn from 50 to 500 ms, and every other pair of cameras gives no readings."""
    results = []
    for seed in seeds:
        truth = random_calibration(seed, float(np.random.default_rng(seed).uniform(0.05, 0.5)))
        capabilities = replace(CAPABILITIES, feedback=seed % 4 < 2)
        status, seconds = calibrate_in_flight(truth, seed, size, capabilities=capabilities)
        results.append((status.calibration, truth, seconds))
    yield from errors("Calibration", results)
