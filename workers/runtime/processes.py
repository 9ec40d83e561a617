"""The table of processes. Each builder imports what it needs, so that no process pays for another's libraries."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from workers.config.folders import data_folder, file_key
from workers.model.secret import redact
from workers.model.stage import Role, Stage
from workers.runtime.router import WorkerId
from workers.runtime.station_config import StationConfig

if TYPE_CHECKING:
    from workers.alerts.health import HealthMonitor
    from workers.ipc.ring import FrameRing
    from workers.model.frame import Frames


@dataclass
class WorkerSetup:
    """All that a worker is told when it starts."""

    station: StationConfig
    ring_names: dict[str, str]  # by camera
    camera: str = ""  # empty for a worker of the whole site
    restarted: bool = False

    @property
    def plan(self) -> StationConfig:
        """That of the worker's own camera, or else of the first."""
        return self.station.cameras.get(self.camera, self.station)

    @property
    def frames(self) -> FrameRing:
        return self.rings[self.plan.camera_name]

    @cached_property
    def rings(self) -> dict[str, FrameRing]:
        import cv2

        from workers.ipc.ring import FrameRing

        cv2.setNumThreads(1)  # the processes already share out the cores
        return {camera: FrameRing(name) for camera, name in self.ring_names.items()}

    def close(self) -> None:
        for ring in vars(self).get("rings", {}).values():
            ring.close()


def _capture(setup: WorkerSetup) -> Stage:
    from workers.capture.stage import CaptureStage
    from workers.runtime.sources import open_feed

    return CaptureStage(open_feed(setup.plan, count(setup.frames.next_number)), setup.frames)


def _detection(setup: WorkerSetup) -> Stage:
    from workers.detection.network import load_networks
    from workers.detection.shared import SharedDetection
    from workers.detection.stage import DetectionStage
    from workers.runtime.detector_turns import DetectorTurns

    def make_detection(rings: Mapping[str, Frames]) -> Stage:
        return SharedDetection({camera: DetectionStage(frames, networks) for camera, frames in rings.items()})

    model = setup.plan.site.model
    networks = load_networks(Path(model) if model else None, 1)
    return DetectorTurns(make_detection, setup.rings, {name for name, ptz in setup.station.steerable.items() if ptz})


def _tracking(setup: WorkerSetup) -> Stage:
    from workers.tracking.profiles import make_tracker

    return make_tracker(setup.plan.site, setup.frames)


def _targeting(setup: WorkerSetup) -> Stage:
    from workers.targeting.site.stage import SiteTargetingStage

    return SiteTargetingStage((name, each.site, bool(each.ptz)) for name, each in setup.station.cameras.items())


def _cues(setup: WorkerSetup) -> Stage:
    from workers.cues.stage import CueStage

    return CueStage(setup.station.cues)


def _control(setup: WorkerSetup) -> Stage:
    from workers.control.drivers.registry import open_driver, preset_for
    from workers.runtime.steering import make_control

    plan = setup.plan
    driver, camera = (open_driver(plan.ptz), plan.camera or preset_for(plan.ptz)) if plan.ptz else (None, plan.camera)
    return make_control(driver, camera, plan.site, setup.frames, _utc_offset_s)


def _guard(setup: WorkerSetup) -> Stage:
    from workers.runtime.guard import GuardStage

    assert setup.plan.ptz
    return GuardStage(setup.plan.ptz)


def _recording(setup: WorkerSetup) -> Stage:
    from workers.archive.daily import DailyRecorder
    from workers.recording.site import SiteRecorder
    from workers.recording.stage import RecordingStage

    def open_camera(name: str, folder: Path, resume: bool) -> Stage:
        own = plan.cameras[name]
        return RecordingStage(
            folder,
            setup.rings[name],
            own.site,
            source=redact(own.source),
            camera=own.camera,
            utc_offset_s=_utc_offset_s,
            resume=resume,
            name=name,
            others={other: frames for other, frames in setup.rings.items() if other != name},
        )

    def open_recorder(folder: Path, resume: bool) -> Stage:
        return SiteRecorder(list(plan.cameras), open_camera, folder, resume)

    plan, resume = setup.plan, setup.plan.resume or setup.restarted
    assert plan.session
    if plan.daily:
        return DailyRecorder(open_recorder, plan.session, resume, plan.site, _utc_offset_s)
    return open_recorder(plan.session, resume)


def _mount(setup: WorkerSetup) -> Stage:
    from workers.calibration.mount_check import MountCheckStage

    return MountCheckStage(setup.plan.site, setup.frames, _own_path("views", setup.plan), _utc_offset_s)


def _alerts(setup: WorkerSetup) -> Stage:
    from workers.alerts.composer import Composer
    from workers.alerts.stage import AlertsStage
    from workers.archive.sighting_log import origin_of

    plan = setup.plan
    sites = {name: each.site for name, each in plan.cameras.items()}
    composer = Composer(sites, origin_of(plan.source), _utc_offset_s)
    return AlertsStage(plan.alerts, composer, _monitor(plan), setup.rings, _own_path("outbox", plan), _utc_offset_s)


