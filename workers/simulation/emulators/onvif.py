"""An ONVIF camera: clock, services, one profile, its stream, continuous moves and status."""

import math
import random
import re
import threading
import time
from collections import deque
from datetime import UTC, datetime
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

from workers.control.drivers.onvif.protocol import PAN_DEG, TILT_DEG, TURN_STEPS, ZOOM_STEPS
from workers.control.drivers.onvif.soap import CONTENT_TYPE, MOST_BYTES, NAMESPACES, envelope, parse, tag
from workers.model.geometry import clamp
from workers.simulation.emulators.base import EmulatedMotors, Faults, Habit, garbled
from workers.simulation.emulators.onvif_login import OnvifLogin
from workers.simulation.emulators.web import HttpServer, Request

_PROFILE = "main"
_DEFAULT_TIMEOUT_S = 10.0
_ZONE_S = 10 * 3600
_SERVICES = {"tds": "device_service", "trt": "media", "tptz": "ptz"}


class _SoapFault(Exception):
    """Its text is the ONVIF subcode."""


class _Unanswered(Exception):
    """The request gets no answer, and its connection is closed."""


class OnvifEmulator:
    """Requests are answered on the server's threads, at the time of the last poll."""

    def __init__(self, motors: EmulatedMotors, faults: Faults, host: str, port: int, query: str, stream: str) -> None:
        self.faults = faults
        self.received: deque[bytes] = deque(maxlen=1000)
        # These three make it another camera.
        self.login: OnvifLogin | None = None
        self.skew_s = 0.0
        self.least_timeout_s = 0.0
        self._motors, self._stream = motors, stream
        self._chance = random.Random(faults.seed)
        self._now_s, self._stops_s = 0.0, math.inf
        self._lock = threading.Lock()
        self._server = HttpServer(host, port, self._serve)
        self.address = f"onvif://{self._server.place}{query}"

    def poll(self, now_s: float) -> None:
        with self._lock:
            self._now_s = now_s
            if now_s >= self._stops_s and not self._motors.has(Habit.IGNORES_TIMEOUT):
                self._stops_s = math.inf
                self._motors.move(now_s, pan=0, tilt=0, zoom=0)

    def close(self) -> None:
        self._server.close()

    def _serve(self, http: Request) -> None:
        length = http.headers.get("Content-Length", "")
        document = http.rfile.read(min(int(length), MOST_BYTES) if length.isdecimal() else 0)
        try:
            self._cross_line()
            self.received.append(document)
            status, body = self._respond(parse(document), http.headers.get("Authorization", ""))
            self._cross_line(self.faults.mute)
        except _Unanswered:
            http.close_connection = True
            return
        reply = envelope(body)
        reply = garbled(reply, self._chance) if self._chance.random() < self.faults.garble else reply
        http.send_response(status)
        if status == 401 and self.login:
            http.send_header("WWW-Authenticate", self.login.challenge)
        http.send_header("Content-Type", CONTENT_TYPE)
        http.send_header("Content-Length", str(len(reply)))
        http.end_headers()
        http.wfile.write(reply)

    def _cross_line(self, barred: bool = False) -> None:
        if barred or self.faults.cut or self._chance.random() < self.faults.loss:
            raise _Unanswered
        time.sleep(self.faults.delay_s)

    def _respond(self, request: Element | None, authorization: str) -> tuple[int, str]:
        if request is None or (call := request.find("Body/*")) is None:
            return 400, _fault("WellFormed")
        login = None if call.tag == "GetSystemDateAndTime" else self.login
        if login and not login.accepts(request, authorization, self.skew_s):
            return 401 if login.kind == "digest" else 400, _fault("NotAuthorized")
        try:
            with self._lock:
                prefix, content = self._answer(call)
        except _SoapFault as fault:
            return 400, _fault(str(fault))
        except ValueError:
            return 400, _fault("InvalidArgVal")
        return 200, tag(f"{prefix}:{call.tag}Response", content)

    def _answer(self, call: Element) -> tuple[str, str]:
        if call.findtext("ProfileToken", _PROFILE) != _PROFILE:
            raise _SoapFault("NoProfile")
        match call.tag:
            case "GetSystemDateAndTime":
                return "tds", _clock(time.time() + self.skew_s + _ZONE_S * self._motors.has(Habit.LOCAL_TIME))
            case "GetCapabilities":
                media, ptz = (tag("tt:XAddr", self._url(prefix)) for prefix in ("trt", "tptz"))
                return "tds", tag("tds:Capabilities", tag("tt:Media", media), tag("tt:PTZ", ptz))
            case "GetServices":
                return "tds", "".join(self._service(prefix) for prefix in _SERVICES)
            case "GetProfiles":
                name = tag("tt:Name", _PROFILE)
                ptz = f'<tt:PTZConfiguration token="ptz">{name}{tag("tt:UseCount", "1")}{tag("tt:NodeToken", "head")}'
                return "trt", f'<trt:Profiles token="{_PROFILE}">{name}{ptz}</tt:PTZConfiguration></trt:Profiles>'
            case "GetStreamUri" if self._stream:
                return "trt", tag("trt:MediaUri", tag("tt:Uri", escape(self._stream)))
            case "GetStatus":
                return "tptz", self._status()
            case "ContinuousMove" | "Stop":
                self._move(call)
                return "tptz", ""
        raise _SoapFault("ActionNotSupported")

    def _url(self, prefix: str) -> str:
        return f"http://{self._server.place}/onvif/{_SERVICES[prefix]}"

    def _service(self, prefix: str) -> str:
        version = tag("tds:Version", tag("tt:Major", "2"), tag("tt:Minor", "0"))
        return tag(
            "tds:Service", tag("tds:Namespace", NAMESPACES[prefix]), tag("tds:XAddr", self._url(prefix)), version
        )

    def _status(self) -> str:
        pan_deg, tilt_deg, zoom = self._motors.position(self._now_s)
        position = f'<tt:PanTilt x="{pan_deg / PAN_DEG:.5f}" y="{tilt_deg / TILT_DEG:.5f}"/><tt:Zoom x="{zoom:.4f}"/>'
        stamp = datetime.fromtimestamp(time.time() + self.skew_s, UTC).isoformat()
        return tag("tptz:PTZStatus", tag("tt:Position", position), tag("tt:UtcTime", stamp))

    def _move(self, call: Element) -> None:
        steps: dict[str, int] = {}
        if call.tag == "Stop":
            for name, axes in (("PanTilt", ("pan", "tilt")), ("Zoom", ("zoom",))):
                steps |= dict.fromkeys(axes if call.findtext(name, "true") in ("true", "1") else (), 0)
        else:
            given = re.fullmatch(r"PT([\d.]+)S", call.findtext("Timeout", ""))
            if (timeout_s := float(given[1]) if given else _DEFAULT_TIMEOUT_S) < self.least_timeout_s:
                raise _SoapFault("TimeoutNotSupported")
            self._stops_s = self._now_s + timeout_s
            for turn in call.iterfind("Velocity/PanTilt"):
                steps |= {"pan": _step(turn, "x", TURN_STEPS), "tilt": _step(turn, "y", TURN_STEPS)}
            for zoom in call.iterfind("Velocity/Zoom"):
                steps["zoom"] = _step(zoom, "x", ZOOM_STEPS)
        together = call.tag != "Stop" and "pan" in steps and self._motors.has(Habit.ZOOMS_APART)
        if "zoom" in steps and (together or self._motors.has(Habit.REFUSES_ZOOM)):
            raise _SoapFault("SpaceNotSupported")
        if not self._motors.move(self._now_s, **steps):
            raise _Unanswered


def _step(vector: Element, name: str, steps: int) -> int:
    return round(steps * clamp(float(vector.get(name, "")), -1, 1))


def _fault(subcode: str) -> str:
    code = tag("s:Code", tag("s:Value", "s:Sender"), tag("s:Subcode", tag("s:Value", f"tt:{subcode}")))
    return tag("s:Fault", code, tag("s:Reason", '<s:Text xml:lang="en">The request was refused</s:Text>'))


def _clock(utc_s: float) -> str:
    now = datetime.fromtimestamp(utc_s, UTC)
    hours, days = (
        "".join(tag(f"tt:{name}", str(getattr(now, name.lower()))) for name in names)
        for names in (("Hour", "Minute", "Second"), ("Year", "Month", "Day"))
    )
    kind = tag("tt:DateTimeType", "Manual") + tag("tt:DaylightSavings", "false")
    return tag("tds:SystemDateAndTime", kind, tag("tt:UTCDateTime", tag("tt:Time", hours), tag("tt:Date", days)))
