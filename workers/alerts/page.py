"""The read-only page: the live picture, the state and recent sightings. Viewers ask, so none is waited for."""

import math
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib import resources

import msgspec

from workers.alerts import health
from workers.alerts.composer import scaled
from workers.alerts.page_server import PageServer, Reply
from workers.archive.sighting_log import LoggedSighting, Query, SightingLog
from workers.config.page_access import page_token
from workers.config.sites import AlertOptions
from workers.model.errors import BadInput
from workers.model.frame import Frames
from workers.model.messages.health import Notice, Tone
from workers.model.messages.operator import UseSite
from workers.model.overlay import Overlay, local_text, span_text
from workers.model.site import Site
from workers.model.stage import Message
from workers.recording.write.encode import jpeg

PICTURE_S = 0.2  # a picture is encoded once, however many ask, and no oftener than this
LOG_S = 5.0
RETRY_S = 5.0
RECENT = 12


class PageStage:
    def __init__(
        self,
        options: AlertOptions,
        site: Site,
        origin: str,
        monitor: health.HealthMonitor,
        frames: Frames,
        log: SightingLog | None,
    ) -> None:
        self._options, self._site, self._origin = options, site, origin
        self._monitor, self._frames, self._log = monitor, frames, log
        self.server: PageServer | None = None
        self._retry_s, self._complaint = -math.inf, ""
        self._state_lock, self._picture_lock, self._log_lock = threading.Lock(), threading.Lock(), threading.Lock()
        self._picture, self._picture_s, self._encoded_s = b"", 0.0, -math.inf
        self._recent: dict[str, LoggedSighting] = {}
        self._read_s = -math.inf

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        with self._state_lock:
            site = self._monitor.site
            site.take(inbox)
            changes = (each for each in inbox if isinstance(each, UseSite) and site.of(each.camera_name) is site.first)
            self._site = [self._site, *(each.site for each in changes)][-1]
        if self.server is None and now_s >= self._retry_s:
            try:
                options = self._options
                token = page_token(options.name)
                self.server = PageServer(options.page_host, options.page_port or 0, token, self._answer)
            except (OSError, BadInput) as error:
                before, self._retry_s = self._complaint, now_s + RETRY_S
                self._complaint = f"The browser page cannot be served: {getattr(error, 'strerror', error)}"
                return [Notice(now_s, Tone.FAULT, self._complaint.rstrip(".") + ".")] * (self._complaint != before)
        return []

    def close(self) -> None:
        if self.server:
            self.server.close()

    def _answer(self, path: str, query: dict[str, str]) -> Reply | None:
        match path:
            case "/":
                return Reply("text/html; charset=utf-8", _asset("page.html").replace(b"TOKEN", query["token"].encode()))
            case "/page.js":
                return Reply("text/javascript; charset=utf-8", _asset("page.js"))
            case "/state.json":
                return Reply("application/json", msgspec.json.encode(self._state(time.monotonic())))
            case "/sightings.json":
                return Reply("application/json", msgspec.json.encode(self._sightings(time.monotonic())))
            case "/picture.jpg":
                return self._newest_picture()
            case "/thumbnail.jpg" if self._log and (found := self._recent.get(query.get("name", ""))):
                with suppress(OSError):
                    return Reply("image/jpeg", (self._log.folder / (found.thumbnail or "")).read_bytes())
        return None

    def _state(self, now_s: float) -> dict[str, object]:
        with self._state_lock:
            status = self._monitor.status
            overlay = Overlay.of(status.report, status.control, self._site)
            return {
                "site": self._site.name,
                "origin": self._origin,
                "state": self._monitor.state_text(now_s),
                "direction": f"Bearing {overlay.bearing_text}, elevation {overlay.elevation_text}" * bool(overlay.aim),
                "faults": list(self._monitor.faults(now_s).values()),
            }

    def _newest_picture(self) -> Reply | None:
        with self._picture_lock:
            with self._state_lock:
                status, now_s = self._monitor.status, time.monotonic()
                report = status.report if status.report and now_s - status.report.time_s < PICTURE_S else None
                numbers = dict(status.recording.sightings) if status.recording else {}
                newest = report or status.newest
            fresher = newest and newest.time_s > self._picture_s and now_s - self._encoded_s >= PICTURE_S
            if newest and fresher and (frame := self._frames.get(newest.frame)):
                self._picture = jpeg(scaled(frame, Overlay.of(report, None, self._site, None, numbers)), quality=75)
                self._picture_s, self._encoded_s = frame.time_s, now_s
            age = {"Picture-Age": f"{time.monotonic() - self._picture_s:.3f}"}
            return Reply("image/jpeg", self._picture, age) if self._picture else None

    def _sightings(self, now_s: float) -> list[dict[str, object]]:
        if self._log and now_s - self._read_s > LOG_S and self._log_lock.acquire(blocking=False):
            try:
                with suppress(BadInput):
                    self._log.refresh()
                    found = self._log.find(Query(self._origin, site=self._site.name), RECENT)
                    self._recent = {each.name: each for each in found}
                self._read_s = time.monotonic()
            finally:
                self._log_lock.release()
        return [
            {
                "name": each.name,
                "thumbnail": each.thumbnail is not None,
                "when": local_text(each.utc_s),
                "what": f"{each.direction_text}, for {span_text(each.length_s)}",
                "outcome": each.outcome_text,
            }
            for each in self._recent.values()
        ]


def _asset(name: str) -> bytes:
    return (resources.files("resources") / "templates" / name).read_bytes()
