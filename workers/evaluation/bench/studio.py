"""The benchmark's clips: what a camera sees as it follows a drone along a tree line."""

import csv
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from workers.evaluation.station.filming import film, repeat
from workers.model.driver import Carrier
from workers.model.geometry import Box, Pose, Size
from workers.simulation.camera import SimulatedCamera
from workers.simulation.paths import place, sway
from workers.simulation.scene import Flier, Scene
from workers.simulation.scenery import Backdrop

FULL_HD = (1920, 1080)
LOOP_S = 10  # every path repeats in this time, so a looped clip has no jump
VIEW = Pose(tilt_deg=7.5, fov_deg=60.0)  # forest and meadow fill the lower half
BACKDROP = Backdrop("meadow", 122.0)
PAN_DEG = 12.0  # to each side
RANGE_M = 26.0  # a drone is 2% of the width


@dataclass(frozen=True, slots=True)
class Take:
    """One clip."""

    drones: int = 1
    size: Size = FULL_HD
    fps: int = 30
    seconds: float = 60.0
    appears_s: float = 0.0
    pans: bool = True

    def pan_deg(self, time_s: float) -> float:
        return self.pans * PAN_DEG * math.sin(math.tau * time_s / LOOP_S)


@dataclass(frozen=True, slots=True)
class Studio:
    folder: Path
    seconds: float  # of the main clips and live runs
    seed: int
    baseline: tuple[str, ...] = ()  # a command that takes OUT_DIR VIDEO
    footage: tuple[Path, ...] = ()  # real clips

    def camera(self, take: Take) -> SimulatedCamera:
        fliers = tuple(self._drone(take, number) for number in range(take.drones))
        scene = Scene(fliers, VIEW, BACKDROP, mount=lambda time_s: Carrier(time_s, take.pan_deg(time_s), 0, 0))
        return SimulatedCamera(scene, size=take.size, seed=self.seed, fps=take.fps)

    def _drone(self, take: Take, number: int) -> Flier:
        """The first stays near the centre, and any others are strewn over the sky."""
        rng = np.random.default_rng([self.seed, 10, number])
        range_m = RANGE_M * min(1.0, take.size[0] / 960)  # no smaller than 18 px, so that small pictures lock too
        aside_deg, above_deg = rng.uniform((-25, 2), (25, 15)).tolist() if number else (0, 0)
        wander = sway((0, 0, 0), np.full(3, 0.005 * range_m), LOOP_S / np.array([2, 3, 1]), rng.uniform(0, 6, 3))

        def path(time_s: float) -> np.ndarray:
            return place(take.pan_deg(time_s) + aside_deg, VIEW.tilt_deg + above_deg, range_m) + wander(time_s)

        return Flier(path, seed=self.seed + number, hidden_s=((-1.0, take.appears_s - 0.2),))

    def clip(self, take: Take) -> Path:
        """Takes that differ only in length are drawn once."""
        view = "panning" if take.pans else "fixed"
        name = f"{self.seed}-{take.drones}-{take.size[0]}x{take.size[1]}p{take.fps}-{view}-{take.appears_s:g}"
        loop, path = self.folder / f"{name}.mp4", self.folder / f"{name}-{take.seconds:g}s.mp4"
        if not loop.exists():
            film(loop.with_suffix(".partial"), self.camera(take), LOOP_S).rename(loop)
        if not path.exists():
            repeat(loop, path.with_suffix(".partial"), take.seconds).rename(path)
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
