"""Days of unattended recording on the virtual clock: a small disk, power cuts, and a scripted camera and tracker."""

import multiprocessing
import os
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from workers.archive.daily import DailyRecorder
from workers.archive.retention import DAY_S, MARGIN_S, Retention
from workers.archive.sessions import sessions_in
from workers.archive.sighting_log import Query, SightingLog
from workers.config.folders import name_at
from workers.evaluation.figure import Figure
from workers.model.frame import Frame, RecentFrames
from workers.model.geometry import Box
from workers.model.messages.recording import RecordingStatus
from workers.model.messages.tracking import Track, TrackingReport, TrackStatus
from workers.model.messages.video import FrameReady, StreamFormat, VideoPacket
from workers.model.site import Site
from workers.model.stage import Message, Stage
from workers.recording.reader import Session
from workers.recording.stage import RecordingStage
from workers.recording.write.encode import jpeg
from workers.recording.write.store import RESERVE_BYTES

START_UTC_S = 1_800_000_000.0
SIZE = (128, 96)
SIGHTING_S, SIGHTING_STEP_S, DARK_S = 8.0, 0.25, 120.0
UNSYNCED_S = 2.0  # what was written this long before a power cut is lost
MEASURED_EVERY_S = 900.0


@dataclass(frozen=True, slots=True)
class Week:
    folder: Path
    days: float = 7
    cuts: int = 20
    sightings: int = 70
    room_bytes: int = 250 * 10**6  # beyond the recorder's reserve
    step_s: float = 2.0  # between frames, but for sightings and their lead-in
    keep_days: float = 3
    seed: int = 0

    def script(self) -> tuple[list[float], list[float]]:
        """When each sighting begins, and when the power goes. Every other cut falls in the middle of a sighting."""
        chance, count = random.Random(self.seed), self.sightings + self.cuts // 2
        slots_s = [(slot + chance.uniform(0.2, 0.8)) * self.days * DAY_S / count for slot in range(count)]
        chance.shuffle(slots_s)
        seen_s, cuts_s = slots_s[: self.sightings], slots_s[self.sightings :]
        return sorted(seen_s), sorted(cuts_s + [at_s + SIGHTING_S / 2 for at_s in seen_s[: self.cuts - len(cuts_s)]])


class _Disk:
    """The folder as a disk of its own. Between measurements, what is recorded is only added up."""

    def __init__(self, week: Week) -> None:
        self._week, self.used_bytes, self.peak_bytes = week, 0, 0

    def measure(self, _folder: Path | None = None) -> int:
        self.used_bytes = sum(_sizes(self._week.folder).values())
        self.peak_bytes = max(self.peak_bytes, self.used_bytes)
        return self.free(self._week.folder)

    def add(self, size_bytes: int) -> None:
        self.used_bytes += size_bytes

    def free(self, _folder: Path) -> int:
        return RESERVE_BYTES + self._week.room_bytes - self.used_bytes


class _Occasional(Retention):
    """Every pass reads the day's whole index, which is too slow to do for each simulated minute."""

    due_s = 0.0

    def tidy(self, site: str, keep_days: float, utc_s: float, bytes_per_s: float = 0.0) -> None:
        if utc_s >= self.due_s:
            self.due_s = utc_s + MEASURED_EVERY_S
            super().tidy(site, keep_days, utc_s, bytes_per_s)


def _sizes(folder: Path) -> dict[str, int]:
    paths = (f"{root}/{name}" for root, _, names in os.walk(folder) for name in names)
    return {path: os.stat(path).st_size for path in paths}  # noqa: PTH116 - pathlib would take most of the run


