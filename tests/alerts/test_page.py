import http.client
import json
import shutil
import socket
import subprocess
import time
from contextlib import closing
from html.parser import HTMLParser

import pytest

from tests.alerts.rig import SCRIPT, Script, drone
from tests.archive.rig import record
from workers.alerts.page import PageStage
from workers.archive.sighting_log import SightingLog
from workers.config.page_access import page_address, page_token
from workers.config.sites import AlertOptions
from workers.evaluation.station.streaming import free_port
from workers.model.site import Site

PATHS = "/", "/page.js", "/state.json", "/sightings.json", "/picture.jpg", "/thumbnail.jpg"


class Viewer:
    """Of a station whose only picture is five seconds old."""

    def __init__(self, folder):
        script, self.options = Script(), AlertOptions(name=SCRIPT, page_port=free_port())
        script.now_s = time.monotonic() - 5.4
        record(folder, seen=[2], site=SCRIPT)
        record(folder, 1, seen=[2], site="Another")
        log = SightingLog(folder)
        self.stage = PageStage(self.options, Site(name=SCRIPT), "camera", script.monitor(), script.frames, log)
        self.inbox, self.token = script.frame(drone(7)), page_token(SCRIPT)

    def ask(self, path, method="GET", token=None, host=None, query=""):
        with closing(http.client.HTTPConnection("127.0.0.1", self.options.page_port, timeout=30)) as connection:
            target = f"{path}?token={self.token if token is None else token}{query}"
            connection.request(method, target, headers={} if host is None else {"Host": host})
            reply = connection.getresponse()
            return reply.status, reply.read(), reply.headers


@pytest.fixture
def viewer(tmp_path):
    viewer = Viewer(tmp_path)
    with closing(viewer.stage):
        assert viewer.stage.step(time.monotonic(), viewer.inbox) == []
        yield viewer


def test_it_shows_the_picture_with_its_age_the_state_and_this_sites_sightings(viewer):
    _, picture, headers = viewer.ask("/picture.jpg")
    state, [sighting] = (json.loads(viewer.ask(path)[1]) for path in ("/state.json", "/sightings.json"))

    assert (picture[:2], float(headers["Picture-Age"]) >= 5) == (b"\xff\xd8", True)
    assert (state["site"], state["state"], state["faults"]) == (SCRIPT, "NO VIDEO", ["Video lost."])
    assert viewer.ask("/thumbnail.jpg", query=f"&name={sighting['name']}")[1][:2] == b"\xff\xd8"
    assert viewer.ask("/thumbnail.jpg", query="&name=../sightings.sqlite")[0] == 404
    assert viewer.stage.server.server_address[0] == "127.0.0.1"


def test_a_wrong_token_or_host_gets_nothing_and_nothing_can_be_sent_to_it(viewer):
    wrong = [{"token": text} for text in ("", "%C3%BC", viewer.token[:-1], page_token("Another"))]
    wrong += [{"host": text} for text in ("", "other.example", "localhost.other.example", "192.0.2.1", "[")]

    assert {viewer.ask(path, **each)[:2] for path in PATHS for each in wrong} == {(403, b"")}
    assert {viewer.ask("/", method)[0] for method in ("POST", "PUT", "DELETE")} == {501}
    assert viewer.ask("/", host=f"localhost:{viewer.options.page_port}")[0] == 200


def test_stalled_viewers_hold_up_neither_the_others_nor_the_station(viewer):
    stalled = [socket.create_connection(("127.0.0.1", viewer.options.page_port)) for _ in range(5)]
    stalled[0].sendall(b"GET /pict")

    assert (viewer.ask("/picture.jpg")[0], viewer.stage.step(time.monotonic(), [])) == (200, [])
    for connection in stalled:
        connection.close()


def test_a_port_that_is_taken_is_one_alarm_and_is_used_once_it_is_free(tmp_path):
    viewer = Viewer(tmp_path)
    with closing(viewer.stage):
        with socket.create_server(("127.0.0.1", viewer.options.page_port)):
            [notice] = viewer.stage.step(0.0, []) + viewer.stage.step(10.0, [])
        viewer.stage.step(20.0, [])

        assert ("cannot be served" in notice.text, viewer.ask("/")[0]) == (True, 200)


class Dom(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_chromium_shows_it_with_the_sites_name_as_text(viewer, tmp_path):
    offline = (
        "--disable-background-networking",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    )
    command = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={tmp_path / 'profile'}", *offline]
    command += ["--virtual-time-budget=1500", "--dump-dom", page_address(viewer.options)]

    dom = Dom(subprocess.run(command, capture_output=True, text=True, check=True, timeout=150).stdout)

    for words in SCRIPT, "NO VIDEO", " s old", "elevation +12°":
        assert words in dom.text
    assert [attrs["src"][:7] for tag, attrs in dom.tags if tag in ("script", "img")] == [
        "blob:ht",
        "thumbna",
        "page.js",
    ]
    assert ("figure", {"id": "view", "class": "stale"}) in dom.tags
