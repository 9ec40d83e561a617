"""A webhook on loopback, and a scripted station in front of the alerts stage."""

import json
import math
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from workers.alerts.composer import Composer
from workers.alerts.health import HealthMonitor
from workers.alerts.stage import AlertsStage
from workers.alerts.status import SiteStatus
from workers.config.sites import AlertOptions
from workers.evaluation.station.launching import waited_s
from workers.model.frame import Frame, RecentFrames
from workers.model.geometry import Bearing, Box
from workers.model.messages.control import ControlStatus, Mode
from workers.model.messages.health import Notice, Tone
from workers.model.messages.tracking import Track, TrackingReport, TrackStatus
from workers.model.messages.video import FrameReady
from workers.model.site import Site

SIZE = (640, 360)
UTC_S = 1_800_000_000.0
SCRIPT = "<script>alert(1)</script>"


def until(holds):
    assert math.isfinite(waited_s(holds)), "it never happened"


class Hook(ThreadingHTTPServer):
    """`accepts` decides on each post. Those that it takes are in `posts`."""

    def __init__(self):
        self.posts, self.tries, self.accepts = [], 0, lambda post: True
        super().__init__(("127.0.0.1", 0), _HookHandler)
        self.address = f"json://127.0.0.1:{self.server_port}/hunter2"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def titles(self):
        return [post["title"] for post in self.posts]

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _HookHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        post = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        taken = self.server.accepts(post)
        self.server.posts += [post] * taken
        self.server.tries += 1
        self.send_response_only(200 if taken else 503)
        self.end_headers()


def drone(number, status=TrackStatus.CONFIRMED):
    return Track(number, Box(400, 100, 30, 16), status, True, "verify", 0.9, 0.0, direction=Bearing(number + 0.5, 12.0))


class Script:
    """The messages of a healthy station with no camera to steer."""

    def __init__(self):
        self.frames, self.now_s, self.number = RecentFrames(), 100.0, 0

    def frame(self, *tracks):
        self.now_s, self.number = self.now_s + 0.4, self.number + 1
        picture = np.full((SIZE[1], SIZE[0], 3), 180, np.uint8)
        picture[100:116, 400:430] = 20
        self.frames.put(Frame.from_bgr(self.number, self.now_s, picture))
        report = TrackingReport(self.number, self.now_s, SIZE, tracks, searched_s=self.now_s)
        return [FrameReady(self.number, self.now_s, *SIZE), report, ControlStatus(self.now_s, Mode.WATCHING)]

    def monitor(self):
        return HealthMonitor(SiteStatus({"mast": False}, self.now_s), recorded=False)


class Alerts(Script):
    def __init__(self, folder, name="Gate", **options):
        super().__init__()
        self.said, self._folder, self._options = [], folder, AlertOptions(name=name, **options)
        self.start()

    def start(self, *retained):
        composer = Composer({"mast": Site(name=self._options.name, north_deg=40.0)}, "camera", self.utc_offset_s)
        frames = {"mast": self.frames}
        self.stage = AlertsStage(self._options, composer, self.monitor(), frames, self._folder, self.utc_offset_s)
        self.send(*retained)

    def utc_offset_s(self):
        return UTC_S - 100

    def send(self, *messages):
        self.said += self.stage.step(self.now_s, messages)

    def sight(self, *numbers):
        """The last of them is new."""
        self.send(*self.frame(*map(drone, numbers)), Notice(self.now_s, Tone.SIGHTING, "Drone sighted.", numbers[-1]))

    def wait(self, seconds, video=True):
        for _ in range(round(seconds / 0.4)):
            inbox = self.frame()
            self.send(*inbox * video)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stage.close()
