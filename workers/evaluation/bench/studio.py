"""The benchmark's clips."""

import csv
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from workers.evaluation.station.filming import FINE_MBPS, film
from workers.model.geometry import Box, Pose, Size
from workers.simulation.camera import SimulatedCamera
from workers.simulation.paths import place, sway
from workers.simulation.scenarios import backdrop
from workers.simulation.scene import Flier, Scene

FULL_HD = (1920, 1080)
LOOP_S = 10  # every path repeats in this time, so a looped clip has no jump
VIEW = Pose(tilt_deg=9.0, fov_deg=30.0)  # sky over a tree line; a drone is 2% of the width


@dataclass(frozen=True, slots=True)
class Take:
    """One clip."""

    drones: int = 1
    size: Size = FULL_HD
    fps: int = 30
    seconds: float = 60.0
    appears_s: float = 0.0
    mbps: int = FINE_MBPS


@dataclass(frozen=True, slots=True)
class Studio:
    folder: Path
    seconds: float  # of the main clips and live runs
    seed: int
    baseline: tuple[str, ...] = ()  # a command that takes OUT_DIR VIDEO

    def camera(self, take: Take) -> SimulatedCamera:
        rng = np.random.default_rng([self.seed, 10])
        range_m = 60.0 * min(1.0, take.size[0] / 960)  # no smaller than 18 px, so that small pictures lock too
        fliers = []
        for number in range(take.drones):
            centre_m = place(rng.uniform(-8, 8), rng.uniform(11, 14), range_m)
            reach_m = np.array([0.09, 0.03, 0.1]) * range_m
            path = sway(centre_m, reach_m, (LOOP_S, LOOP_S / 2, LOOP_S), rng.uniform(0, math.tau, 3))
            fliers.append(Flier(path, seed=self.seed + number, hidden_s=((-1.0, take.appears_s - 0.2),)))
        scene = Scene(tuple(fliers), VIEW, backdrop(self.seed))
        return SimulatedCamera(scene, size=take.size, seed=self.seed, fps=take.fps)

    def clip(self, take: Take) -> Path:
        width, height = take.size
        name = f"{self.seed}-{take.drones}-{width}x{height}p{take.fps}-{take.seconds:g}s-{take.appears_s:g}"
        if not (path := self.folder / f"{name}-{take.mbps}.mp4").exists():
            film(path.with_suffix(".partial"), self.camera(take), take.seconds, LOOP_S, take.mbps).rename(path)
        return path

    def true_box(self, take: Take, frame: int) -> Box:
        target = self.camera(take).shown(frame / take.fps % LOOP_S).target
        assert target and target.box
        return target.box

    def held(self, take: Take, table: Path) -> float:
        """The share of frames in which a track file's box is on the drone."""
        camera = self.camera(take)
        with table.open(newline="") as file:
            rows = list(csv.DictReader(file))
        hits = 0
        for row in filter(lambda row: row["x"], rows):
            target = camera.shown(int(row["frame"]) / take.fps % LOOP_S).target
            centre = Box(*(float(row[key]) for key in "xywh")).centre
            hits += bool(target and target.box and target.box.contains(centre, 4))
        return hits / len(rows)
