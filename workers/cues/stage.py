"""Listens on every cue's link, each in a thread of its own so that a dead receiver delays no other."""

import threading
import time
from collections import deque
from collections.abc import Sequence

from workers.control.drivers.connection import LinkFault
from workers.cues.claims import Arrival
from workers.cues.links import CueLink
from workers.model.messages.health import Notice, Tone
from workers.model.messages.situation import Cue, CuesHeard
from workers.model.stage import Message

RETRY_S = 2.0
MOST_WAITING = 512
PASSING_S = 3.0  # a fault that is over this soon is not announced


class CueListener:
    def __init__(self, link: CueLink) -> None:
        self.shown, self.fault = link.address.shown, ""
        self._link = link
        self._waiting: deque[Cue] = deque(maxlen=MOST_WAITING)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._listen, name="cues", daemon=True)
        self._thread.start()

    def take(self) -> tuple[Cue, ...]:
        """The newest from each sender."""
        cues = [self._waiting.popleft() for _ in range(len(self._waiting))]
        return tuple({cue.key: cue for cue in cues}.values())

    def close(self) -> None:
        self._closing.set()
        self._thread.join(0.1)

    def _listen(self) -> None:
        reader = self._link.make_reader()
        while not self._closing.is_set():
            try:
                with self._link.opened() as read:
                    while not self._closing.is_set():
                        for data in read():
                            self._waiting.extend(reader.feed(data, Arrival(time.monotonic(), time.time())))
                        self.fault = ""
                        self._closing.wait(self._link.period_s)
            except (OSError, UnicodeError, LinkFault) as fault:
                self.fault = f"{getattr(fault, 'strerror', None) or fault}".rstrip(".") + "."
                self._closing.wait(RETRY_S)


class CueStage:
    def __init__(self, addresses: Sequence[str]) -> None:
        self._listeners = [CueListener(CueLink.parse(address)) for address in addresses]
        self._failed_s: dict[int, float] = {}
        self._announced: set[int] = set()

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        outbox: list[Message] = []
        for index, listener in enumerate(self._listeners):
            if cues := listener.take():
                outbox.append(CuesHeard(index, cues))
            outbox += self._news(index, listener, now_s)
        return outbox

    def close(self) -> None:
        for listener in self._listeners:
            listener.close()

    def _news(self, index: int, listener: CueListener, now_s: float) -> list[Message]:
        if fault := listener.fault:
            if now_s - self._failed_s.setdefault(index, now_s) > PASSING_S and index not in self._announced:
                self._announced.add(index)
                return [Notice(now_s, Tone.FAULT, f"No cues from {listener.shown}. {fault}")]
            return []
        self._failed_s.pop(index, None)
        if index not in self._announced:
            return []
        self._announced.remove(index)
        return [Notice(now_s, Tone.INFO, f"The link for cues from {listener.shown} is back.")]
