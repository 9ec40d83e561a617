"""A Pelco-D head that answers position inquiries and, like many, never times out."""

from workers.control.drivers import pelco
from workers.simulation.emulators.base import Device, EmulatedMotors


class PelcoHead(Device):
    def __init__(self, motors: EmulatedMotors, options: pelco.PelcoOptions) -> None:
        self._motors, self._options = motors, options
        self._splitter = pelco.PelcoSplitter(options.address)

    def receive(self, data: bytes, now_s: float) -> list[bytes]:
        replies = []
        for command, value in self._splitter.feed(data):
            if command in (pelco.ASK_PAN, pelco.ASK_TILT, pelco.ASK_ZOOM):
                replies.append(pelco.frame(self._options.address, command + pelco.ANSWER, self._count(command, now_s)))
            elif command % 2 == 0:  # an odd one is an opcode
                self._move(command, value, now_s)
        return replies

    def _move(self, bits: int, value: int, now_s: float) -> None:
        speeds = dict(zip(pelco.DIRECTIONS, (*value.to_bytes(2), 1), strict=True))
        steps = {
            axis: (bool(bits & positive) - bool(bits & negative)) * min(max(speeds[axis], 1), pelco.TOP_SPEED)
            for axis, (positive, negative) in pelco.DIRECTIONS.items()
        }
        self._motors.move(now_s, **steps)

    def _count(self, question: int, now_s: float) -> int:
        pan_deg, tilt_deg, zoom = self._motors.position(now_s)
        if question == pelco.ASK_ZOOM:
            return round(zoom * self._options.zoom_end)
        angle_deg = pan_deg if question == pelco.ASK_PAN else tilt_deg if self._options.tilt_counts_up else -tilt_deg
        return round(100 * angle_deg) % pelco.FULL_TURN
