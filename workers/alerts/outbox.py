"""The alerts that one receiver has yet to accept. They wait on the disk, and a thread of their own sends them."""

import math
import os
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from workers.alerts.alert import Alert, Receiver

MOST_WAITING, MOST_LISTED = 500, 5
FIRST_RETRY_S, RETRY_GROWTH, LONGEST_RETRY_S = 1.0, 1.5, 300.0
TRIES_WITH_PICTURE = 3  # after these, it may be the picture that is refused


def next_batch(waiting: Sequence[Alert], cooling: bool) -> list[Alert]:
    """What goes into the next message. Sightings go together, and news of a sighting never before it."""
    held: dict[object, Alert] = {}  # by track
    for alert in waiting:
        track = alert.details.get("track")
        if alert.kind == "sighting":
            held.setdefault(track, alert)
        elif (track is None or track not in held) and (cooling or not held):
            return [alert]
    return [] if cooling else list(held.values())


def merged(batch: Sequence[Alert]) -> Alert:
    if len(batch) == 1:
        return batch[0]
    texts = [alert.text for alert in batch[-MOST_LISTED:]]
    earlier = [f"{len(batch) - MOST_LISTED} earlier ones are in the log."] * (len(batch) > MOST_LISTED)
    return replace(batch[-1], title=f"{batch[-1].title} {len(batch)} times", text="\n\n".join(earlier + texts))


class Outbox:
    """With no `cooldown_s`, every alert is a message. If the disk takes nothing, they wait in memory alone."""

    def __init__(self, receiver: Receiver, folder: Path, cooldown_s: float = 0.0) -> None:
        self.receiver, self._folder, self._cooldown_s = receiver, folder, cooldown_s
        self._waiting = dict(sorted(self._load().items(), key=lambda item: item[1].utc_s))
        self._changed = threading.Condition()
        self._retry_s = self._cool_s = -math.inf
        self._failures = 0
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="outbox", daemon=True)
        self._thread.start()

    @property
    def failing(self) -> bool:
        return self._failures > 0 or not self.receiver.reachable

    def add(self, alert: Alert) -> None:
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with (self._folder / alert.id).open("wb") as file:
                file.write(msgspec.msgpack.encode(alert))
                file.flush()
                os.fsync(file.fileno())
        with self._changed:
            outdated = [each for each in self._waiting.values() if each.kind == alert.kind == "heartbeat"]
            self._forget([*outdated, *list(self._waiting.values())[: -MOST_WAITING + 1]])
            self._waiting[alert.id], self._retry_s = alert, -math.inf
            self._changed.notify()

    def close(self, wait_s: float = 0.0) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join(wait_s)
        self.receiver.close()

    def _load(self) -> dict[str, Alert]:
        found = {}
        for path in self._folder.glob("*"):
            with suppress(OSError):
                try:
                    alert = msgspec.msgpack.decode(path.read_bytes(), type=Alert)
                except msgspec.DecodeError, UnicodeError:  # the power went while it was written
                    path.unlink()
                else:
                    if alert.id == path.name:  # a copy under another name would never be struck off
                        found[alert.id] = alert
        return found

    def _forget(self, alerts: Sequence[Alert]) -> None:
        for alert in alerts:
            self._waiting.pop(alert.id, None)
            with suppress(OSError):
                (self._folder / alert.id).unlink()

    def _await_batch(self) -> list[Alert]:
        with self._changed:
            while not self._closed:
                now_s = time.monotonic()
                batch = next_batch(list(self._waiting.values()), now_s < self._cool_s)
                if batch and now_s >= self._retry_s and self.receiver.reachable:
                    return batch if self._cooldown_s else batch[:1]
                self._changed.wait(0.1 if self._waiting else None)
        return []

    def _run(self) -> None:
        while batch := self._await_batch():
            alert = merged(batch)
            sent = self.receiver.send(alert)
            if not sent and alert.picture and self._failures + 1 >= TRIES_WITH_PICTURE:
                sent = self.receiver.send(replace(alert, picture=b""))
            with self._changed:
                if sent:
                    self._forget(batch)
                    self._failures = 0
                    self._cool_s = time.monotonic() + self._cooldown_s if alert.kind == "sighting" else self._cool_s
                else:
                    wait_s = min(FIRST_RETRY_S * RETRY_GROWTH ** min(self._failures, 50), LONGEST_RETRY_S)
                    self._failures, self._retry_s = self._failures + 1, time.monotonic() + wait_s
