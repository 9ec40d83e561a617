"""Starts the workers, links them, and brings back any that dies or stalls."""

import multiprocessing
import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from multiprocessing.queues import Queue
from multiprocessing.reduction import ForkingPickler

from workers.control.drivers.registry import check_address
from workers.ipc.link import PipeLink
from workers.model.messages.control import ControlStatus
from workers.model.messages.health import Begin, Notice, Tone
from workers.model.stage import Message, Role
from workers.runtime.processes import PROCESSES, WorkerSetup, roles_for
from workers.runtime.worker import Failed, NewLink, Order, run_worker

TICK_S = 0.05
STARTING_S = 60.0  # a cold disk and a virus scanner can make the first imports this slow
BEGIN_ANYWAY_S = 15.0
HOLDING_LINK_S = 0.6  # for a control that stalls in mid-move, on a link that it keeps the guard out of
RETRY_S = 2.0  # after a worker that failed before its first step

_spawn = multiprocessing.get_context("spawn")


@dataclass
class _Child:
    process: BaseProcess
    orders: "Queue[Order]"
    link: PipeLink
    heard_s: float
    ready: bool = False
    failure: str = ""

    def dispose(self) -> None:
        self.process.kill()
        self.process.join()
        self.link.close()
        self.orders.close()


class Supervisor:
    """Works in a thread of its own, so that a busy window delays no restart."""

    def __init__(self, setup: WorkerSetup, deliver: Callable[[list[Message]], None]) -> None:
        self._setup, self._deliver = setup, deliver
        self._exclusive = bool(setup.plan.ptz and check_address(setup.plan.ptz).exclusive)
        self._children: dict[Role, _Child] = {}
        self._due_s = dict.fromkeys(roles_for(setup.plan), 0.0)  # workers waiting to be started
        self._started: set[Role] = set()
        self._kept: dict[type[Message], tuple[Role, Message]] = {}
        self._told: dict[Role, str] = {}
        self._lock = threading.RLock()  # over _children and _kept, which `send` uses from the caller's thread
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="supervisor", daemon=True)

    @property
    def pids(self) -> dict[Role, int]:
        with self._lock:
            return {role: child.process.pid for role, child in self._children.items() if child.process.pid}

    def start(self) -> None:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the workers' matrices are tiny
        self._launch_due()
        self._thread.start()

    def send(self, message: Message) -> None:
        with self._lock:
            self._keep(Role.WINDOW, message)
            for role in message.TO:
                if child := self._children.get(role):
                    child.orders.put(message)

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join()
        for role, spec in PROCESSES.items():
            if child := self._children.get(role):
                child.orders.put(None)
                deadline_s = time.monotonic() + spec.closing_s
                while child.process.is_alive() and time.monotonic() < deadline_s:
                    self._listen(0.01)
                self._listen(0.0)
                self._remove(role)

    def _watch(self) -> None:
        started_s = last_s = time.monotonic()
        while not self._closing.is_set():
            self._listen(TICK_S)
            now_s = time.monotonic()
            if now_s - last_s < TICK_S:
                continue
            if now_s - last_s > 1.0:  # this process was suspended, so silence proves nothing
                for child in self._children.values():
                    child.heard_s = now_s
            last_s = now_s
            self._check(now_s)
            self._launch_due()
            ready = all(child.ready for child in self._children.values())
            if Begin not in self._kept and (ready or now_s - started_s > BEGIN_ANYWAY_S):
                self.send(Begin())

    def _listen(self, timeout_s: float) -> None:
        open_links = {child.link.connection: role for role, child in self._children.items() if not child.link.broken}
        ready = wait(list(open_links), timeout_s)
        for role in [role for connection, role in open_links.items() if connection in ready]:
            child, messages = self._children[role], []
            for item in child.link.receive():
                if isinstance(item, Failed):
                    child.failure = item.text
                else:
                    self._keep(role, item)
                    messages.append(item)
            if not child.link.broken and not child.failure:
                child.heard_s, child.ready = time.monotonic(), True
            self._deliver(messages)

    def _keep(self, sender: Role, message: Message) -> None:
        if message.RETAINED:
            with self._lock:
                self._kept[type(message)] = sender, message

    def _check(self, now_s: float) -> None:
        for role, child in list(self._children.items()):
            patience_s = self._patience_s(role) if child.ready else STARTING_S
            if not child.process.is_alive():
                what = f"failed ({child.failure})" if child.failure else "stopped"
            elif now_s - child.heard_s > patience_s:
                what = "stalled"
            else:
                continue
            self._remove(role)
            self._due_s[role] = now_s + (RETRY_S if child.failure and not child.ready else 0.0)
            if not child.failure or self._told.get(role) != what:  # one lasting fault is one alarm
                self._deliver([notice := Notice(now_s, Tone.FAULT, f"The {role} worker {what} and is restarting.")])
                self._told[role] = what
                if role is Role.RECORDING:
                    self._launch_due()
                self.send(notice)

    def _patience_s(self, role: Role) -> float:
        _, status = self._kept.get(ControlStatus, (None, None))
        moving = isinstance(status, ControlStatus) and status.drive is not None and status.drive.moving
        return HOLDING_LINK_S if role is Role.CONTROL and self._exclusive and moving else PROCESSES[role].patience_s

    def _remove(self, role: Role) -> None:
        with self._lock:
            child = self._children.pop(role)
        child.dispose()

    def _launch_due(self) -> None:
        for role, due_s in list(self._due_s.items()):
            if due_s <= time.monotonic():
                del self._due_s[role]
                self._launch(role)

    def _launch(self, role: Role) -> None:
        """Every pipe and queue is new: a killed process may have left the old ones locked or half written."""
        mine, theirs = _spawn.Pipe()
        connections = {Role.WINDOW: theirs}
        for peer, child in self._children.items():
            connections[peer], far_end = _spawn.Pipe()
            with far_end:
                child.orders.put(NewLink(role, bytes(ForkingPickler.dumps(far_end))))
        orders: Queue[Order] = _spawn.Queue()
        orders.cancel_join_thread()
        setup = replace(self._setup, restarted=role in self._started)
        self._started.add(role)
        with self._lock:
            kept = [message for sender, message in self._kept.values() if role is sender or role in message.TO]
            arguments = (role, setup, kept, orders, connections)
            process = _spawn.Process(target=run_worker, args=arguments, name=f"evader {role}", daemon=True)
            process.start()
            self._children[role] = _Child(process, orders, PipeLink(mine), time.monotonic())
        for connection in connections.values():
            connection.close()
