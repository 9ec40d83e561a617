"""A VISCA camera with two command sockets."""

from workers.control.drivers import visca_codec as codec
from workers.control.drivers.visca import ViscaOptions
from workers.simulation.emulators.base import Device, EmulatedMotors, Habit

_ACROSS = {1: -1, 2: 1, 3: 0}
_UPWARD = {1: 1, 2: -1, 3: 0}
_ZOOMING = {0: 0, 2: 1, 3: -1}


class ViscaCamera(Device):
    """It obeys speed and focus commands and answers position inquiries. All else is bad syntax."""

    def __init__(self, motors: EmulatedMotors, options: ViscaOptions) -> None:
        self.focus_locked = False
        # These four make it a slower or lesser camera.
        self.busy_s = 0.0  # how long a command holds its socket
        self.acknowledges = self.completes = self.knows_inquiries = True
        self._motors, self._options = motors, options
        self._splitter = codec.ViscaSplitter()
        self._finishes_s: dict[int, float] = {}

    def receive(self, data: bytes, now_s: float) -> list[bytes]:
        replies = []
        for message in self._splitter.feed(data):
            if message[0] == 0x80 | self._options.address:
                replies += [codec.reply(self._options.address, body) for body in self._answer(message[1:-1], now_s)]
                replies += self._completions(now_s)
            elif message[0] == 0x80 | codec.BROADCAST:
                replies.append(codec.message(codec.BROADCAST, b"\x30\x02") if message[1] == 0x30 else message)
        return replies

    def speak(self, now_s: float) -> list[bytes]:
        return self._completions(now_s)

    def _completions(self, now_s: float) -> list[bytes]:
        finished = [socket for socket, finish_s in self._finishes_s.items() if finish_s <= now_s]
        for socket in finished:
            del self._finishes_s[socket]
        return [codec.reply(self._options.address, bytes([codec.DONE | each])) for each in finished if self.completes]

    def _answer(self, body: bytes, now_s: float) -> list[bytes]:
        if body == codec.CLEAR:
            self._finishes_s.clear()
            return [bytes([codec.DONE])]
        if body in (codec.ASK_TURN, codec.ASK_ZOOM) and self.knows_inquiries:
            return [bytes([codec.DONE]) + self._position(body, now_s)]
        if len(body) == 1 and body[0] & 0xF0 == codec.CANCEL:
            socket = body[0] & 0xF
            was_busy = self._finishes_s.pop(socket, None) is not None
            return [bytes([codec.ERROR | socket, codec.CANCELLED if was_busy else codec.NOTHING_TO_CANCEL])]
        return self._command(body, now_s)

    def _command(self, body: bytes, now_s: float) -> list[bytes]:
        steps = self._steps(body)
        if steps is None:
            return [bytes([codec.ERROR, codec.BAD_SYNTAX])]
        socket = next((each for each in (1, 2) if each not in self._finishes_s), None)
        if socket is None:
            return [bytes([codec.ERROR, codec.BUFFER_FULL])]
        if not steps:
            self.focus_locked = body == codec.focus(True)
        elif not self._motors.move(now_s, **steps):
            return []
        self._finishes_s[socket] = now_s + self.busy_s
        return [bytes([codec.ACK | socket])] if self.acknowledges else []

    def _steps(self, body: bytes) -> dict[str, int] | None:
        match body[:3], list(body[3:]):
            case codec.DRIVE, [pan, tilt, across, upward] if across in _ACROSS and upward in _UPWARD:
                if pan <= self._options.pan_steps and tilt <= self._options.tilt_steps:
                    return {"pan": pan * _ACROSS[across], "tilt": tilt * _UPWARD[upward]}
            case codec.ZOOM, [code] if code >> 4 in _ZOOMING and code & 0xF < 8:
                return {"zoom": _ZOOMING[code >> 4] * ((code & 0xF) + 1)}
            case codec.FOCUS_MODE, [2 | 3]:
                return {}
        return None

    def _position(self, question: bytes, now_s: float) -> bytes:
        (*angles_deg, zoom), options = self._motors.position(now_s), self._options
        if question == codec.ASK_ZOOM:
            return codec.to_nibbles(round(zoom * options.zoom_end))
        pan, tilt = (round(angle * options.counts_per_degree) for angle in angles_deg)
        long = self._motors.has(Habit.LONG_POSITIONS)
        pan_nibbles, tilt_nibbles = (5 if long or deg * options.counts_per_degree > 0x7FFF else 4 for deg in (180, 90))
        pan = -pan if options.pan_counts_left else pan
        return codec.to_nibbles(pan, pan_nibbles) + codec.to_nibbles(tilt, tilt_nibbles)


class SonyCamera(ViscaCamera):
    """The same camera behind Sony's header. It refuses a sequence number that goes backwards."""

    def __init__(self, motors: EmulatedMotors, options: ViscaOptions) -> None:
        super().__init__(motors, options)
        self._sequence = 0

    def receive(self, data: bytes, now_s: float) -> list[bytes]:
        kind, sequence, payload = codec.sony_unwrap(data) or (0, 0, b"")
        if kind == codec.SONY_CONTROL and payload == codec.SONY_RESET:
            self._sequence = 0
            return [codec.sony_wrap(codec.SONY_CONTROL_REPLY, sequence, codec.SONY_RESET)]
        if kind not in (codec.SONY_COMMAND, codec.SONY_INQUIRY):
            return []
        if sequence < self._sequence:
            return [codec.sony_wrap(codec.SONY_CONTROL_REPLY, sequence, codec.SONY_BAD_SEQUENCE)]
        self._sequence = sequence
        return self._wrapped(super().receive(payload, now_s))

    def speak(self, now_s: float) -> list[bytes]:
        return self._wrapped(super().speak(now_s))

    def _wrapped(self, replies: list[bytes]) -> list[bytes]:
        return [codec.sony_wrap(codec.SONY_REPLY, self._sequence, reply) for reply in replies]
