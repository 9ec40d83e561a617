"""Real ntfy and mosquitto servers on loopback, which can be stopped and started."""

import getpass
import json
import shutil
import subprocess
import threading
import time
from pathlib import Path
from typing import Any, Self

import requests
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from workers.evaluation.station.streaming import await_listening, free_port
from workers.model.errors import BadInput


class _Peer:
    PROGRAM = ""

    def __init__(self, folder: Path) -> None:
        if shutil.which(self.PROGRAM) is None:
            raise BadInput(f"This needs the {self.PROGRAM} program on the PATH.")
        self.port, self._folder = free_port(), folder / self.PROGRAM
        self._folder.mkdir()
        self._process: subprocess.Popen[bytes] | None = None

    def _command(self) -> list[str]:
        raise NotImplementedError

    def start(self) -> None:
        quiet = subprocess.DEVNULL
        self._process = subprocess.Popen([self.PROGRAM, *self._command()], cwd=self._folder, stdout=quiet, stderr=quiet)
        await_listening(self.port, self.PROGRAM)

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
            self._process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


class Ntfy(_Peer):
    PROGRAM = "ntfy"

    @property
    def address(self) -> str:
        return f"ntfy://127.0.0.1:{self.port}/drones?mode=private"

    def _command(self) -> list[str]:
        place = f"127.0.0.1:{self.port}"
        settings = {"listen-http": place, "base-url": f"http://{place}", "cache-file": "cache.db"}
        settings |= {"attachment-cache-dir": "pictures", "visitor-request-limit-exempt-hosts": "127.0.0.1"}
        (self._folder / "server.yml").write_text(json.dumps(settings))
        return ["serve", "--config", "server.yml"]

    def messages(self) -> list[dict[str, Any]]:
        return list(map(json.loads, self.fetch(f"http://127.0.0.1:{self.port}/drones/json?poll=1").splitlines()))

    @staticmethod
    def fetch(url: str) -> bytes:
        with requests.Session() as session:
            session.trust_env = False
            return session.get(url, timeout=20).content


class Mosquitto(_Peer):
    """`heard` grows with each message that a lasting subscriber gets: its topic, payload and UTC of arrival."""

    PROGRAM = "mosquitto"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.heard: list[tuple[str, bytes, float]] = []
        self.client = Client(CallbackAPIVersion.VERSION2, "listener", clean_session=False)

    @property
    def address(self) -> str:
        return f"mqtt://127.0.0.1:{self.port}"

    def _command(self) -> list[str]:
        lines = (
            f"listener {self.port} 127.0.0.1",
            "allow_anonymous true",
            "persistence true",
            f"user {getpass.getuser()}",
        )
        (self._folder / "broker.conf").write_text("\n".join(lines) + "\n")
        return ["-c", "broker.conf"]

    def payloads(self, topic: str) -> list[bytes]:
        return [payload for name, payload, _ in self.heard if name.endswith(f"/{topic}")]

    def __enter__(self) -> Self:
        def hear(_client: Client, _data: object, message: MQTTMessage) -> None:
            self.heard.append((message.topic, bytes(message.payload), time.time()))

        self.start()
        subscribed = threading.Event()
        self.client.on_message, self.client.on_subscribe = hear, lambda *_: subscribed.set()
        self.client.reconnect_delay_set(1, 1)
        self.client.connect("127.0.0.1", self.port)
        self.client.subscribe("#", 1)
        self.client.loop_start()
        subscribed.wait(20)
        return self

    def __exit__(self, *_: object) -> None:
        self.client.disconnect()
        self.stop()
