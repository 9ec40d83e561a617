"""MAVLink's gimbal protocol v2 and camera protocol."""

import math
from typing import Annotated

import msgspec
from msgspec import Meta
from pymavlink.dialects.v20 import common as mav

from workers.control.drivers.connection import Baud, Connection, Heard, Options
from workers.control.drivers.links import Link, ListeningUdpLink, Peer, open_link, transport_of
from workers.control.drivers.mavlink import wire
from workers.control.drivers.mavlink.claim import Claim
from workers.control.drivers.mavlink.telemetry import Telemetry
from workers.control.drivers.mavlink.wire import MavlinkWire, Message, Node, sender_of
from workers.control.drivers.schedule import TURN, Order
from workers.model.address import Address
from workers.model.driver import Capabilities

STEP_DPS = 0.05
_STEPS = 1200
_LAST_BUILT_IN_GIMBAL = 6  # a higher device id is a component of its own
_MOST_NODES = 16
_UNCHANGED = -1
_ZOOM_PERIOD_S = 0.1
_RETRY_S, _SLOW_RETRY_S, _QUICK_TRIES = 0.5, 3.0, 4
_STREAM_PERIODS_S = {
    mav.MAVLINK_MSG_ID_GIMBAL_DEVICE_ATTITUDE_STATUS: 0.04,
    mav.MAVLINK_MSG_ID_ATTITUDE: 0.04,
    mav.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: 0.5,
}
_STREAM_LOST_S = 2.0

Id = Annotated[int, Meta(ge=0, le=255)]


class MavlinkOptions(Options, frozen=True):
    baud: Baud = 57600
    # 255 is the pilot's station, whose heartbeat the vehicle's failsafe listens for.
    system: Annotated[int, Meta(ge=1, le=254)] = 245
    component: Annotated[int, Meta(ge=1, le=255)] = 191
    vehicle: Id = 0
    gimbal: Id = 0
    takeover: bool = False


class _Found(msgspec.Struct):
    """What discovery has found. It is also the handover."""

    manager: Node | None = None
    device: int = 0
    camera: Node | None = None
    peers: list[Peer] = []
    px4: bool | None = None  # None until the manager's heartbeat has come
    own_device: bool = False  # the gimbal has a heartbeat of its own

    @property
    def on_px4_servos(self) -> bool:
        return bool(self.px4) and not self.own_device

    @property
    def may_level(self) -> bool:
        """To level servos that are given only rates, PX4 takes the vehicle's lean off them again at every cycle."""
        return self.own_device or self.px4 is False