def _page(setup: WorkerSetup) -> Stage:
    from workers.alerts.page import PageStage
    from workers.archive.sighting_log import SightingLog, origin_of

    plan = setup.plan
    log = SightingLog(plan.session.parent) if plan.session and plan.daily else None
    return PageStage(plan.alerts, plan.site, origin_of(plan.source), _monitor(plan), setup.frames, log)


def _monitor(plan: StationConfig) -> HealthMonitor:
    from workers.alerts.health import HealthMonitor
    from workers.alerts.status import SiteStatus

    return HealthMonitor(SiteStatus(plan.steerable, time.monotonic()), bool(plan.session))


def _own_path(kind: str, plan: StationConfig) -> Path:
    return data_folder() / kind / file_key(f"{plan.site.name}/{plan.camera_name}")


def _utc_offset_s() -> float:
    return time.time() - time.monotonic()


@dataclass(frozen=True, slots=True)
class Process:
    build: Callable[[WorkerSetup], Stage]
    period_s: float  # the longest wait between two steps
    patience_s: float  # silent for this long, it counts as stuck
    closing_s: float  # time allowed to finish
    niceness: int = 0  # how far it gives way to steering when the cores are full
    gathers_s: float = (
        0.0  # the shortest wait between two steps, since waking for every message costs more than the work
    )
    detached: bool = False  # from the terminal, so that it can stop the camera after whatever that does to the rest


# In the order in which they are closed: the camera stops first, and the recorder hears everything.
PROCESSES = {
    Role.CONTROL: Process(_control, period_s=0.01, patience_s=2.0, closing_s=2.0, detached=True),
    Role.GUARD: Process(_guard, period_s=0.02, patience_s=4.0, closing_s=2.0, detached=True),
    Role.CAPTURE: Process(_capture, period_s=0.002, patience_s=15.0, closing_s=0.2),
    Role.DETECTION: Process(_detection, period_s=0.2, patience_s=5.0, closing_s=0.5, niceness=5),
    Role.TRACKING: Process(_tracking, period_s=0.1, patience_s=3.0, closing_s=0.5),
    Role.TARGETING: Process(_targeting, period_s=0.2, patience_s=3.0, closing_s=0.5),
    Role.CUES: Process(_cues, period_s=0.05, patience_s=10.0, closing_s=0.5),
    Role.MOUNT: Process(_mount, period_s=0.2, patience_s=30.0, closing_s=0.5, niceness=5, gathers_s=0.03),
    Role.PAGE: Process(_page, period_s=0.2, patience_s=30.0, closing_s=0.5, niceness=5, gathers_s=0.03),
    Role.ALERTS: Process(_alerts, period_s=0.2, patience_s=30.0, closing_s=2.0, gathers_s=0.03),
    Role.RECORDING: Process(_recording, period_s=0.1, patience_s=20.0, closing_s=4.0, gathers_s=0.03),
}


# Of a fixed camera beside a PTZ. Its tracking skips frames first, since capture also carries what is recorded.
FIXED_NICENESS = {Role.CAPTURE: 4, Role.TRACKING: 10}
FIXED_CONTROL_PERIOD_S = 0.05
SHARED_DETECTION_PERIOD_S = 0.01  # requests wait there for their turn


def process_for(worker: WorkerId, plan: StationConfig) -> Process:
    """Its row of the table, as it holds in this station."""
    process, fixed = PROCESSES[worker.role], not plan.steerable.get(worker.camera, True)
    if worker.role is Role.DETECTION and plan.others:
        return replace(process, period_s=SHARED_DETECTION_PERIOD_S)
    if worker.role is Role.CONTROL and fixed:
        return replace(process, period_s=FIXED_CONTROL_PERIOD_S)
    if fixed and any(plan.steerable.values()):
        return replace(process, niceness=FIXED_NICENESS.get(worker.role, process.niceness))
    return process


def workers_for(plan: StationConfig) -> list[WorkerId]:
    pairs = ((role, camera) for role in PROCESSES for camera in plan.cameras.values())
    return list(dict.fromkeys(WorkerId.of(each.camera_name, role) for role, each in pairs if _runs(role, plan, each)))


def _runs(role: Role, plan: StationConfig, camera: StationConfig) -> bool:
    needless = {
        Role.GUARD: not camera.ptz,
        Role.CUES: not plan.cues,
        Role.RECORDING: not plan.session,
        Role.MOUNT: not (camera.site.unattended and camera.site.depends_on_mount),
        Role.PAGE: not plan.alerts.page_port,
        Role.ALERTS: not (plan.alerts.alerts or plan.alerts.mqtt),
    }
    return not needless.get(role)
