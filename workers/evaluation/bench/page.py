"""The station's frame rate with and without viewers of its browser page."""

import http.client
import socket
import tempfile
import time
import tomllib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import datetime
from pathlib import Path

from workers.config.sites import SavedCamera, SavedSite
from workers.evaluation.bench.studio import Studio, Take
from workers.evaluation.figure import Figure
from workers.evaluation.station.launching import waited_s
from workers.evaluation.station.streaming import free_port
from workers.evaluation.unattended.site_run import SiteRun

SPARE_S, SETTLING_S, ASKING_S, STALL_S = 30, 3.0, 0.2, 2.0


def viewers(studio: Studio) -> Iterator[Figure]:
    port, clip = free_port(), studio.clip(Take(seconds=2 * studio.seconds + SPARE_S))
    site = SavedSite(name="Gate", unattended=True, page_port=port, cameras=(SavedCamera(str(clip)),))
    with tempfile.TemporaryDirectory(dir=studio.folder) as home, SiteRun(Path(home), site) as run:
        waited_s(lambda: run.events(event="track"))
        query = f"?token={tomllib.loads(next(Path(home, 'pages').glob('*.toml')).read_text())['token']}"
        time.sleep(SETTLING_S)
        alone_s = time.time()
        time.sleep(studio.seconds)
        watched_s = time.time()
        with ThreadPoolExecutor(5) as pool:
            pool.submit(_stall, port, query, studio.seconds)
            pictures = list(pool.map(lambda _: _view(port, query, studio.seconds), range(4)))
        times_s = [datetime.fromisoformat(event["utc"]).timestamp() for event in run.events(event="track")]
    alone, watched = (
        sum(0 <= time_s - start_s < studio.seconds for time_s in times_s) / studio.seconds
        for start_s in (alone_s, watched_s)
    )
    yield Figure("1080p30, no viewer: frames tracked", alone, "fps")
    yield Figure("five viewers, one stalled: frames tracked", watched, "fps", least=0.98 * alone)
    yield Figure("pictures that the slowest of the other four got", min(pictures) / studio.seconds, "a second")


def _view(port: int, query: str, seconds: float) -> int:
    """As the page's script asks."""
    end_s, pictures = time.monotonic() + seconds, 0
    while time.monotonic() < end_s:
        for path in (
            "/picture.jpg",
            *("/state.json",) * (pictures % 5 == 0),
            *("/sightings.json",) * (pictures % 15 == 0),
        ):
            with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=20)) as connection:
                connection.request("GET", path + query)
                pictures += connection.getresponse().read().startswith(b"\xff\xd8")
        time.sleep(ASKING_S)
    return pictures


def _stall(port: int, query: str, seconds: float) -> None:
    """It asks again and again, and never reads."""
    with ExitStack() as stack:
        for _ in range(round(seconds / STALL_S)):
            connection = stack.enter_context(socket.socket())
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            connection.connect(("127.0.0.1", port))
            connection.sendall(f"GET /picture.jpg{query} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n\r\n".encode())
            time.sleep(STALL_S)
