"""The loop that runs one stage in a process of its own, against the wall clock."""

import ctypes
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
from workers.model.stage import Message, Stage
from workers.runtime.processes import Process, WorkerSetup, process_for
from workers.runtime.router import WINDOW, WorkerId, receivers, signed

PULSE_S = 0.25


@dataclass(frozen=True, slots=True)
class NewLink:
    """Replaces the link to a worker that has just started."""

    peer: WorkerId
    connection: bytes  # pickled by the supervisor, which could then close its own copy


@dataclass(frozen=True, slots=True)
class Failed:
    """A worker's last word to the supervisor."""

    text: str


Order = Message | NewLink | None  # None asks the worker to finish


class Worker:
    def __init__(self, worker: WorkerId, orders: Queue[Order], connections: dict[WorkerId, Connection]) -> None:
        self._id, self._orders = worker, orders
        self._links = {peer: PipeLink(connection) for peer, connection in connections.items()}
        self._finishing = False

    def run(self, setup: WorkerSetup, retained: list[Message]) -> None:
        spec = process_for(self._id, setup.station)
        if spec.detached:
            _leave_terminal()
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process; the supervisor sets the order
        for name in ("SIGTERM", "SIGHUP"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), self._finish)
        threading.Thread(target=self._end_with_parent, args=(spec.closing_s,), daemon=True).start()
        sys.setswitchinterval(0.001)  # how long a message can wait for its sending thread
        try:
            stage = spec.build(setup)
            if spec.niceness and hasattr(os, "nice"):
                os.nice(spec.niceness)
            try:
                self._loop(stage, spec, retained)
            finally:
                stage.close()
        except Exception as error:
            self._send(WINDOW, [Failed(str(error) or type(error).__name__)])
            raise
        finally:
            for link in self._links.values():
                link.close(wait_s=0.2)
            setup.close()

    def _loop(self, stage: Stage, spec: Process, retained: list[Message]) -> None:
        inbox, pulse_s = retained + self._gather(0.0), 0.0
        while not self._finishing:
            now_s = time.monotonic()
            self._publish(stage.step(now_s, inbox))
            if now_s > pulse_s:
                self._send(WINDOW, [])
                pulse_s = now_s + PULSE_S
            if (early_s := now_s + spec.gathers_s - time.monotonic()) > 0:
                time.sleep(early_s)
            inbox = self._gather(now_s + spec.period_s - time.monotonic())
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
            except queue.Empty, EOFError, OSError:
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
            message = signed(message, self._id)
            peers = set(receivers(message, self._id, self._links))
            for peer in peers | {WINDOW} if message.RETAINED else peers:  # the router is in the window's process
                batches[peer].append(message)
        for peer, batch in batches.items():
            self._send(peer, batch)

    def _send(self, peer: WorkerId, batch: list) -> None:
        if link := self._links.get(peer):
            link.send(batch)

    def _finish(self, *_: object) -> None:
        self._finishing = True

    def _end_with_parent(self, closing_s: float) -> None:
        if parent := parent_process():
            parent.join()
            self._finishing = True
            time.sleep(closing_s)
            os._exit(1)


def _leave_terminal() -> None:
    """Ctrl-Z, Ctrl-\\ and a closing console strike every process that belongs to the terminal."""
    if sys.platform == "win32":
        ctypes.windll.kernel32.FreeConsole()
    else:
        os.setsid()


def run_worker(
    worker: WorkerId,
    setup: WorkerSetup,
    retained: list[Message],
    orders: Queue[Order],
    connections: dict[WorkerId, Connection],
) -> None:
    Worker(worker, orders, connections).run(setup, retained)
