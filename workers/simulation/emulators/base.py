"""Joins an emulated device to its port, through a line that can be made as bad as a real one."""

import random
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Protocol

from msgspec.structs import replace

from workers.simulation.emulators.ports import Packet, Port
from workers.simulation.head import Head

_PEERS = 4


class Habit(StrEnum):
    """What some makes do wrong in their protocol. Those of the motors and the readings are a head's `Quirks`."""

    LOCAL_TIME = auto()  # ONVIF: gives its local time as UTC, and checks logins against the true one
    REFUSES_ZOOM = auto()  # ONVIF: refuses any call that names zoom
    ZOOMS_APART = auto()  # ONVIF: refuses pan and zoom in one move
    IGNORES_TIMEOUT = auto()  # ONVIF
    LONG_POSITIONS = auto()  # VISCA: five nibbles for both pan and tilt
    PX4_SERVOS = auto()  # MAVLink: asked to hold the horizon by rates, it lets its vehicle's lean add up


@dataclass(slots=True)
class Faults:
    """Shares are of all packets, each way. Any field may be changed while the emulator runs."""

    loss: float = 0.0
    repeat: float = 0.0
    garble: float = 0.0
    delay_s: float = 0.0  # each way
    cut: bool = False  # nothing passes
    mute: bool = False  # commands are obeyed, and nothing is answered
    stops_to_drop: int = 0  # this many of the next commands that halt an axis are lost
    seed: int = 0
    habits: frozenset[Habit] = frozenset()

    def drop_stop(self) -> bool:
        dropped = self.stops_to_drop > 0
        self.stops_to_drop -= dropped
        return dropped


class Emulator(Protocol):
    address: str  # for --ptz
    faults: Faults
    received: deque[bytes]  # the newest packets, for whoever is checking a client

    def poll(self, now_s: float) -> None:
        """Never blocks. The time is the head's."""

    def close(self) -> None: ...


class EmulatedMotors:
    """The head, for protocols that command some axes and leave the others as they are."""

    def __init__(self, head: Head, faults: Faults) -> None:
        self.head = head
        self._faults = faults

    def has(self, habit: Habit) -> bool:
        return habit in self._faults.habits

    def move(self, now_s: float, **steps: int) -> bool:
        """False if the command is to be taken as lost."""
        before = self.head.drive
        if any(getattr(before, axis) and not step for axis, step in steps.items()) and self._faults.drop_stop():
            return False
        self.head.command(replace(before, **steps), now_s)
        return True

    def position(self, now_s: float) -> tuple[float, float, float]:
        """Pan, tilt and zoom, as the head reports them."""
        reading = self.head.reading(now_s)
        return reading.pan_deg or 0.0, reading.tilt_deg or 0.0, reading.zoom or 0.0


class Device(ABC):
    """One protocol's camera. It knows no socket."""

    stream = ""

    def offer(self, stream: str) -> None:
        """The address of its video, where the protocol can tell it."""
        self.stream = stream

    @abstractmethod
    def receive(self, data: bytes, now_s: float) -> list[bytes]:
        """Returns the replies."""

    def speak(self, now_s: float) -> list[bytes]:
        """What it says unasked."""
        return []


def garbled(data: bytes, chance: random.Random) -> bytes:
    """With one byte lost, changed or turned into two."""
    at = chance.randrange(len(data))
    return data[:at] + chance.randbytes(chance.randrange(3)) + data[at + 1 :]


class _Line:
    def __init__(self, faults: Faults, chance: random.Random) -> None:
        self._faults, self._chance = faults, chance
        self._underway: deque[tuple[float, Packet]] = deque()

    def carry(self, packets: list[Packet], now_s: float) -> list[Packet]:
        faults, chance = self._faults, self._chance
        for data, peer in packets:
            if faults.cut or not data or chance.random() < faults.loss:
                continue
            if chance.random() < faults.garble:
                data = garbled(data, chance)
            copies = 2 if chance.random() < faults.repeat else 1
            self._underway += [(now_s + faults.delay_s, (data, peer))] * copies
        arrived = []
        while self._underway and self._underway[0][0] <= now_s:
            arrived.append(self._underway.popleft()[1])
        return arrived


class WireEmulator:
    def __init__(self, address: str, port: Port, device: Device, faults: Faults, calls: bool = False) -> None:
        """One that `calls` speaks before it has been spoken to."""
        self.address, self.device, self.faults = address, device, faults
        self.received: deque[bytes] = deque(maxlen=1000)
        self._port = port
        chance = random.Random(faults.seed)
        self._inward, self._outward = _Line(faults, chance), _Line(faults, chance)
        self._calls = calls
        self._peers: list[Hashable] = []

    def poll(self, now_s: float) -> None:
        outbox: list[Packet] = []
        for data, peer in self._inward.carry(self._port.read(), now_s):
            self.received.append(data)
            self._peers = [*(known for known in self._peers if known != peer), peer][-_PEERS:]
            outbox += [(reply, peer) for reply in self.device.receive(data, now_s)]
        outbox += [
            (data, peer) for data in self.device.speak(now_s) for peer in ([None] if self._calls else self._peers)
        ]
        for data, peer in self._outward.carry([] if self.faults.mute else outbox, now_s):
            self._port.write(data, peer)

    def close(self) -> None:
        self._port.close()
