"""States and events over MQTT, announced so that Home Assistant finds them."""

import re
import threading
from contextlib import suppress
from typing import Any, get_args

import msgspec
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from workers.alerts.alert import Alert, Kind
from workers.config.folders import file_key
from workers.model.address import Address
from workers.model.errors import BadInput
from workers.model.overlay import iso_text
from workers.model.secret import HIDDEN

PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEPALIVE_S, ANSWER_S = 20, 5.0


def topic_name(site: str) -> str:
    """Sites whose names differ only in what a topic cannot hold still get one each."""
    words = re.sub(r"[^a-z0-9]+", "_", site.lower()).strip("_")
    return words if re.fullmatch(r"[A-Za-z0-9 ]+", site) and words else f"{words}_{file_key(site)[:6]}".lstrip("_")


def discovery(site: str) -> dict[str, Any]:
    name, base = f"evader_{topic_name(site)}", f"evader/{topic_name(site)}"
    components: dict[str, dict[str, Any]] = {
        "drone": {"platform": "binary_sensor", "state_topic": f"{base}/drone", "device_class": "occupancy"},
        "fault": {"platform": "binary_sensor", "state_topic": f"{base}/fault", "device_class": "problem"},
        "mode": {"platform": "sensor", "state_topic": f"{base}/mode"},
        "event": {"platform": "event", "state_topic": f"{base}/event", "event_types": get_args(Kind)},
        "picture": {"platform": "image", "image_topic": f"{base}/picture"},
    }
    return {
        "device": {"identifiers": [name], "name": site},
        "origin": {"name": "Evader"},
        "availability_topic": f"{base}/status",
        "components": {
            key: each | {"name": key.title(), "unique_id": f"{name}_{key}"} for key, each in components.items()
        },
    }


class MqttReceiver:
    """One that does not `speak_for_site` sends events alone, and so can be used beside a running station."""

    def __init__(self, address: str, site: str, speak_for_site: bool = True) -> None:
        self.name, self.key = "the MQTT broker", file_key(address)
        if HIDDEN in address:
            raise BadInput("The MQTT broker's password is not stored on this computer. Give it again.")
        if (broker := Address.parse(address)).scheme not in PORTS:
            raise BadInput("The MQTT broker's address must begin with mqtt:// or mqtts://.")
        self._site, self._base, self._speaks = site, f"evader/{topic_name(site)}", speak_for_site
        self._states: dict[str, str] = {}
        self._lock, self._connected = threading.Lock(), threading.Event()
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        if broker.user:
            client.username_pw_set(broker.user, broker.password)
        if broker.scheme == "mqtts":
            client.tls_set()
        if speak_for_site:
            client.will_set(f"{self._base}/status", "offline", 1, retain=True)
        client.on_connect, client.on_message = self._on_connect, self._on_message
        client.on_disconnect = lambda *_: self._connected.clear()
        client.reconnect_delay_set(1, 15)
        client.connect_async(broker.host, broker.port or PORTS[broker.scheme], KEEPALIVE_S)
        client.loop_start()

    @property
    def reachable(self) -> bool:
        return self._connected.is_set()

    def show(self, **states: str) -> None:
        with self._lock:
            for name, value in states.items() - self._states.items():
                self._states[name] = value
                self._client.publish(f"{self._base}/{name}", value, retain=True)

    def send(self, alert: Alert) -> bool:
        if not self._connected.wait(ANSWER_S):
            return False
        utc = iso_text(alert.utc_s)
        event = {"event_type": alert.kind, "id": alert.id, "utc": utc, "title": alert.title, "text": alert.text}
        if alert.picture:
            self._client.publish(f"{self._base}/picture", alert.picture, 1)
        receipt = self._client.publish(f"{self._base}/event", msgspec.json.encode(event | alert.details), 1)
        with suppress(RuntimeError, ValueError):  # the connection has just gone
            receipt.wait_for_publish(ANSWER_S)
            return receipt.is_published()
        return False

    def close(self) -> None:
        if self._speaks and self.reachable:
            with suppress(RuntimeError, ValueError):
                self._client.publish(f"{self._base}/status", "offline", 1, retain=True).wait_for_publish(0.5)
        self._client.disconnect()

    def _on_connect(self, client: Client, _data: object, _flags: object, reason: ReasonCode, _more: object) -> None:
        if reason.is_failure:
            return
        if self._speaks:
            client.subscribe("homeassistant/status")
            self._announce()
        self._connected.set()

    def _on_message(self, _client: Client, _data: object, message: MQTTMessage) -> None:
        if message.payload == b"online":
            self._announce()

    def _announce(self) -> None:
        config = msgspec.json.encode(discovery(self._site))
        self._client.publish(f"homeassistant/device/evader_{topic_name(self._site)}/config", config, retain=True)
        with self._lock:
            for name, value in (self._states | {"status": "online"}).items():
                self._client.publish(f"{self._base}/{name}", value, retain=True)
