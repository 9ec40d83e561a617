"""ONVIF PTZ. Moves and status each have a thread and a connection, so that a slow answer never delays a move."""

import concurrent.futures
import contextlib
import math
import time
from concurrent.futures import Future, ThreadPoolExecutor
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

import msgspec

from workers.control.drivers.connection import Connection, Heard, LinkFault, Options
from workers.control.drivers.onvif.setup import OnvifSetup, discover
from workers.control.drivers.onvif.soap import Refusal, Soap, tag
from workers.control.drivers.schedule import EVERYTHING, Order
from workers.model.address import Address
from workers.model.driver import Capabilities, Drive, Reading
from workers.model.geometry import clamp

TURN_STEPS, ZOOM_STEPS = 100, 10
PAN_DEG, TILT_DEG = 180.0, 90.0  # taken for 1 in the generic position space; calibration finds the truth
_STATUS_S, _BARE_STATUS_S = 0.1, 1.0
_LAST_STOP_S = 1.0


class OnvifOptions(Options, frozen=True):
    profile: str = ""
    bounded: bool = False  # every move carries a timeout, but some cameras ignore it; the doctor finds out


class _Caller:
    """PTZ calls, made in order on a thread of their own."""

    def __init__(self, address: Address, setup: OnvifSetup) -> None:
        self._soap = Soap(address.user, address.password, setup.login)
        self._setup = setup
        self._thread = ThreadPoolExecutor(1, "onvif")
        self._bounds = True
        self._apart = not setup.zooms  # it takes no zoom in the same call as pan and tilt
        self.calls: list[Future[Reading | None]] = []  # those not yet collected

    def start_move(self, drive: Drive) -> None:
        self.calls.append(self._thread.submit(self._move, drive))

    def start_stop(self) -> None:
        self.calls.append(self._thread.submit(self.stop))

    def start_status(self, now_s: float) -> None:
        self.calls.append(self._thread.submit(self._status, now_s))

    def collect(self) -> list[Reading | None]:
        done = [call for call in self.calls if call.done()]
        self.calls = [call for call in self.calls if call not in done]
        return [call.result() for call in done]

    def stop(self) -> None:
        try:
            self._call("Stop", tag("tptz:PanTilt", "true"), tag("tptz:Zoom", str(self._setup.zooms).lower()))
        except Refusal:
            self._move(Drive())

    def close(self) -> None:
        self._thread.submit(self._soap.close)
        self._thread.shutdown(wait=False)

    def _call(self, name: str, *content: str) -> Element:
        profile = tag("tptz:ProfileToken", escape(self._setup.profile))
        return self._soap.call(self._setup.url, f"tptz:{name}", profile, *content)

    def _move(self, drive: Drive) -> None:
        """Every axis is named, since one that is left out keeps moving. Pan and tilt have the last word."""
        turn = f'<tt:PanTilt x="{drive.pan / TURN_STEPS:g}" y="{drive.tilt / TURN_STEPS:g}"/>'
        zoom = f'<tt:Zoom x="{drive.zoom / ZOOM_STEPS:g}"/>'
        if not self._apart:
            with contextlib.suppress(Refusal):
                return self._move_at(turn + zoom)
        if self._setup.zooms:
            with contextlib.suppress(Refusal):  # the picture will show that it has no zoom
                self._move_at(zoom)
        try:
            self._move_at(turn)
            self._apart = True
        except Refusal:
            if drive.moving:
                raise

    def _move_at(self, velocity: str) -> None:
        bound = tag("tptz:Timeout", "PT1S") if self._bounds else ""
        try:
            self._call("ContinuousMove", tag("tptz:Velocity", velocity), bound)
        except Refusal as refusal:
            if not (bound and "timeout" in str(refusal).lower()):
                raise
            self._bounds = False
            self._move_at(velocity)

    def _status(self, asked_s: float) -> Reading | None:
        started_s = time.monotonic()
        with contextlib.suppress(Refusal):
            return reading_of(self._call("GetStatus"), asked_s + (time.monotonic() - started_s) / 2)
        return None


def reading_of(status: Element, time_s: float) -> Reading | None:
    pan = tilt = position = None
    if (turn := status.find(".//Position/PanTilt")) is not None:
        in_degrees = "degree" in turn.get("space", "").lower()
        pan, tilt = _number(turn, "x", 1 if in_degrees else PAN_DEG), _number(turn, "y", 1 if in_degrees else TILT_DEG)
    # Zoom in any other space, such as millimetres, has no known ends.
    if (zoom := status.find(".//Position/Zoom")) is not None and "Generic" in zoom.get("space", "Generic"):
        position = None if (share := _number(zoom, "x", 1)) is None else clamp(share, 0.0, 1.0)
    return None if (pan, tilt, position) == (None, None, None) else Reading(time_s, pan, tilt, position)


def _number(element: Element, name: str, scale: float) -> float | None:
    with contextlib.suppress(ValueError):
        if math.isfinite(value := scale * float(element.get(name, ""))):
            return value
    return None


class Onvif(Connection[OnvifOptions]):
    OPTIONS = OnvifOptions
    CHANNELS = (EVERYTHING,)
    SILENCE_S = 4.0  # a call that fails says so sooner

    def __init__(self, address: Address, options: OnvifOptions, handover: str) -> None:
        super().__init__(address, options, handover)
        if handover:
            _stop_at_once(address, msgspec.json.decode(handover, type=OnvifSetup))
        with contextlib.closing(Soap(address.user, address.password)) as soap:
            setup, self.stream = discover(soap, address, options.profile)
        self.handover, self.talkative = msgspec.json.encode(setup).decode(), True
        self._mover, self._asker = _Caller(address, setup), _Caller(address, setup)
        self._ask_s = self._asked_s = -math.inf
        self._stopped = False

    @staticmethod
    def capabilities(options: OnvifOptions) -> Capabilities:
        interval_s = options.interval_ms / 1000
        return Capabilities(TURN_STEPS, TURN_STEPS, ZOOM_STEPS, interval_s, feedback=True, bounded=options.bounded)

    def ready(self, now_s: float) -> bool:
        return not self._mover.calls

    def send(self, order: Order, now_s: float) -> float:
        if order.stops and order.before.moving and self._mover.calls:
            self._asker.start_stop()  # the move ahead of it may hang
        # Some cameras obey only Stop and some only a speed of zero, so the repeats take turns.
        self._stopped = order.stops and not self._stopped
        if self._stopped:
            self._mover.start_stop()
        else:
            self._mover.start_move(order.drive)
        return now_s

    def tend(self, now_s: float) -> None:
        if not self._asker.calls and now_s + 1e-6 >= self._ask_s:
            self._asker.start_status(now_s)
            self._asked_s, self._ask_s = now_s, now_s + _BARE_STATUS_S

    def receive(self, now_s: float, looked_s: float) -> list[Heard]:
        results = self._mover.collect() + self._asker.collect()
        if results:
            self.heard_s = now_s
        if any(results):
            self._ask_s = self._asked_s + _STATUS_S
        return [msgspec.structs.replace(each, time_s=min(each.time_s, now_s)) for each in results if each]

    def release(self) -> None:
        concurrent.futures.wait(self._mover.calls, _LAST_STOP_S)

    def close(self) -> None:
        self._mover.close()
        self._asker.close()


def _stop_at_once(address: Address, setup: OnvifSetup) -> None:
    """Discovery takes four calls, which a camera in mid-slew cannot wait for."""
    with contextlib.closing(_Caller(address, setup)) as caller, contextlib.suppress(LinkFault):
        caller.stop()
