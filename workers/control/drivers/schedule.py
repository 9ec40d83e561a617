"""What to tell a camera, and when: wishes lapse, only changes are sent, and stops go first and are repeated."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from workers.model.driver import DRIVE_LIFE_S, Capabilities, Drive

Channel = tuple[str, ...]  # the axes that one command carries
TURN: Channel = ("pan", "tilt")
ZOOM: Channel = ("zoom",)
EVERYTHING: Channel = TURN + ZOOM

STILL = Drive()
REFRESH_S = 0.25
# The first two cover lost packets. The rest cover a break in the link that is too short to be noticed.
_STOP_GAPS_S = (0.04, 0.1, 0.35, 0.5, 1.0)
_PROMPT_STOPS = 3


@dataclass(frozen=True, slots=True)
class Order:
    """One command for the wire."""

    channel: Channel
    drive: Drive  # on all three axes, once it is obeyed
    before: Drive

    @property
    def stops(self) -> bool:
        return not any(_steps(self.drive, self.channel))


@dataclass(slots=True)
class _Lane:
    channel: Channel
    sent_s: float = -math.inf
    again_s: float = math.inf
    stops_sent: int = len(_STOP_GAPS_S) + 1  # since an axis last stopped
    owes_stop: bool = False


def _steps(drive: Drive, channel: Channel) -> list[int]:
    return [getattr(drive, axis) for axis in channel]


class Schedule:
    """It knows no protocol and no clock. Call `next_order` until it gives None, and send what it gives."""

    def __init__(self, capabilities: Capabilities, channels: Sequence[Channel] = (EVERYTHING,)) -> None:
        self.told = STILL
        self._capabilities = capabilities
        self._lanes = {channel: _Lane(channel) for channel in channels}
        self._wish = STILL
        self._wished_s = self._stopped_s = self._sent_s = -math.inf

    def wish(self, drive: Drive, now_s: float) -> None:
        most = self._capabilities.pan_steps, self._capabilities.tilt_steps, self._capabilities.zoom_steps
        steps = zip(_steps(drive, EVERYTHING), most, strict=True)
        self._wish = Drive(*(int(max(-top, min(step, top))) for step, top in steps))
        self._wished_s = now_s

    def stop(self, now_s: float) -> None:
        """Calls that follow each other closely count as one."""
        if self.told.moving or now_s - self._stopped_s > REFRESH_S:
            self.start_afresh()
        self._wish, self._stopped_s = STILL, now_s

    def start_afresh(self) -> None:
        """Forget the wish, and stop every axis before any other order, whatever the camera is thought to be doing."""
        self._wish = STILL
        for lane in self._lanes.values():
            lane.owes_stop = True

    def repeat(self, channel: Channel, due_s: float) -> None:
        """The camera may not have the last order on this channel."""
        lane = self._lanes[channel]
        lane.again_s = min(lane.again_s, due_s)

    def refused(self, order: Order, now_s: float) -> None:
        """The camera said that it dropped this order."""
        if _steps(self.told, order.channel) == _steps(order.drive, order.channel):
            self.told = self._with(order.channel, order.before)
        self.repeat(order.channel, now_s)

    def obeyed(self, order: Order) -> None:
        """The camera has acknowledged this stop, so it needs no repeats."""
        if not any(_steps(self.told, order.channel)):
            lane = self._lanes[order.channel]
            lane.again_s, lane.stops_sent = math.inf, len(_STOP_GAPS_S) + 1

    @property
    def settled(self) -> bool:
        """Whether the camera has been told to stop often enough to let go of it."""
        lanes = self._lanes.values()
        return not self.told.moving and all(not lane.owes_stop and lane.stops_sent >= _PROMPT_STOPS for lane in lanes)

    def next_order(self, now_s: float, ready: bool = True) -> Order | None:
        """While the camera is not `ready`, or the last order is too recent, only an outright stop is given."""
        if self._wish.moving and now_s - self._wished_s > DRIVE_LIFE_S:
            self.start_afresh()
        for lane in self._lanes.values():
            if lane.owes_stop:
                return self._give(lane, STILL, now_s)
        # The margin keeps rounding from costing a whole poll.
        if not ready or now_s - self._sent_s < self._capabilities.command_interval_s - 1e-6:
            return None
        due = [lane for lane in self._lanes.values() if self._changed(lane) or now_s >= lane.again_s]
        if not due:
            return None
        return self._give(min(due, key=lambda lane: (not self._halts(lane), lane.sent_s)), self._wish, now_s)

    def _changed(self, lane: _Lane) -> bool:
        return _steps(self._wish, lane.channel) != _steps(self.told, lane.channel)

    def _halts(self, lane: _Lane) -> bool:
        return any(getattr(self.told, axis) and not getattr(self._wish, axis) for axis in lane.channel)

    def _with(self, channel: Channel, source: Drive) -> Drive:
        return replace(self.told, **{axis: getattr(source, axis) for axis in channel})

    def _give(self, lane: _Lane, source: Drive, now_s: float) -> Order:
        order = Order(lane.channel, self._with(lane.channel, source), self.told)
        if lane.owes_stop or self._halts(lane):
            lane.stops_sent = 0
        elif self._changed(lane):
            lane.stops_sent = len(_STOP_GAPS_S)
        gap_s = _STOP_GAPS_S[lane.stops_sent] if lane.stops_sent < len(_STOP_GAPS_S) else math.inf
        lane.again_s = now_s + (gap_s if order.stops else min(gap_s, REFRESH_S))
        lane.stops_sent += 1
        lane.owes_stop = False
        self.told, lane.sent_s, self._sent_s = order.drive, now_s, now_s
        return order
