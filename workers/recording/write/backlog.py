"""Holds back the packets that are not being written, but may yet be wanted."""

from collections import deque

from workers.recording.format.packets import Packet

BACKLOG_BYTES = 256 << 20


class Backlog:
    """The most recent packets, from a keyframe on."""

    def __init__(self) -> None:
        self._groups: deque[list[Packet]] = deque()
        self._bytes = 0

    def hold(self, packet: Packet, keep_ms: int) -> None:
        if packet.coding:
            self._groups.append([])
        if self._groups:
            self._groups[-1].append(packet)
            self._bytes += len(packet.data)
        while self._bytes > BACKLOG_BYTES or (
            len(self._groups) > 1 and self._groups[1][0].t_ms <= packet.t_ms - keep_ms
        ):
            self._bytes -= sum(len(old.data) for old in self._groups.popleft())

    def release(self, packet: Packet, keep_ms: int) -> list[Packet]:
        """That packet, after those that led up to it."""
        if not self._groups:
            return [packet]
        self.hold(packet, keep_ms)
        packets = [held for group in self._groups for held in group]
        self._groups.clear()
        self._bytes = 0
        return packets
