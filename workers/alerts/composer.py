"""Decides what is worth an alert, and words it."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from workers.alerts.alert import Alert, Kind
from workers.model.frame import Frame
from workers.model.geometry import Box
from workers.model.messages.situation import Basis, Situation
from workers.model.messages.tracking import Track, TrackingReport, TrackStatus
from workers.model.overlay import Overlay, bearing_text, compass_deg, elevation_text, local_text, plain_text, utc_text
from workers.model.site import Site
from workers.recording.export.caption import draw
from workers.recording.write.encode import jpeg

LASTING_S = 30.0  # for a fault to be reported, and again for its end
REPEAT_S = 3600.0  # before the same alarm is passed on again
PICTURE_WIDTH = 1280
BASES = {Basis.CAMERAS: "by crossed bearings", Basis.CUE: "by a broadcast, which anyone could forge"}
ORIGINS = {"camera": "", "practice": "PRACTICE: ", "file": "FROM A FILE: "}


class _Change(NamedTuple):
    """A subject that differs from what people were last told."""

    since_s: float
    lead_s: float = 0.0  # the time for which it has differed, less the time for which it has not


class Composer:
    def __init__(self, sites: Mapping[str, Site], origin: str, utc_offset_s: Callable[[], float]) -> None:
        """`sites` is by camera. What names no camera is about the first."""
        self._sites, self._first = dict(sites), next(iter(sites))
        self._origin, self._utc_offset_s = origin, utc_offset_s
        self._announced: dict[int, float] = {}  # when, by track
        self._holders: dict[int, set[str]] = {}  # the cameras that last had each of those confirmed
        self._located: set[tuple[int, Basis]] = set()  # those whose position people have been told, and by what
        self._faults: dict[str, str] = {}  # those that people have been told of, by subject
        self._changes: dict[str, _Change] = {}  # by subject
        self._checked_s = 0.0
        self._passed_on_s: dict[str, float] = {}

    @property
    def announced(self) -> tuple[tuple[int, float], ...]:
        return tuple(self._announced.items())

    @property
    def has_lasting_fault(self) -> bool:
        return bool(self._faults)

    def resume(self, announced: tuple[tuple[int, float], ...]) -> None:
        self._announced = dict(announced)

    def use_site(self, site: Site, camera: str) -> None:
        self._sites[camera or self._first] = site

    def sighting(self, report: TrackingReport, track: Track, frame: Frame | None, doubt: str = "") -> Iterator[Alert]:
        if track.number in self._announced:
            return
        site = self._sites[camera := report.camera_name or self._first]
        self._announced[track.number], way, north_deg = report.time_s, track.direction, site.north_deg
        seen_from = f", from {camera}" if len(self._sites) > 1 else ""
        place = f"Bearing {bearing_text(way, north_deg)}, elevation {elevation_text(way)}{seen_from}."
        yield self.alert(
            "sighting",
            report.time_s,
            "Drone sighted",
            f"{place} {doubt}".strip(),
            _picture(frame, report, track, site) if frame else b"",
            camera_name=camera,
            track=track.number,
            bearing_deg=round(compass_deg(way, north_deg), 1) % 360 if way else None,
            elevation_deg=round(way.tilt_deg, 1) if way else None,
            bearing_from="mount" if north_deg is None else "north",
        )

    def positions(self, situation: Situation) -> Iterator[Alert]:
        """The first of each sighting, from each basis. It comes too late for the alarm to wait for it."""
        self._located = {(number, basis) for number, basis in self._located if number in self._announced}
        for item in situation.objects:
            position = item.position
            if position and item.number in self._announced and (item.number, position.basis) not in self._located:
                self._located.add((item.number, position.basis))
                place = position.place
                text = (
                    f"At {place.latitude_deg:.5f}, {place.longitude_deg:.5f} (± {position.error_m:.0f} m), "
                    f"{place.height_m:.0f} m above sea level, {BASES[position.basis]}."
                )
                yield self.alert(
                    "position", situation.time_s, "Drone located", text, b"", track=item.number, **position.fields
                )

    def retractions(self, reports: Sequence[TrackingReport], now_s: float) -> Iterator[Alert]:
        """From the newest report of each camera."""
        for number, time_s in list(self._announced.items()):
            if holders := {report.camera_name for report in reports if _is_confirmed(report.find(number))}:
                self._holders[number] = holders
                continue
            del self._announced[number]
            # A camera that never confirmed it has nothing to take back.
            holders = self._holders.pop(number, {report.camera_name for report in reports})
            if any(report.find(number) for report in reports if report.camera_name in holders):
                sighted = local_text(time_s + self._utc_offset_s())
                text = f"What was sighted on {sighted} was not a drone after all."
                yield self.alert("retraction", now_s, "Sighting taken back", text, track=number)

    def lasting_faults(self, faults: Mapping[str, str], now_s: float) -> Iterator[Alert]:
        """`faults` are all that hold now, by subject. One that comes and goes is lasting if it mostly holds."""
        differing, step_s, self._checked_s = faults.keys() ^ self._faults.keys(), now_s - self._checked_s, now_s
        leads = (
            (name, change._replace(lead_s=change.lead_s + (step_s if name in differing else -step_s)))
            for name, change in self._changes.items()
        )
        self._changes = dict.fromkeys(differing, _Change(now_s)) | {name: c for name, c in leads if c.lead_s > 0}
        for name in sorted(name for name in differing if self._changes[name].lead_s >= LASTING_S):
            since_s = self._changes.pop(name).since_s
            if name in faults:
                self._faults[name] = faults[name]
                yield self.alert("fault", since_s, "Fault", faults[name])
            else:
                yield self.alert("cleared", since_s, "Fault cleared", f"This is over: {self._faults.pop(name)}")

    def alarm(self, text: str, now_s: float) -> Iterator[Alert]:
        """A fault that a worker announces once, and whose end nobody reports."""
        self._passed_on_s = {said: at_s for said, at_s in self._passed_on_s.items() if now_s - at_s < REPEAT_S}
        if text not in self._passed_on_s:
            self._passed_on_s[text] = now_s
            yield self.alert("fault", now_s, "Fault", text)

    def heartbeat(self, state: str, faults: Mapping[str, str], now_s: float) -> Alert:
        title = "Running, with a fault" if faults else "Running"
        return self.alert("heartbeat", now_s, title, f"{state}. {' '.join(faults.values()) or 'No fault.'}")

    def alert(
        self, kind: Kind, time_s: float, title: str, text: str, picture: bytes = b"", **details: str | float | None
    ) -> Alert:
        utc_s, site = time_s + self._utc_offset_s(), self._sites[self._first].name
        local = local_text(utc_s)
        when = local if local.endswith("UTC") else f"{local} ({utc_text(utc_s, 'seconds')})"
        details = {"camera_name": self._first} | details | {"site": site, "origin": self._origin}
        body = f"{plain_text(site)}: {plain_text(text)}\n{when}"
        return Alert(kind, utc_s, ORIGINS[self._origin] + title, body, dict(details), picture)


def _is_confirmed(track: Track | None) -> bool:
    return track is not None and track.status is TrackStatus.CONFIRMED


def scaled(frame: Frame, overlay: Overlay) -> np.ndarray:
    """Small enough for a phone, with its boxes."""
    width = min(PICTURE_WIDTH, frame.size[0])
    return draw(frame.bgr(size=(width, 2 * math.ceil(width * frame.size[1] / frame.size[0] / 2))), overlay)


def _picture(frame: Frame, report: TrackingReport, track: Track, site: Site) -> bytes:
    """The whole view, with a close-up in the lower corner that is further from the drone."""
    picture = scaled(frame, Overlay.of(report, None, site, sightings={}))
    if track.box.usable:
        side, span = min(picture.shape[:2]) // 6 * 2, min(max(3 * track.box.length, 48), *frame.size)
        close_up = frame.bgr(Box.around(track.box.centre, span, span), (side, side))
        cv2.rectangle(close_up, (0, 0), (side - 1, side - 1), (255, 255, 255), 2)
        picture[-side:, slice(side) if track.box.centre[0] > frame.size[0] / 2 else slice(-side, None)] = close_up
    return jpeg(picture)
