"""The simulated camera as a device of its own: video over MJPEG, and control in any protocol."""

import dataclasses
import math
import threading
import time
from abc import ABC, abstractmethod
from contextlib import ExitStack, closing, suppress
from typing import Self

import cv2
from msgspec.structs import replace

from workers.evaluation.simulation_run import PointingScore, PointingScorer
from workers.model.errors import BadInput
from workers.model.geometry import Size
from workers.simulation.camera import DEFAULT_SIZE, SimulatedCamera
from workers.simulation.emulators.base import Faults
from workers.simulation.emulators.heads import true_calibration
from workers.simulation.emulators.mjpeg import MjpegServer
from workers.simulation.emulators.registry import make_emulator, target_for
from workers.simulation.emulators.running import on_thread, running
from workers.simulation.hardware import STANDARD, random_calibration
from workers.simulation.head import FAULTLESS, Quirks
from workers.simulation.scenarios import ROVER, make_scene

_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 90)


class ServedDevices(ABC):
    """A context manager, inside which simulated devices answer in real time. The fliers wait for the first viewer."""

    def __init__(self, protocol: str, host: str) -> None:
        self._protocol, self._host, self._first_viewed_s = protocol, host, math.inf

    def __enter__(self) -> Self:
        self._started_s = time.monotonic()
        with ExitStack() as stack:
            try:
                self._open(stack)
            except (OSError, TypeError) as problem:
                raise BadInput(f"Cannot listen on {self._host}: {problem}.") from None
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def now_s(self) -> float:
        """The heads' time."""
        return time.monotonic() - self._started_s

    def wait_until(self, time_s: float) -> None:
        while (left_s := time_s - self.now_s()) > 0:
            time.sleep(min(left_s, 1.0))

    @abstractmethod
    def _open(self, stack: ExitStack) -> None: ...

    def _flown_s(self, time_s: float) -> float:
        return max(0.0, time_s - self._first_viewed_s)

    def _picture(self, camera: SimulatedCamera, due_s: float) -> bytes:
        """For a viewer. It is drawn ahead of its moment, so that drawing adds nothing to the delay."""
        self._first_viewed_s = min(self._first_viewed_s, due_s)
        return cv2.imencode(".jpg", camera.frame(round(due_s * camera.fps), due_s).bgr(), _JPEG)[1].tobytes()


class Served(ServedDevices):
    """One camera, scored from its first viewer on. `hidden` draws the motors, the lens and the delay from the seed."""

    def __init__(
        self,
        scenario: str,
        protocol: str,
        seed: int = 0,
        delay_s: float | None = None,
        size: Size = DEFAULT_SIZE,
        hidden: bool = False,
        host: str = "127.0.0.1",
        faults: Faults | None = None,
        quirks: Quirks = FAULTLESS,
    ) -> None:
        super().__init__(protocol, host)
        if scenario == ROVER:
            raise BadInput("The rover has no pan-tilt camera to serve.")
        target, scene = target_for(protocol), make_scene(scenario, seed, size)
        model = random_calibration(seed) if hidden else STANDARD
        calibration = true_calibration(target, model if delay_s is None else replace(model, delay_s=delay_s))
        scene = dataclasses.replace(scene, fliers=tuple(each.timed_by(self._flown_s) for each in scene.fliers))
        self.camera = SimulatedCamera(
            scene, calibration, size, seed=seed, capabilities=target.capabilities, quirks=quirks
        )
        self._frozen = self._stuck = False
        self._faults, self._scorer = faults, PointingScorer()
        self.camera.frame(0, 0.0)  # loads the scenery before the clock starts

    def spoil_video(self, frozen: bool = False, stuck: bool = False) -> None:
        """`frozen` sends no picture, though the connection stays open. `stuck` sends the last one again and again."""
        self._frozen, self._stuck = frozen, stuck

    def score(self) -> PointingScore:
        """The camera cannot know whether it follows something, so `followed` counts the frames in which it moved."""
        return self._scorer.score()

    def _open(self, stack: ExitStack) -> None:
        self._video = stack.enter_context(closing(MjpegServer(self._host)))
        self.source, head = self._video.url, self.camera.head
        self.emulator = make_emulator(self._protocol, head, self._host, faults=self._faults, stream=self.source)
        self.ptz = self.emulator.address
        stack.enter_context(running(self.emulator, self._started_s))
        stack.enter_context(on_thread("video", self._film))

    def _film(self, done: threading.Event) -> None:
        due_s, picture = 0.0, b""
        while not done.is_set():
            due_s = max(due_s + 1 / self.camera.fps, self.now_s())
            if self._video.viewers and not (self._frozen or self._stuck):
                picture = self._picture(self.camera, due_s)
            done.wait(due_s - self.now_s())
            if picture and not self._frozen:
                self._video.show(picture)
            if due_s >= self._first_viewed_s:
                self._scorer.add(self.camera.truth(due_s), self.camera.head.drive.moving)


def serve(served: Served, seconds: float | None) -> PointingScore:
    """Print the addresses to use, and run until the time is up or a signal comes."""
    cv2.setNumThreads(1)
    with served, suppress(KeyboardInterrupt):
        print(f"--source {served.source} --ptz {served.ptz}", flush=True)
        served.wait_until(seconds or math.inf)
    return served.score()