def _run_until_cut(week: Week, from_s: float, to_s: float, results: multiprocessing.SimpleQueue[list[int]]) -> None:
    """One life of the station, in a process that then ends with nothing closed."""
    site, disk, frames = Site(name="Gate", keep_days=week.keep_days), _Disk(week), RecentFrames()
    picture = np.random.default_rng(week.seed).integers(100, 130, (SIZE[1], SIZE[0], 3), np.uint8)
    data, coding = jpeg(picture), StreamFormat("mjpeg", b"", *SIZE, (1, 1000))

    def utc_offset_s() -> float:
        return START_UTC_S

    def open_recorder(folder: Path, resume: bool) -> Stage:
        source = "rtsp://camera.example/"
        return RecordingStage(folder, frames, site, source=source, utc_offset_s=utc_offset_s, free=disk.free)

    first = week.folder / name_at(START_UTC_S + from_s)
    recorder = DailyRecorder(open_recorder, first, False, site, utc_offset_s, _Occasional(week.folder, disk.measure))
    seen_s = [at_s for at_s in week.script()[0] if from_s < at_s < to_s]
    now_s, number, refusals, synced = from_s, 0, 0, None
    disk.measure()
    while now_s < to_s:
        if synced is None and now_s > to_s - UNSYNCED_S:
            synced = _sizes(week.folder)
        frames.put(Frame.from_bgr(number, now_s, picture))
        pts = round(1000 * now_s)
        inbox: list[Message] = [
            VideoPacket(1, number, now_s, pts, data, coding),
            FrameReady(number, now_s, *SIZE, number),
        ]
        seen_s = [at_s for at_s in seen_s if now_s < at_s + SIGHTING_S]
        if seen_s and seen_s[0] <= now_s:
            track = Track(round(seen_s[0]), Box(50, 40, 20, 12), TrackStatus.CONFIRMED, True, "verify", 0.9, now_s)
            inbox.append(TrackingReport(number, now_s, SIZE, (track,), track.number))
        refusals += sum(isinstance(said, RecordingStatus) and bool(said.text) for said in recorder.step(now_s, inbox))
        disk.add(len(data))
        if recorder.tidying:
            recorder.tidying.result()
        number += 1
        now_s = max(now_s + SIGHTING_STEP_S, min([now_s + week.step_s, *(at - MARGIN_S - 1 for at in seen_s[:1])]))
    disk.measure()
    for path, size in _sizes(week.folder).items() if synced else ():
        os.truncate(path, min(size, (synced or {}).get(path, 0)))
    results.put([disk.peak_bytes, refusals, number * len(data)])
    os._exit(0)


def live_through(week: Week) -> Iterator[Figure]:
    seen_s, cuts_s = week.script()
    spawn, lives = multiprocessing.get_context("spawn"), []
    results = spawn.SimpleQueue()
    for from_s, to_s in zip([0.0, *(at_s + DARK_S for at_s in cuts_s)], [*cuts_s, week.days * DAY_S], strict=True):
        (life := spawn.Process(target=_run_until_cut, args=(week, from_s, to_s, results))).start()
        life.join()
        if life.exitcode:
            raise RuntimeError("The simulated station failed.")
        lives.append(results.get())
    (log := SightingLog(week.folder)).refresh()
    whole = 0
    for logged in log.find(Query()):
        folder, sighting = log.locate(logged.name)
        session = Session(folder)
        expected = any(abs(START_UTC_S + at_s - logged.utc_s) < 1 for at_s in seen_s)
        times_s = max(0.0, sighting.start_s - MARGIN_S), sighting.start_s, sighting.end_s - SIGHTING_STEP_S
        filmed = all(session.timeline.gap_at(time_s) is None and session.moment(time_s) for time_s in times_s)
        whole += expected and filmed and logged.thumbnail is not None
    peaks, refusals, recorded = zip(*lives, strict=True)
    yield Figure(f"Recorded in {week.days:g} days with {len(cuts_s)} power cuts", sum(recorded) / 1e6, "MB")
    yield Figure("Most on the disk", max(peaks) / 1e6, "MB", most=week.room_bytes / 1e6)
    yield Figure("Statuses that said NOT RECORDING", sum(refusals), most=0)
    yield Figure(f"Of {len(seen_s)} sightings, logged with lead-in and picture", whole, least=len(seen_s))
    yield Figure("Sessions left", len(sessions_in(week.folder)))
