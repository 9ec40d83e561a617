"""The whole station in real time, against an emulated camera whose motors, lens and delay are hidden from it."""

import time
from collections.abc import Iterator, Sequence

from workers.evaluation.figure import Figure
from workers.evaluation.pointing.calibration import errors
from workers.evaluation.pointing.flights import JINK_GOALS, Summary, compare, describe
from workers.evaluation.serve import Served
from workers.evaluation.simulation_run import PointingScore
from workers.model.camera import CameraCalibration
from workers.model.geometry import Size
from workers.model.site import Site
from workers.runtime.calibrate import run_calibration
from workers.runtime.station import Station
from workers.runtime.station_config import StationConfig

START_S = 60.0


def _follow(
    protocol: str, seed: int, size: Size, seconds: float, camera: CameraCalibration | None, profile: str
) -> PointingScore:
    with (
        Served("jink", protocol, seed, size=size, hidden=True) as served,
        Station(StationConfig(served.source, served.ptz, camera, Site(profile=profile))) as station,
    ):
        given_up_s = time.monotonic() + START_S + seconds
        while served.score().frames < seconds * served.camera.fps and time.monotonic() < given_up_s:
            time.sleep(0.5)
            station.receive()
        return served.score()


def measure(protocol: str, seeds: Sequence[int], size: Size, seconds: float) -> Iterator[Figure]:
    """The baseline is the whole `paper` profile, with the same calibration."""
    results, ours, paper, unmeasured = [], [], [], []
    for seed in seeds:
        with Served("empty", protocol, seed, size=size, hidden=True) as served:
            found = run_calibration(StationConfig(served.source, served.ptz)).calibration
            results.append((found, served.camera.calibration, served.now_s()))
        ours.append(_follow(protocol, seed, size, seconds, found, "default"))
        paper.append(_follow(protocol, seed, size, seconds, found, "paper"))
        unmeasured.append(_follow(protocol, seed, size, seconds, None, "default"))
    yield from errors("Live calibration", results)
    yield from compare("Live, calibrated", Summary.of(ours), Summary.of(paper), JINK_GOALS[0.2])
    yield from describe("Live, uncalibrated", Summary.of(unmeasured), 90)
