"""A live `sim://` source: the simulated camera behind a VISCA emulator on loopback, steered by the real driver."""

import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import Annotated, Protocol

import msgspec

from workers.capture.feeds import Feed, announced
from workers.model.address import Address
from workers.model.errors import BadInput
from workers.model.frame import Frame
from workers.model.messages.video import VideoStatus
from workers.runtime.station_config import StationConfig
from workers.simulation.camera import DEFAULT_SIZE, SimulatedCamera
from workers.simulation.emulators.registry import make_emulator
from workers.simulation.emulators.running import running
from workers.simulation.hardware import STANDARD
from workers.simulation.scenarios import ROVER, make_camera

LOOPBACK, MODEL = "127.0.0.1", "model=sony"


class SimulatedOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    delay_ms: Annotated[int, msgspec.Meta(ge=0, le=2000)] = round(STANDARD.delay_s * 1000)
    width: Annotated[int, msgspec.Meta(ge=320, le=3840, multiple_of=32)] = DEFAULT_SIZE[0]


class Pictures(Protocol):
    @property
    def fps(self) -> float: ...

    def frame(self, number: int, now_s: float) -> Frame: ...


def _camera(source: str) -> Pictures:
    address = Address.parse(source)
    options = address.options_as(SimulatedOptions)
    if address.host == ROVER:
        from workers.simulation.rover.live import RoverCamera

        return RoverCamera(options.seed)
    name = address.shown.partition("://")[2]  # which is quoted if there is no such scenario
    return make_camera(name, options.seed, options.delay_ms / 1000, (options.width, options.width * 9 // 16))


def with_simulated_camera(plan: StationConfig) -> StationConfig:
    if plan.ptz is not None:
        raise BadInput("A simulated source brings its own camera, and must not steer another: leave out --ptz.")
    if not isinstance(camera := _camera(plan.source), SimulatedCamera):
        return plan
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind((LOOPBACK, 0))
        ptz = f"visca+udp://{LOOPBACK}:{probe.getsockname()[1]}?{MODEL}"
    return replace(plan, ptz=ptz, camera=plan.camera or camera.calibration)


def simulate(plan: StationConfig, numbers: Iterator[int]) -> Feed:
    camera = _camera(plan.source)
    camera.frame(0, 0.0)  # loads the scenery before the clock starts
    started_s = time.monotonic()
    with ExitStack() as stack:
        if isinstance(camera, SimulatedCamera) and plan.ptz:
            port = Address.parse(plan.ptz).port or 0
            stack.enter_context(running(make_emulator("visca", camera.head, LOOPBACK, port, options=MODEL), started_s))
        yield [VideoStatus(started_s, connected=True)]
        due_s = started_s
        for number in numbers:
            due_s = max(due_s + 1 / camera.fps, time.monotonic())
            time.sleep(max(0.0, due_s - time.monotonic()))
            yield announced(replace(camera.frame(number, due_s - started_s), time_s=due_s))
