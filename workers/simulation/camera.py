"""The simulated camera: a head that moves, the late pictures that it gives, and the truth behind them."""

import math
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from workers.model.camera import CameraCalibration
from workers.model.driver import Capabilities
from workers.model.frame import Frame
from workers.model.geometry import Bearing, Box, Point, Pose, Size
from workers.simulation import shapes
from workers.simulation.film import SensorNoise, lay
from workers.simulation.hardware import CAPABILITIES, STANDARD
from workers.simulation.head import FAULTLESS, Head, Quirks
from workers.simulation.scene import Flier, Scene, Sight, Truth
from workers.simulation.scenery import Planes, Scenery

DEFAULT_SIZE = (1280, 720)
EXPOSURE_S = 1 / 500
NOISE_SIGMA = 1.5
_HEIGHT_TO_WIDTH = 0.5  # of a flier's true box
_WIDEST_SPRITE = 1.5  # picture widths; anything nearer is drawn no larger


class SimulatedCamera:
    """Time starts at 0. `calibration` is the truth about the head, and so what a perfect calibration would find."""

    def __init__(
        self,
        scene: Scene,
        calibration: CameraCalibration = STANDARD,
        size: Size = DEFAULT_SIZE,
        *,
        seed: int = 0,
        capabilities: Capabilities = CAPABILITIES,
        quirks: Quirks = FAULTLESS,
        inverted: bool = False,
        fps: float = 30.0,
    ) -> None:
        self.scene, self.calibration, self.size, self.seed, self.fps = scene, calibration, size, seed, fps
        self.head = Head(calibration, capabilities, scene.start, quirks, scene.mount)
        self.frozen_s: float | None = None  # the arrival of the frame that is being repeated
        self._inverted = inverted

    @cached_property
    def _scenery(self) -> Scenery:
        return Scenery(self.scene.backdrop, self.size)

    @cached_property
    def _noise(self) -> SensorNoise:
        return SensorNoise(self.size, NOISE_SIGMA, self.seed)

    def pose(self, time_s: float) -> Pose:
        pose = self.head.pose(time_s)
        return replace(pose, roll_deg=pose.roll_deg + 180) if self._inverted else pose

    def truth(self, time_s: float) -> Truth:
        """How things stand at `time_s`. The video shows it `calibration.delay_s` later."""
        pose, position_m = self.pose(time_s), self.scene.camera_path(time_s)
        axes = pose.axes()
        sights = (self._sight(flier, time_s, pose, axes, position_m) for flier in self.scene.fliers)
        return Truth(time_s, pose, tuple(sights))

    def shown(self, now_s: float) -> Truth:
        """The truth behind the frame that arrives at `now_s`."""
        return self.truth(now_s - self.calibration.delay_s) if self.frozen_s is None else self._frozen

    def freeze(self, now_s: float | None) -> None:
        """Repeat the picture that arrives at `now_s`, each time with new noise. None ends that."""
        if now_s is not None:
            self._frozen = self.shown(now_s)
        self.frozen_s = now_s

    def frame(self, number: int, now_s: float) -> Frame:
        """The picture that arrives at `now_s`."""
        truth, opened = self.shown(now_s), self.shown(now_s - EXPOSURE_S)
        centre = self.size[0] / 2, self.size[1] / 2
        smear_px = _between(centre, truth.pose.pixel_of(opened.pose.bearing, self.size) or centre)
        planes = self._scenery.render(truth.pose, self.scene.camera_path(truth.time_s), smear_px)
        for sight, earlier in sorted(zip(truth.sights, opened.sights, strict=True), key=lambda pair: -pair[0].range_m):
            if sight.box and earlier.box and not sight.hidden:
                self._draw(planes, truth, sight, sight.box, _between(earlier.box.centre, sight.box.centre))
        return Frame(number, now_s, self._noise.add(planes[0], number), *planes[1:])

    def _sight(self, flier: Flier, time_s: float, pose: Pose, axes: np.ndarray, position_m: np.ndarray) -> Sight:
        offset_m = flier.path(time_s) - position_m
        right, up, ahead = (axes @ offset_m).tolist()
        width, height = self.size
        box, hidden = None, flier.hidden(time_s)
        if ahead > flier.width_m:
            px_per_m = pose.focal_px(width) / ahead
            centre = width / 2 + right * px_per_m, height / 2 - up * px_per_m
            box = Box.around(centre, flier.width_m * px_per_m, flier.width_m * px_per_m * _HEIGHT_TO_WIDTH)
        return Sight(
            flier,
            Bearing.of(*offset_m.tolist()),
            math.hypot(right, up, ahead),
            math.degrees(math.atan2(math.hypot(right, up), ahead)),
            box,
            box.w / width if box else 0.0,
            hidden,
            box is not None and not hidden and Box(0, 0, width, height).contains(box.centre),
        )

    def _draw(self, planes: Planes, truth: Truth, sight: Sight, box: Box, smear_px: Point) -> None:
        width_px = min(box.w, _WIDEST_SPRITE * self.size[0])
        if not Box(0, 0, *self.size).contains(box.centre, margin=width_px):
            return
        towards = Pose(sight.bearing.pan_deg, sight.bearing.tilt_deg, roll_deg=truth.pose.roll_deg)
        turn = towards.axes() @ sight.flier.attitude(truth.time_s)
        # The higher it is, the more of its shaded underside shows.
        light = 1 - 0.5 * max(0.0, sight.bearing.vector[1])
        if sight.flier.cutout is None:
            sprite = shapes.draw(sight.flier.model(truth.time_s), turn, width_px, box.centre, light)
        else:
            sprite = shapes.draw_cutout(sight.flier.cutout, turn, width_px, box.centre)
        lay(planes, sprite, smear_px)


def _between(start: Point, end: Point) -> Point:
    return end[0] - start[0], end[1] - start[1]
