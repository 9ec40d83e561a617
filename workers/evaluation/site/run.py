"""The stages of a whole site round simulated cameras, on the virtual clock."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING

from workers.cues.claims import Arrival, CueReader
from workers.detection.shared import SharedDetection
from workers.evaluation.simulation_run import CONTROL_HZ
from workers.evaluation.stand_in import SensorFaults, StandInSensor
from workers.model.frame import RecentFrames
from workers.model.messages.control import ControlStatus, Mode
from workers.model.messages.health import Notice
from workers.model.messages.situation import CuesHeard, Situation
from workers.model.messages.tracking import TrackingReport
from workers.model.messages.video import FrameReady
from workers.model.site import Site
from workers.model.stage import Message, Role, Stage
from workers.runtime.lockstep import Lockstep
from workers.runtime.router import WorkerId
from workers.runtime.steering import make_control
from workers.simulation.driver import SimulatedDriver
from workers.simulation.site.world import World
from workers.targeting.site.stage import SiteTargetingStage

if TYPE_CHECKING:
    from workers.detection.network import Network

FPS = 30
UTC_OFFSET_S = 1_800_050_000.0  # at night, so that the sun bars no direction

type Broadcast = Callable[[float], bytes]  # what a receiver passes on in the frame's time that begins then


class SimulatedSite:
    """`sites` is what the station is told of each camera: by default the truth. With `sensor`, no pixels are drawn."""

    def __init__(
        self, world: World, sites: Mapping[str, Site] | None = None, sensor: SensorFaults | None = None
    ) -> None:
        self.world, self.sites = world, {name: world.site(name) for name in world.mounts} | dict(sites or {})
        self.frames = {name: RecentFrames() for name in world.mounts}
        self.unplugged: set[str] = set()
        self.reports: dict[str, TrackingReport] = {}
        self.statuses: dict[str, ControlStatus] = {}
        self.notices: list[Notice] = []
        self.situation = Situation(0.0, ())
        self._pixels, self._number, self._tick = sensor is None, 0, 0
        self._links: list[tuple[CueReader, Broadcast]] = []
        self._waiting: list[Message] = []
        stages = self._sight() if sensor is None else self._stand_ins(sensor)
        for name, camera in world.cameras.items():
            driver = SimulatedDriver(camera.head) if world.mounts[name].steered else None
            control = make_control(
                driver, camera.calibration, self.sites[name], self.frames[name], lambda: UTC_OFFSET_S
            )
            stages[WorkerId(name, Role.CONTROL)] = control
        self.lockstep = Lockstep(stages | {WorkerId("", Role.TARGETING): self.make_targeting()})

    def make_targeting(self) -> Stage:
        return SiteTargetingStage((name, site, self.world.mounts[name].steered) for name, site in self.sites.items())

    @property
    def now_s(self) -> float:
        return self._number / FPS

    def listen(self, reader: CueReader, broadcast: Broadcast) -> None:
        self._links.append((reader, broadcast))

    def send(self, *messages: Message) -> None:
        self._waiting += messages

    def followed_flier(self, name: str) -> int | None:
        """By the truth: which of the world's fliers that camera is following."""
        report, status = self.reports.get(name), self.statuses.get(name)
        if not (report and report.target and report.target.observed and status and status.mode is Mode.FOLLOWING):
            return None
        sights = enumerate(self.world.cameras[name].shown(report.time_s).sights)
        centre = report.target.box.centre
        return next((n for n, each in sights if each.box and each.box.contains(centre, each.box.w / 2 + 3)), None)

    def step(self) -> list[Message]:
        """Run up to and through the next frame of every camera."""
        now_s, said = self.now_s, []
        while (tick_s := self._tick / CONTROL_HZ) <= now_s:
            said += self.lockstep.advance(tick_s) if tick_s < now_s else []
            self._tick += 1
        arrived, self._waiting = self._waiting, []
        for index, (reader, broadcast) in enumerate(self._links):
            if cues := reader.feed(broadcast(now_s), Arrival(now_s, now_s + UTC_OFFSET_S)):
                arrived.append(CuesHeard(index, tuple(cues)))
        for name, camera in self.world.cameras.items():
            if name not in self.unplugged:
                if self._pixels:
                    self.frames[name].put(camera.frame(self._number, now_s))
                arrived.append(FrameReady(self._number, now_s, *camera.size, camera_name=name))
        said += self.lockstep.advance(now_s, arrived)
        self._number += 1
        for message in said:
            self._note(message)
        return said

    def steps(self, seconds: float) -> Iterator[list[Message]]:
        return (self.step() for _ in range(round(seconds * FPS)))

    def run(self, seconds: float) -> list[Message]:
        return [message for said in self.steps(seconds) for message in said]

    def seconds_until(self, done: Callable[[], object], most_s: float) -> float | None:
        start_s = self.now_s
        return next((self.now_s - start_s for _ in self.steps(most_s) if done()), None)

    def _note(self, message: Message) -> None:
        match message:
            case TrackingReport():
                self.reports[message.camera_name] = message
            case ControlStatus():
                self.statuses[message.camera_name] = message
            case Notice():
                self.notices.append(message)
            case Situation():
                self.situation = message

    def _stand_ins(self, sensor: SensorFaults) -> dict[WorkerId, Stage]:
        cameras = self.world.cameras.items()
        return {WorkerId(name, Role.TRACKING): StandInSensor(camera, sensor) for name, camera in cameras}

    def _sight(self) -> dict[WorkerId, Stage]:
        from workers.detection.stage import DetectionStage
        from workers.tracking.profiles import make_tracker

        stages: dict[WorkerId, Stage] = {
            WorkerId(name, Role.TRACKING): make_tracker(self.sites[name], frames)
            for name, frames in self.frames.items()
        }
        detection = SharedDetection({name: DetectionStage(frames, _networks()) for name, frames in self.frames.items()})
        return stages | {WorkerId("", Role.DETECTION): detection}


@cache
def _networks() -> Mapping[str, Network]:
    from workers.detection.network import load_networks

    return load_networks(None, 1)


def each_second(say: Broadcast) -> Broadcast:
    return lambda time_s: say(time_s) if round(time_s * FPS) % FPS == 0 else b""
