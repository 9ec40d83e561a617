"""Starts the workers, links them, and brings back any that dies or stalls."""

import math
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from multiprocessing.queues import Queue
from multiprocessing.reduction import ForkingPickler

import psutil

from workers.control.drivers.registry import check_address
from workers.ipc.link import PipeLink
from workers.model.messages.control import ControlStatus
from workers.model.messages.health import Begin, Notice, Tone
from workers.model.stage import Message, Role
from workers.runtime.processes import PROCESSES, WorkerSetup, process_for, workers_for
from workers.runtime.router import WINDOW, Router, WorkerId, concerns
from workers.runtime.worker import Failed, NewLink, Order, run_worker

TICK_S = 0.05
STARTING_S = 60.0  # a cold disk and a virus scanner can make the first imports this slow
BEGIN_ANYWAY_S = 15.0
HOLDING_LINK_S = 0.6  # for a control that stalls in mid-move, on a link that it keeps the guard out of
RETRY_S = 2.0  # after a worker that failed before its first step
SPINNING_S = 1.0  # of CPU time, more than any step takes
STARVED_S = 60.0  # on Windows, psutil calls even a deadlocked process running
DYING_S = 1.0
SUSPENDED_S = 1.0
STUCK_S = 5.0
STUCK = "The supervisor is stuck, so no worker is restarted and the display may be stale. Restart Evader."

_spawn = multiprocessing.get_context("spawn")


