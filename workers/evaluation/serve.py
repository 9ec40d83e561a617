"""The simulated camera as a device of its own: video over MJPEG, and control in any protocol."""

import dataclasses
import math
import threading
import time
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
from workers.simulation.emulators.running import running
from workers.simulation.hardware import STANDARD, random_calibration
from workers.simulation.head import FAULTLESS, Quirks
from workers.simulation.scenarios import ROVER, make_scene
from workers.simulation.scene import Flier

_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 90)


class Served:
    """A context manager. The fliers wait for the first viewer, and the score counts from then on.

    `hidden` draws the motors, the lens and the delay from the seed.
    """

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
        if scenario == ROVER:
            raise BadInput("The rover has no pan-tilt camera to serve.")
        target, scene = target_for(protocol), make_scene(scenario, seed, size)
        model = random_calibration(seed) if hidden else STANDARD
        calibration = true_calibration(target, model if delay_s is None else replace(model, delay_s=delay_s))
        scene = dataclasses.replace(scene, fliers=tuple(map(self._waiting, scene.fliers)))
        self.camera = SimulatedCamera(
            scene, calibration, size, seed=seed, capabilities=target.capabilities, quirks=quirks
        )
        self._frozen = self._stuck = False
        self._protocol, self._host, self._faults = protocol, host, faults
        self._first_viewed_s = math.inf
        self._scorer = PointingScorer()

    def __enter__(self) -> Self:
        self.camera.frame(0, 0.0)  # loads the scenery before the clock starts
        self._started_s = time.monotonic()
        with ExitStack() as stack:
            self._video = stack.enter_context(closing(self._open_video()))
            self.source = self._video.url
            head = self.camera.head
            self.emulator = make_emulator(self._protocol, head, self._host, faults=self._faults, stream=self.source)
            self.ptz = self.emulator.address
            stack.enter_context(running(self.emulator, self._started_s))
            done = threading.Event()
            filming = threading.Thread(target=self._film, args=(done,), name="video", daemon=True)
            filming.start()
            stack.callback(filming.join)
            stack.callback(done.set)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def spoil_video(self, frozen: bool = False, stuck: bool = False) -> None:
        """`frozen` sends no picture, though the connection stays open. `stuck` sends the last one again and again."""
        self._frozen, self._stuck = frozen, stuck

    def now_s(self) -> float:
        """The head's time."""
        return time.monotonic() - self._started_s

    def score(self) -> PointingScore:
        """The camera cannot know whether it follows something, so `followed` counts the frames in which it moved."""
        return self._scorer.score()

    def _open_video(self) -> MjpegServer:
        try:
            return MjpegServer(self._host)
        except (OSError, TypeError) as problem:
            raise BadInput(f"Cannot listen on {self._host}: {problem}.") from None

    def _waiting(self, flier: Flier) -> Flier:
        return flier.timed_by(lambda time_s: max(0.0, time_s - self._first_viewed_s))

    def _film(self, done: threading.Event) -> None:
        due_s, jpeg = 0.0, b""
        while not done.is_set():
            due_s = max(due_s + 1 / self.camera.fps, self.now_s())
            # Drawn ahead of its moment, so that drawing adds nothing to the delay.
            if self._video.viewers and not (self._frozen or self._stuck):
                self._first_viewed_s = min(self._first_viewed_s, due_s)
                jpeg = jpeg_of(self.camera, due_s)
            done.wait(due_s - self.now_s())
            if jpeg and not self._frozen:
                self._video.show(jpeg)
            if due_s >= self._first_viewed_s:
                self._scorer.add(self.camera.truth(due_s), self.camera.head.drive.moving)


def jpeg_of(camera: SimulatedCamera, now_s: float) -> bytes:
    return cv2.imencode(".jpg", camera.frame(round(now_s * camera.fps), now_s).bgr(), _JPEG)[1].tobytes()


def serve(served: Served, seconds: float | None) -> PointingScore:
    """Print the addresses to use, and run until the time is up or a signal comes."""
    cv2.setNumThreads(1)
    with served, suppress(KeyboardInterrupt):
        print(f"--source {served.source} --ptz {served.ptz}", flush=True)
        while (left_s := (seconds or math.inf) - served.now_s()) > 0:
            time.sleep(min(left_s, 1.0))
    return served.score()
