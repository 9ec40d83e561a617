"""The loop that runs one stage in a process of its own, against the wall clock."""

import os
import pickle
import queue
import signal
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from multiprocessing import parent_process
from multiprocessing.connection import Connection, wait
from multiprocessing.queues import Queue

from workers.ipc.link import PipeLink
from workers.model.stage import Message, Role, Stage
from workers.runtime.processes import PROCESSES, WorkerSetup

PULSE_S = 0.25


@dataclass(frozen=True, slots=True)
class NewLink:
    """Replaces the link to a worker that has just started."""

    peer: Role
    connection: bytes  # pickled by the supervisor, which could then close its own copy


@dataclass(frozen=True, slots=True)
class Failed:
    """A worker's last word to the supervisor."""

    text: str


Order = Message | NewLink | None  # None asks the worker to finish


class Worker:
    def __init__(self, role: Role, orders: "Queue[Order]", connections: dict[Role, Connection]) -> None:
        self._role, self._orders = role, orders
        self._links = {peer: PipeLink(connection) for peer, connection in connections.items()}
        self._finishing = False

    def run(self, setup: WorkerSetup, kept: list[Message]) -> None:
        spec = PROCESSES[self._role]
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process; the supervisor sets the order
        for name in ("SIGTERM", "SIGHUP"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), self._finish)
        threading.Thread(target=self._end_with_parent, args=(spec.closing_s,), daemon=True).start()
        sys.setswitchinterval(0.001)  # how long a message can wait for its sending thread
        try:
            stage = spec.build(setup)
            if spec.yields and hasattr(os, "nice"):
                os.nice(5)
            try:
                self._loop(stage, spec.period_s, kept)
            finally:
                stage.close()
        except Exception as error:
            self._send(Role.WINDOW, [Failed(str(error) or type(error).__name__)])
            raise
        finally:
            for link in self._links.values():
                link.close(wait_s=0.2)
            setup.close()

    def _loop(self, stage: Stage, period_s: float, kept: list[Message]) -> None:
        inbox, pulse_s = kept + self._gather(0.0), 0.0
        while not self._finishing:
            now_s = time.monotonic()
            self._publish(stage.step(now_s, inbox))
            if now_s > pulse_s:
                self._send(Role.WINDOW, [])
                pulse_s = now_s + PULSE_S
            inbox = self._gather(now_s + period_s - time.monotonic())
        if inbox := inbox + self._gather(0.0):
            self._publish(stage.step(time.monotonic(), inbox))

    def _gather(self, timeout_s: float) -> list[Message]:
        orders = self._orders._reader  # type: ignore[attr-defined]
        ready = wait([orders, *(link.connection for link in self._links.values())], max(0.0, timeout_s))
        inbox: list[Message] = []
        for peer, link in list(self._links.items()):
            if link.connection in ready:
                inbox += link.receive()
                if link.broken:
                    self._links.pop(peer).close()
        return inbox + self._take_orders() if orders in ready else inbox

    def _take_orders(self) -> list[Message]:
        messages: list[Message] = []
        while True:
            try:
                order = self._orders.get_nowait()
                if isinstance(order, NewLink):
                    self._replace_link(order)
            except (queue.Empty, EOFError, OSError):
                return messages
            if order is None:
                self._finishing = True
            elif isinstance(order, Message):
                messages.append(order)

    def _replace_link(self, order: NewLink) -> None:
        if old := self._links.pop(order.peer, None):
            old.close()
        self._links[order.peer] = PipeLink(pickle.loads(order.connection))

    def _publish(self, messages: Iterable[Message]) -> None:
        batches = defaultdict(list)
        for message in messages:
            for role in message.TO:
                batches[role].append(message)
        for role, batch in batches.items():
            self._send(role, batch)

    def _send(self, role: Role, batch: list) -> None:
        if link := self._links.get(role):
            link.send(batch)

    def _finish(self, *_: object) -> None:
        self._finishing = True

    def _end_with_parent(self, closing_s: float) -> None:
        if parent := parent_process():
            parent.join()
            self._finishing = True
            time.sleep(closing_s)
            os._exit(1)


def run_worker(
    role: Role, setup: WorkerSetup, kept: list[Message], orders: "Queue[Order]", connections: dict[Role, Connection]
) -> None:
    Worker(role, orders, connections).run(setup, kept)
