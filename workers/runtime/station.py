"""The running station, as the window and `evader run` see it."""

import threading
import time
from collections import deque
from pathlib import Path
from typing import Self

from filelock import BaseFileLock

from workers.ipc.ring import FrameRing
from workers.model.messages.health import Notice, Tone
from workers.model.stage import Message, Role
from workers.recording.format.folder import reserve
from workers.runtime.camera_lock import STEERED_ELSEWHERE, claim_cameras
from workers.runtime.processes import WorkerSetup
from workers.runtime.sources import resolve
from workers.runtime.station_config import StationConfig
from workers.runtime.supervisor import Supervisor

UNREAD = 4096  # a frozen window loses its oldest messages, and holds nobody up


class Station:
    """Raises BadInput for a plan that can never work, before any process starts. Its clock is `time.monotonic`."""

    def __init__(self, plan: StationConfig) -> None:
        self.plan = resolve(plan)
        _check_model(self.plan)
        self._session_lock = _reserve_session(self.plan)
        wanted = self.plan
        self.plan, self._camera_locks = claim_cameras(wanted)
        # The cameras that another station has.
        self.only_watches = [name for name, each in self.plan.cameras.items() if each.ptz != wanted.cameras[name].ptz]
        self._unread: deque[Message] = deque(maxlen=UNREAD)
        self.commanded_s = time.monotonic()  # when the operator last asked for anything
        self._arrived = threading.Event()
        self.rings = {camera: FrameRing() for camera in self.plan.cameras}
        self.frames = self.rings[self.plan.camera_name]
        setup = WorkerSetup(self.plan, {camera: ring.name for camera, ring in self.rings.items()})
        self._supervisor = Supervisor(setup, self._deliver)

    @property
    def pids(self) -> dict[Role, int]:
        """Those of the first camera's workers and of the whole site's."""
        return self.pids_of(self.plan.camera_name)

    def pids_of(self, camera: str) -> dict[Role, int]:
        return {worker.role: pid for worker, pid in self._supervisor.pids.items() if worker.camera in ("", camera)}

    def start(self) -> None:
        self._supervisor.start()
        text = f"{STEERED_ELSEWHERE}, so this one only watches."
        self._deliver([Notice(time.monotonic(), Tone.FAULT, text, camera_name=name) for name in self.only_watches])

    def send(self, message: Message) -> None:
        """To the camera that it names, or else to all."""
        self.commanded_s = time.monotonic()
        self._supervisor.send(message)

    def receive(self, timeout_s: float = 0.0) -> list[Message]:
        """All that the workers have said since the last call, waiting this long for the first."""
        self._supervisor.check_pulse()
        self._arrived.wait(timeout_s)
        self._arrived.clear()
        return [self._unread.popleft() for _ in range(len(self._unread))]

    def close(self) -> None:
        """Stop the camera, finish the recording and end every process."""
        self._supervisor.close()
        for ring in self.rings.values():
            ring.close()
        if self._session_lock:
            self._session_lock.release()
        while self._camera_locks:
            self._camera_locks.pop().release()

    def _deliver(self, messages: list[Message]) -> None:
        if messages:
            self._unread.extend(messages)
            self._arrived.set()

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _reserve_session(plan: StationConfig) -> BaseFileLock | None:
    """A daily recorder finds its own folders. A disk that takes nothing is an alarm, and no reason not to watch."""
    return reserve(plan.session, plan.resume) if plan.session and not plan.daily else None


def _check_model(plan: StationConfig) -> None:
    if plan.site.model:
        from workers.detection.network import load_networks

        load_networks(Path(plan.site.model), 1)
