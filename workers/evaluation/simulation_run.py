"""The station's stages round the simulated camera, on a virtual clock, scored from the truth."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median
from typing import Literal, Self

from msgspec import Struct

from workers.evaluation.stand_in import SensorFaults, StandInSensor
from workers.model.camera import CameraCalibration
from workers.model.driver import Driver
from workers.model.frame import Frame, RecentFrames
from workers.model.messages.control import ControlStatus, Mode
from workers.model.messages.operator import Pick
from workers.model.messages.tracking import TrackingReport
from workers.model.messages.video import FrameReady
from workers.model.site import Site
from workers.model.stage import Message, Role, Stage
from workers.runtime.lockstep import Lockstep
from workers.runtime.steering import make_control
from workers.simulation.camera import SimulatedCamera
from workers.simulation.driver import SimulatedDriver
from workers.simulation.scene import Truth
from workers.targeting.stage import TargetingStage

CONTROL_HZ = 100
_LOCKED = (Mode.FOLLOWING, Mode.COASTING)


@dataclass(frozen=True, slots=True)
class SimulationStep:
    """One frame's worth of a flight."""

    time_s: float
    truth: Truth  # at `time_s`; the frame shows `camera.shown(time_s)`
    frame: Frame | None  # None with the stand-in sensor
    messages: tuple[Message, ...]  # since the step before
    report: TrackingReport | None  # the newest of each
    status: ControlStatus | None


class PointingScore(Struct, frozen=True):
    """A frame counts from the drone's first entering the picture, unless the scene hides it then.

    So finding the drone and zooming in on it count. With no such frame, the three main figures are None.
    """

    in_view: float | None
    median_error_deg: float | None
    median_width: float | None  # a share of the picture's width, and 0 while out of view
    p95_error_deg: float | None
    first_followed_s: float | None
    followed: float  # the share of all frames in which the camera followed something
    frames: int
    counted_frames: int


class PointingScorer:
    def __init__(self) -> None:
        self._sights: list[tuple[bool, float, float]] = []
        self._frames = self._followed = 0
        self._first_followed_s: float | None = None

    def add(self, truth: Truth, following: bool) -> None:
        self._frames += 1
        self._followed += following
        if following and self._first_followed_s is None:
            self._first_followed_s = truth.time_s
        if (target := truth.target) and not target.hidden and (self._sights or target.in_view):
            self._sights.append((target.in_view, target.error_deg, target.width * target.in_view))

    def score(self) -> PointingScore:
        rest = self._first_followed_s, self._followed / max(self._frames, 1), self._frames, len(self._sights)
        if not self._sights:
            return PointingScore(None, None, None, None, *rest)
        in_view, errors_deg, widths = zip(*self._sights, strict=True)
        p95_deg = sorted(errors_deg)[math.ceil(0.95 * len(errors_deg)) - 1]
        return PointingScore(fmean(in_view), median(errors_deg), median(widths), p95_deg, *rest)


class SimulationRun:
    """`assumed` is what control is told of the camera: by default the truth, as after a perfect calibration.

    With `sensor`, no pixels are drawn and a stand-in takes tracking's place.
    """

    def __init__(
        self,
        camera: SimulatedCamera,
        site: Site | None = None,
        *,
        assumed: CameraCalibration | Literal["true"] = "true",
        sensor: SensorFaults | None = None,
        driver: Driver | None = None,
        utc_offset_s: float = 0.0,
    ) -> None:
        self.camera, self.driver, self.frames = camera, driver or SimulatedDriver(camera.head), RecentFrames()
        site, self._pixels = site or Site(), sensor is None
        stages: dict[Role, Stage]
        stages = self._sight(site) if sensor is None else {Role.TRACKING: StandInSensor(camera, sensor)}
        stages[Role.TARGETING] = TargetingStage(site, steered=True)
        calibration = assumed if isinstance(assumed, CameraCalibration) else camera.calibration
        self._utc_offset_s = utc_offset_s
        self._make_control = lambda: make_control(
            self.driver, calibration, site, self.frames, lambda: self._utc_offset_s
        )
        stages[Role.CONTROL] = self._make_control()
        self.lockstep = Lockstep(stages)
        self.report: TrackingReport | None = None
        self.status: ControlStatus | None = None
        self._scorer = PointingScorer()
        self._waiting: list[Message] = []
        self._number = self._tick = 0

    def _sight(self, site: Site) -> dict[Role, Stage]:
        # The stand-in sensor needs none of these, and onnxruntime is slow to load.
        from workers.detection.network import load_networks
        from workers.detection.stage import DetectionStage
        from workers.tracking.profiles import make_tracker

        networks = load_networks(Path(site.model) if site.model else None, 1)
        return {Role.DETECTION: DetectionStage(self.frames, networks), Role.TRACKING: make_tracker(site, self.frames)}

    @property
    def now_s(self) -> float:
        """When the next frame arrives."""
        return self._number / self.camera.fps

    def send(self, *messages: Message) -> None:
        """They are delivered at the start of the next step."""
        self._waiting += messages

    def move_clock(self, by_s: float) -> None:
        """UTC leaps, as when the laptop wakes."""
        self._utc_offset_s += by_s

    def restart_control(self) -> None:
        """As after a crash. The guard has stopped the camera meanwhile."""
        self.driver.close()
        self.driver = SimulatedDriver(self.camera.head)
        self.lockstep.restart(Role.CONTROL, self._make_control())

    def pick_target(self) -> None:
        """Play the operator: take one step, and box the drone in its frame."""
        target = self.camera.shown(self.step().time_s).target
        if target and target.in_view:
            self.send(Pick(self._number - 1, box=target.box))

    def step(self, video: bool = True) -> SimulationStep:
        """Run up to and through the next frame. Without `video`, that frame is lost on its way."""
        now_s, outbox = self.now_s, []
        while self._tick / CONTROL_HZ < now_s:
            outbox += self._advance(self._tick / CONTROL_HZ)
            self._tick += 1
        self._tick += self._tick / CONTROL_HZ == now_s
        frame = self.camera.frame(self._number, now_s) if video and self._pixels else None
        if frame:
            self.frames.put(frame)
        outbox += self._advance(now_s, [FrameReady(self._number, now_s, *self.camera.size)] if video else [])
        self._number += 1
        truth = self.camera.truth(now_s)
        self._scorer.add(truth, self.status is not None and self.status.mode in _LOCKED)
        return SimulationStep(now_s, truth, frame, tuple(outbox), self.report, self.status)

    def steps(self, seconds: float) -> Iterable[SimulationStep]:
        for _ in range(round(seconds * self.camera.fps)):
            yield self.step()

    def run(self, seconds: float, observer: Callable[[SimulationStep], object] | None = None) -> PointingScore:
        """Fly on for this long. The score is that of the whole flight so far."""
        for step in self.steps(seconds):
            if observer:
                observer(step)
        return self.score()

    def score(self) -> PointingScore:
        return self._scorer.score()

    def restart_score(self) -> None:
        """The score keeps a row for every frame, which a flight of hours should drop now and then."""
        self._scorer = PointingScorer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.lockstep.close()

    def _advance(self, now_s: float, messages: Sequence[Message] = ()) -> list[Message]:
        waiting, self._waiting = self._waiting, []
        outbox = self.lockstep.advance(now_s, [*waiting, *messages])
        for message in outbox:
            if isinstance(message, TrackingReport):
                self.report = message
            elif isinstance(message, ControlStatus):
                self.status = message
        return outbox
