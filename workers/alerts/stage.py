"""The alerts process: it listens to the station, and hands each receiver's outbox what is worth telling."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from workers.alerts import health
from workers.alerts.alert import Alert
from workers.alerts.composer import LASTING_S, Composer
from workers.alerts.mqtt import MqttReceiver
from workers.alerts.outbox import Outbox
from workers.alerts.receivers import receiver_makers
from workers.alerts.status import StationStatus
from workers.config.sites import AlertOptions
from workers.model.errors import BadInput
from workers.model.frame import Frames
from workers.model.messages.health import AlertedTracks, Notice, Tone
from workers.model.messages.operator import UseSite
from workers.model.messages.situation import Situation
from workers.model.messages.tracking import Track, TrackingReport, TrackStatus
from workers.model.stage import Message

CHECK_S = 0.5
IN_VIEW_S = 10.0  # "drone" stays ON for this long after the last sight of one
CLOSING_S = 1.0
MOUNT_DOUBT = "The mount may have moved, so the direction is unsure."


class AlertsStage:
    """`folder` holds what has yet to be delivered, from this run or an earlier one."""

    def __init__(
        self,
        options: AlertOptions,
        composer: Composer,
        monitor: health.HealthMonitor,
        frames: Mapping[str, Frames],
        folder: Path,
        utc_offset_s: Callable[[], float],
    ) -> None:
        self._composer, self._monitor, self._frames, self._utc_offset_s = composer, monitor, frames, utc_offset_s
        self._outboxes: list[Outbox] = []
        self._problems: list[str] = []
        for make in receiver_makers(options):
            try:
                receiver = make()
            except BadInput as problem:
                self._problems.append(str(problem))
            else:
                cooldown_s = 0.0 if isinstance(receiver, MqttReceiver) else options.cooldown_s
                self._outboxes.append(Outbox(receiver, folder / receiver.key, cooldown_s))
        self._heartbeat_s = 3600 * (options.heartbeat_hours or math.inf)
        self._beat_file, self._beat_utc_s = folder / "heartbeat", 0.0
        with suppress(OSError, ValueError):
            self._beat_utc_s = float(self._beat_file.read_text())
        self._checked_s = self._seen_s = -math.inf
        self._caught_up: set[str] = set()
        self._failing_since_s: dict[Outbox, float] = {}
        self._reported: set[Outbox] = set()

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        announced = self._composer.announced
        alerts = [alert for message in inbox for alert in self._take(message, now_s)]
        outbox: list[Message] = [Notice(now_s, Tone.FAULT, text) for text in self._problems]
        self._problems = []
        if now_s - self._checked_s >= CHECK_S:
            self._checked_s = now_s
            alerts += self._check(now_s)
            outbox += self._delivery_news(now_s)
        for alert in alerts:
            for each in self._outboxes:
                each.add(alert)
        return [*outbox, AlertedTracks(self._composer.announced)] if self._composer.announced != announced else outbox

    def close(self) -> None:
        for each in self._outboxes:
            each.close(CLOSING_S / len(self._outboxes))

    @property
    def _status(self) -> StationStatus:
        return self._monitor.status

    def _take(self, message: Message, now_s: float) -> Iterator[Alert]:
        (site := self._monitor.site).take([message])
        match message:
            case AlertedTracks():
                self._composer.resume(message.tracks)
            case UseSite():
                self._composer.use_site(message.site, message.camera_name)
            case Situation():
                yield from self._composer.positions(message)
            case TrackingReport():
                yield from self._see(message, now_s)
            case Notice(tone=Tone.SIGHTING) if report := site.of(message.camera_name).report:
                if track := report.find(message.track):
                    yield from self._sighting(report, track)
            case Notice(tone=Tone.FAULT):
                yield from self._composer.alarm(site.named(message.text, message.camera_name), now_s)

    def _see(self, report: TrackingReport, now_s: float) -> Iterator[Alert]:
        drones = [track for track in report.tracks if track.status is TrackStatus.CONFIRMED and not track.picked]
        if any(track.observed for track in drones):
            self._seen_s = now_s
        yield from self._composer.retractions(self._monitor.site.reports, report.time_s)
        if report.camera_name not in self._caught_up and report.time_s > self._status.started_s:
            self._caught_up.add(report.camera_name)  # their alarms may have been raised while this was not running
            for track in drones:
                yield from self._sighting(report, track)

    def _sighting(self, report: TrackingReport, track: Track) -> Iterator[Alert]:
        status = self._monitor.site.of(report.camera_name)
        frames = self._frames[report.camera_name or next(iter(self._frames))]
        frame = frames.get(report.frame) or (frames.get(status.newest.frame) if status.newest else None)
        doubt = MOUNT_DOUBT if status.mount_fault else ""
        return self._composer.sighting(report, track, frame, doubt)

    def _check(self, now_s: float) -> Iterator[Alert]:
        faults, state = self._monitor.faults(now_s), self._monitor.state_text(now_s)
        yield from self._composer.lasting_faults(faults, now_s)
        utc_s = now_s + self._utc_offset_s()
        if abs(utc_s - self._beat_utc_s) >= self._heartbeat_s and now_s - self._status.started_s > LASTING_S:
            self._beat_utc_s = utc_s
            yield self._composer.heartbeat(state, faults, now_s)
            with suppress(OSError):
                self._beat_file.write_text(str(utc_s))
        for each in self._outboxes:
            if isinstance(each.receiver, MqttReceiver):
                states = now_s - self._seen_s < IN_VIEW_S, self._composer.has_lasting_fault
                drone, fault = ("ON" if holds else "OFF" for holds in states)
                each.receiver.show(drone=drone, fault=fault, mode=state)

    def _delivery_news(self, now_s: float) -> Iterator[Notice]:
        self._failing_since_s = {
            each: self._failing_since_s.get(each, now_s) for each in self._outboxes if each.failing
        }
        lasting = {each for each, since_s in self._failing_since_s.items() if now_s - since_s >= LASTING_S}
        for each in lasting - self._reported:
            text = f"Alerts are not reaching {each.receiver.name}. They are kept, and tried again."
            yield Notice(now_s, Tone.FAULT, text)
        for each in self._reported - lasting:
            yield Notice(now_s, Tone.INFO, f"Alerts are reaching {each.receiver.name} again.")
        self._reported = lasting