class Mavlink(Connection[MavlinkOptions]):
    OPTIONS = MavlinkOptions
    SILENCE_S = 2.5  # heartbeats come once a second

    def __init__(self, address: Address, options: MavlinkOptions, handover: str) -> None:
        super().__init__(address, options, handover)
        self._found = msgspec.json.decode(handover or "{}", type=_Found)
        self._wire = MavlinkWire(self._open(address), (options.system, options.component))
        self._inherited = self._found.manager is not None  # in control already, and so able to stop at once
        self._claim: Claim | None = None
        self._nodes: dict[Node, int] = {}  # the kind of each
        self._px4_nodes: set[Node] = set()
        self._telemetry = Telemetry()
        self._seen_s: dict[int, float] = {}
        self._asked: dict[tuple[Node, int], tuple[float, int]] = {}  # when last, and how often with no answer
        self._beat_s = -math.inf

    @staticmethod
    def capabilities(options: MavlinkOptions) -> Capabilities:
        return Capabilities(_STEPS, _STEPS, 1, options.interval_ms / 1000, feedback=True)

    def ready(self, now_s: float) -> bool:
        return True

    def send(self, order: Order, now_s: float) -> float:
        found, drive = self._found, order.drive
        if found.manager and order.channel == TURN:
            rates_dps = drive.pan * STEP_DPS, drive.tilt * STEP_DPS
            self._wire.write(wire.rates(found.manager, found.device, *rates_dps, found.may_level))
        elif camera := found.camera or found.manager:
            self._wire.write(wire.command(camera, mav.MAV_CMD_SET_CAMERA_ZOOM, (mav.ZOOM_TYPE_CONTINUOUS, drive.zoom)))
        return now_s

    def receive(self, now_s: float, looked_s: float) -> list[Heard]:
        if self._inherited and self._claim is None:
            self._claim = Claim(self._wire.node, takeover=False, now_s=now_s, held=True)
        heard: list[Heard] = []
        for message in self._wire.read():
            if self._discover(message, now_s) and self._is_ours(message):
                self.heard_s, self.talkative = now_s, True
                self._seen_s[message.get_msgId()] = now_s
                self._take(message, now_s)
                heard += self._telemetry.take(message, now_s, self._found.on_px4_servos)
        self.obstacle = self._claim.obstacle if self._claim else self._why_not_found()
        replaced = self._nodes and not self.talkative  # only other vehicles speak: discover afresh next time
        self.handover = "" if self.obstacle or replaced else msgspec.json.encode(self._found).decode()
        return heard

    def tend(self, now_s: float) -> None:
        if now_s - self._beat_s >= 1.0:
            self._beat_s = now_s
            self._wire.write(wire.heartbeat())
        if self._claim is None or (manager := self._found.manager) is None:
            for node in self._nodes:
                self._request(node, mav.MAVLINK_MSG_ID_GIMBAL_MANAGER_INFORMATION, now_s)
            return
        self._request(manager, mav.MAVLINK_MSG_ID_GIMBAL_MANAGER_STATUS, now_s)
        if (confirmation := self._claim.due(now_s)) is not None:
            holders = *self._wire.node, _UNCHANGED, _UNCHANGED
            self._wire.write(wire.configure(manager, self._found.device, holders, confirmation))
        self._keep_streams(manager, now_s)
        camera = self._found.camera or manager
        self._request(camera, mav.MAVLINK_MSG_ID_VIDEO_STREAM_INFORMATION, now_s)
        self._request(camera, mav.MAVLINK_MSG_ID_CAMERA_SETTINGS, now_s, _ZOOM_PERIOD_S)

    def release(self) -> None:
        if self._found.manager and not self.obstacle:
            self._wire.write(wire.release(self._found.manager, self._found.device))

    def close(self) -> None:
        self._wire.close()

    def _open(self, address: Address) -> Link:
        if transport_of(address) == "udpin":
            return ListeningUdpLink(address.host, address.port, self._found.peers)
        return open_link(address, self.options.baud)

    def _why_not_found(self) -> str:
        if self._nodes:
            return "MAVLink is arriving, but no gimbal manager answers. Check the autopilot's gimbal settings."
        return "No MAVLink heartbeat has arrived."

    def _discover(self, message: Message, now_s: float) -> bool:
        """Whether the message is from the system that has the gimbal."""
        node, found = sender_of(message), self._found
        if node == self._wire.node or self.options.vehicle not in (0, node[0]):
            return False
        match message.get_type():
            case "HEARTBEAT" if message.type != mav.MAV_TYPE_GCS and len(self._nodes) < _MOST_NODES:
                self._nodes[node] = message.type
                if message.autopilot == mav.MAV_AUTOPILOT_PX4:
                    self._px4_nodes.add(node)
            case "GIMBAL_MANAGER_INFORMATION" | "GIMBAL_MANAGER_STATUS" if found.manager is None:
                if self.options.gimbal in (0, message.gimbal_device_id):
                    found.manager, found.device = node, message.gimbal_device_id
                    self._claim = Claim(self._wire.node, self.options.takeover, now_s)
        if found.manager is None:
            return False
        if found.manager in self._nodes:
            found.px4 = found.manager in self._px4_nodes
        found.own_device |= self._nodes.get((found.manager[0], found.device)) == mav.MAV_TYPE_GIMBAL
        cameras = (each for each, kind in self._nodes.items() if kind == mav.MAV_TYPE_CAMERA)
        found.camera = found.camera or next((each for each in cameras if each[0] == found.manager[0]), None)
        return node[0] == found.manager[0]

    def _is_ours(self, message: Message) -> bool:
        """One vehicle may carry several gimbals and cameras."""
        node, found = sender_of(message), self._found
        if getattr(message, "gimbal_device_id", 0) not in (0, found.device) and found.device:
            return False
        match message.get_type():
            case "GIMBAL_DEVICE_ATTITUDE_STATUS":
                return found.device <= _LAST_BUILT_IN_GIMBAL or node == found.manager or node[1] == found.device
            case "CAMERA_SETTINGS" | "VIDEO_STREAM_INFORMATION":
                return node == (found.camera or found.manager)
            case "GIMBAL_MANAGER_STATUS":
                return node == found.manager
            case "COMMAND_ACK":
                return node in (found.manager, found.camera) and message.target_system in (0, self.options.system)
            case "ATTITUDE":  # some gimbals report their own under this name
                return self._nodes.get(node) not in (mav.MAV_TYPE_GIMBAL, mav.MAV_TYPE_CAMERA)
        return True

    def _take(self, message: Message, now_s: float) -> None:
        match message.get_type():
            case "GIMBAL_MANAGER_STATUS" if self._claim:
                self._claim.hear_holder((message.primary_control_sysid, message.primary_control_compid), now_s)
            case "COMMAND_ACK" if self._claim and message.command == mav.MAV_CMD_DO_GIMBAL_MANAGER_CONFIGURE:
                self._claim.hear_result(message.result, now_s)
            case "VIDEO_STREAM_INFORMATION" if not self.stream:
                self.stream = _stream_address(message.type, message.uri)

    def _request(self, node: Node, number: int, now_s: float, period_s: float = math.inf) -> None:
        """Ask for a message until it comes, and again after each period."""
        if (confirmation := self._turn_to_ask(node, number, now_s, period_s)) is not None:
            self._wire.write(wire.command(node, mav.MAV_CMD_REQUEST_MESSAGE, (number,), confirmation))

    def _keep_streams(self, manager: Node, now_s: float) -> None:
        for number, period_s in _STREAM_PERIODS_S.items():
            nodes = [manager]
            if (
                number == mav.MAVLINK_MSG_ID_GIMBAL_DEVICE_ATTITUDE_STATUS
                and self._found.device > _LAST_BUILT_IN_GIMBAL
            ):
                nodes.append((manager[0], self._found.device))
            lost = now_s - self._seen_s.get(number, -math.inf) > _STREAM_LOST_S
            for node in nodes:
                if (confirmation := self._turn_to_ask(node, number, now_s, 0 if lost else math.inf)) is not None:
                    parameters = number, period_s * 1e6
                    self._wire.write(wire.command(node, mav.MAV_CMD_SET_MESSAGE_INTERVAL, parameters, confirmation))

    def _turn_to_ask(self, node: Node, number: int, now_s: float, period_s: float) -> int | None:
        """The confirmation number with which to ask now, if it is time to."""
        asked_s, tries = self._asked.get((node, number), (-math.inf, 0))
        if tries and self._seen_s.get(number, -math.inf) > asked_s:
            tries = 0
        wait_s = period_s if not tries else _RETRY_S if tries < _QUICK_TRIES else _SLOW_RETRY_S
        if now_s - asked_s < wait_s:
            return None
        self._asked[node, number] = now_s, tries + 1
        return min(tries, 255)


def _stream_address(kind: int, uri: str) -> str:
    """For video that is sent to a port, the camera gives only the port's number."""
    scheme = "rtp" if kind == mav.VIDEO_STREAM_TYPE_RTPUDP else "udp"
    return f"{scheme}://0.0.0.0:{uri}" if uri.isdigit() else uri