@dataclass
class _Child:
    process: BaseProcess
    orders: Queue[Order]
    link: PipeLink
    heard_s: float
    ready: bool = False
    failure: str = ""
    overdue_cpu_s: float | None = None  # the CPU time that it had used when its silence grew too long

    def hear(self) -> None:
        self.heard_s, self.ready, self.overdue_cpu_s = time.monotonic(), True, None

    def excuse_silence(self, now_s: float) -> None:
        self.heard_s = now_s

    def note_failure(self, text: str) -> None:
        self.failure = text

    def waits_for_a_core(self) -> bool:
        """For one that is overdue. Restarting it would only add to the load that holds it up."""
        if time.monotonic() - self.heard_s > STARVED_S:
            return False
        try:
            process = psutil.Process(self.process.pid)
            cpu_s, runnable = sum(process.cpu_times()[:2]), process.status() == psutil.STATUS_RUNNING
        except psutil.Error:
            return False
        if self.overdue_cpu_s is None:
            self.overdue_cpu_s = cpu_s
        return runnable and cpu_s - self.overdue_cpu_s < SPINNING_S

    def dispose(self) -> None:
        if self.process.pid:
            self.process.kill()
            self.process.join(DYING_S)
            # One that waits on a dead disk cannot be killed, and Python would wait for it when it exits.
            multiprocessing.process._children.discard(self.process)  # type: ignore[attr-defined]
        self.link.close()
        self.orders.close()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A worker inherits this, and so is deaf to Ctrl-C even before it can say so itself."""
    held = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT}) if hasattr(signal, "pthread_sigmask") else None
    try:
        yield
    finally:
        if held is not None:
            signal.pthread_sigmask(signal.SIG_SETMASK, held)


class Supervisor:
    """Works in a thread of its own, so that a busy window delays no restart."""

    def __init__(self, setup: WorkerSetup, deliver: Callable[[list[Message]], None]) -> None:
        self._setup, self._deliver = setup, deliver
        self._exclusive = {
            name for name, each in setup.plan.cameras.items() if each.ptz and check_address(each.ptz).exclusive
        }
        self._children: dict[WorkerId, _Child] = {}
        self._due_s = dict.fromkeys(workers_for(setup.plan), 0.0)  # workers waiting to be started
        self._started: set[WorkerId] = set()
        self._kept_ends: dict[WorkerId, dict[WorkerId, Connection]] = {}  # for those that have never started
        self._router = Router(self._due_s)
        self._told: dict[WorkerId, str] = {}
        self._lock = threading.RLock()  # over _children and _router, which `send` uses from the caller's thread
        self._closing = threading.Event()
        self._ticked_s = self._asked_s = self._awake_s = time.monotonic()
        self._alarms: set[str] = set()  # about the supervisor itself, each of which sounds once
        self._thread = threading.Thread(target=self._watch, name="supervisor", daemon=True)

    @property
    def pids(self) -> dict[WorkerId, int]:
        with self._lock:
            return {worker: child.process.pid for worker, child in self._children.items() if child.process.pid}

    def start(self) -> None:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the workers' matrices are tiny
        self._launch_due()
        self._thread.start()

    def send(self, message: Message) -> None:
        with self._lock:
            for worker in self._router.route(message, WINDOW):
                if child := self._children.get(worker):
                    child.orders.put(message)

    def check_pulse(self) -> None:
        """For the caller's thread, since a stuck one cannot say so itself."""
        now_s = time.monotonic()
        if now_s - self._asked_s > SUSPENDED_S:
            self._awake_s = now_s
        self._asked_s = now_s
        if self._thread.ident and not self._closing.is_set() and now_s - max(self._ticked_s, self._awake_s) > STUCK_S:
            self._alarm(STUCK)

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join(STUCK_S)
        listen = time.sleep if self._thread.is_alive() else self._listen  # a pipe takes only one reader
        for worker, each in list(self._children.items()):
            if worker.role is Role.CONTROL:  # no camera waits for another to stop
                each.orders.put(None)
        for worker in workers_for(self._setup.plan):
            if child := self._children.get(worker):
                child.orders.put(None)
                deadline_s = time.monotonic() + PROCESSES[worker.role].closing_s
                while child.process.is_alive() and time.monotonic() < deadline_s:
                    listen(0.01)
                listen(0.0)
                self._remove(worker)

    def _watch(self) -> None:
        begin_s = time.monotonic() + BEGIN_ANYWAY_S
        self._ticked_s = time.monotonic()
        while not self._closing.is_set():
            try:
                self._listen(TICK_S)
                if (now_s := time.monotonic()) - self._ticked_s >= TICK_S:
                    self._tick(now_s)
                    if begin_s < math.inf and (now_s > begin_s or all(each.ready for each in self._children.values())):
                        self.send(Begin())
                        begin_s = math.inf
            except Exception as error:
                self._alarm(f"The supervisor met a fault ({type(error).__name__}), and carries on.")
                time.sleep(TICK_S)

    def _tick(self, now_s: float) -> None:
        paused_s, self._ticked_s = now_s - self._ticked_s, now_s
        if paused_s > SUSPENDED_S:  # this process did not run, so silence proves nothing
            for child in self._children.values():
                child.excuse_silence(now_s)
            self._tell(Notice(now_s, Tone.INFO, f"The station was suspended for {paused_s:.0f} s, and saw nothing."))
        self._check(now_s)
        self._launch_due()
        self._ticked_s = time.monotonic()

    def _alarm(self, text: str) -> None:
        if text not in self._alarms:
            self._alarms.add(text)
            self._tell(Notice(time.monotonic(), Tone.FAULT, text))

    def _tell(self, notice: Notice) -> None:
        self._deliver([notice])
        self.send(notice)

    def _listen(self, timeout_s: float) -> None:
        open_links = {
            child.link.connection: worker for worker, child in self._children.items() if not child.link.broken
        }
        ready = wait(list(open_links), timeout_s)
        for worker in [worker for connection, worker in open_links.items() if connection in ready]:
            child, messages = self._children[worker], []
            for item in child.link.receive():
                if isinstance(item, Failed):
                    child.note_failure(item.text)
                else:
                    with self._lock:
                        self._router.route(item, worker)  # its sender has delivered it to the other workers
                    messages.append(item)
            if not child.link.broken and not child.failure:
                child.hear()
            self._deliver([message for message in messages if concerns(message, WINDOW)])

    def _check(self, now_s: float) -> None:
        for worker, child in list(self._children.items()):
            patience_s = self._patience_s(worker) if child.ready else STARTING_S
            if not child.process.is_alive():
                what = f"failed ({child.failure})" if child.failure else "stopped"
            elif now_s - child.heard_s > patience_s and not (self._gives_way(worker) and child.waits_for_a_core()):
                what = "stalled"
            else:
                continue
            self._remove(worker)
            self._due_s[worker] = now_s + (RETRY_S if child.failure and not child.ready else 0.0)
            if not child.failure or self._told.get(worker) != what:  # one lasting fault is one alarm
                text = f"The {worker.role} worker {what} and is restarting."
                self._deliver([notice := Notice(now_s, Tone.FAULT, text, camera_name=worker.camera)])
                self._told[worker] = what
                if worker.role is Role.RECORDING:
                    self._launch_due()
                self.send(notice)

    def _gives_way(self, worker: WorkerId) -> bool:
        return process_for(worker, self._setup.station).niceness > 0

    def _patience_s(self, worker: WorkerId) -> float:
        if worker.role is Role.CONTROL and worker.camera in self._exclusive:
            with self._lock:
                retained = self._router.retained_for(worker)
            if any(isinstance(last, ControlStatus) and last.drive and last.drive.moving for last in retained):
                return HOLDING_LINK_S
        return PROCESSES[worker.role].patience_s

    def _remove(self, worker: WorkerId) -> None:
        with self._lock:
            child = self._children.pop(worker)
        child.dispose()

    def _launch_due(self) -> None:
        for worker, due_s in list(self._due_s.items()):
            if due_s <= time.monotonic():
                self._due_s[worker] = time.monotonic() + RETRY_S  # in case it cannot be started
                self._launch(worker)
                del self._due_s[worker]

    def _link(self, worker: WorkerId) -> dict[WorkerId, Connection]:
        """Its ends of the pipes to its peers. One that has yet to start is given its own ends as it does.

        Only a peer that is running is sent its end, which it fetches from this process, and must not die meanwhile.
        """
        connections = self._kept_ends.pop(worker, {})
        for peer in workers_for(self._setup.plan):
            apart = "" != worker.camera != peer.camera != ""  # two cameras' own workers have nothing to tell each other
            if apart or peer == worker or peer in connections:
                continue
            if child := self._children.get(peer):
                connections[peer], far_end = _spawn.Pipe()
                with far_end:
                    child.orders.put(NewLink(worker, bytes(ForkingPickler.dumps(far_end))))
            elif peer not in self._started:
                connections[peer], self._kept_ends.setdefault(peer, {})[worker] = _spawn.Pipe()
        return connections

    def _launch(self, worker: WorkerId) -> None:
        """Every pipe and queue is new: a killed process may have left the old ones locked or half written."""
        mine, theirs = _spawn.Pipe()
        connections = {WINDOW: theirs} | self._link(worker)
        orders: Queue[Order] = _spawn.Queue()
        orders.cancel_join_thread()
        setup = replace(self._setup, camera=worker.camera, restarted=worker in self._started)
        with self._lock:
            arguments = (worker, setup, self._router.retained_for(worker), orders, connections)
            process = _spawn.Process(target=run_worker, args=arguments, name=f"evader {worker.role}", daemon=True)
            self._children[worker] = _Child(process, orders, PipeLink(mine), time.monotonic())
        try:
            with _interrupts_held():
                process.start()  # outside the lock, so that a slow disk holds up no command
            self._started.add(worker)
        except OSError:
            self._remove(worker)
            raise
        finally:
            for connection in connections.values():
                connection.close()
