"""How quickly a long session opens and seeks, and in how much memory."""

import multiprocessing
import os
import random
import shutil
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import av
import psutil

from workers.model.driver import Drive
from workers.model.errors import BadInput
from workers.model.frame import RecentFrames
from workers.model.geometry import Bearing, Box, Motion, Pose, Size
from workers.model.messages.control import ControlStatus, Mode
from workers.model.messages.detection import Detection, DetectionResult
from workers.model.messages.tracking import Track, TrackingReport, TrackStatus
from workers.model.messages.video import FrameReady, StreamFormat, VideoPacket
from workers.model.site import Site
from workers.model.stage import Message
from workers.recording.export.evidence import export
from workers.recording.read.player import Player
from workers.recording.reader import Session
from workers.recording.stage import RecordingStage
from workers.recording.write.store import RESUME_BYTES

FPS = 30
SEEKS = 40
_SPAWN = multiprocessing.get_context("spawn")


@dataclass(frozen=True, slots=True)
class Opening:
    duration_s: float
    gigabytes: float
    open_s: float  # up to the first picture
    open_cpu_s: float
    seek_median_s: float
    seek_worst_s: float
    seek_median_cpu_s: float
    seek_worst_cpu_s: float
    memory_mb: float  # the most that the process held


def measure_opening(clip: Path, folder: Path, seconds: float) -> Opening:
    """Records the clip round and round on a virtual clock, ends as a crash would, and replays in a new process."""
    with av.open(str(clip)) as container:
        needed = clip.stat().st_size * seconds / ((container.duration or 1) / av.time_base) * 1.1 + RESUME_BYTES
    if shutil.disk_usage(folder.parent).free < needed:
        raise BadInput(f"A session of {seconds / 60:g} minutes needs {needed / 1e9:.1f} GB in {folder.parent}.")
    recorder = _SPAWN.Process(target=_record, args=(clip, folder, seconds))
    recorder.start()
    recorder.join()
    with ProcessPoolExecutor(1, _SPAWN) as pool:
        return pool.submit(_replay, folder).result()


def measure_export(session: Path, out: Path) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    start_s, start_cpu_s = time.perf_counter(), time.process_time()
    export(Session(session), out)
    return time.perf_counter() - start_s, time.process_time() - start_cpu_s


def _record(clip: Path, folder: Path, seconds: float) -> None:
    with av.open(str(clip)) as container:
        codec = container.streams.video[0].codec_context
        described = StreamFormat(codec.name, codec.extradata or b"", codec.width, codec.height, (1, FPS))
        loop = [(bytes(packet), packet.is_keyframe) for packet in container.demux(video=0) if packet.size]
    size, utc_offset_s = (described.width, described.height), time.time()
    stage = RecordingStage(folder, RecentFrames(), Site(), source=str(clip), utc_offset_s=lambda: utc_offset_s)
    for number in range(round(seconds * FPS)):
        now_s, (data, key) = number / FPS, loop[number % len(loop)]
        packet = VideoPacket(0, number, now_s, number, data, described if key else None)
        stage.step(now_s, [packet, FrameReady(number, now_s, *size, number), *_busy_sky(number, now_s, size)])
    os._exit(0)


def _busy_sky(number: int, now_s: float, size: Size) -> list[Message]:
    """A new sighting every minute, followed for 40 s, with a candidate beside it."""
    minute, second = divmod(now_s, 60)
    box, followed = Box(size[0] / 3 + second, size[1] / 2, 40.0, 22.0), int(minute) + 2 if second < 40 else None
    tracks = [Track(1, Box(9.0, second, 4.0, 4.0), TrackStatus.CANDIDATE, True, "motion", 0.2, now_s)]
    tracks += [Track(followed, box, TrackStatus.CONFIRMED, True, "verify", 0.8, now_s)] if followed else []
    mode, pose = Mode.FOLLOWING if followed else Mode.WATCHING, Pose(second, 10.0, 12.0)
    return [
        DetectionResult(number, now_s, ((Detection(box, 0.8),),)),
        TrackingReport(number, now_s, size, tuple(tracks), followed, Motion(1.5, 0.5), now_s),
        ControlStatus(now_s, mode, number, now_s, pose, 5.0, Bearing(second, 10.0), now_s, (0.1, 0.1), Drive(2, 1, 0)),
    ]


def _replay(folder: Path) -> Opening:
    start_s, start_cpu_s = time.perf_counter(), time.process_time()
    player = Player(Session(folder))
    opening = time.perf_counter() - start_s, time.process_time() - start_cpu_s
    duration_s = player.session.duration_s
    chance, seeks_s, seeks_cpu_s, memory = random.Random(0), [], [], 0
    for _ in range(SEEKS):
        wanted_s, start_s, start_cpu_s = chance.uniform(0, duration_s - 1), time.perf_counter(), time.process_time()
        player.seek(wanted_s)
        seeks_s.append(time.perf_counter() - start_s)
        seeks_cpu_s.append(time.process_time() - start_cpu_s)
        if not (player.moment and player.moment.examined and 0 <= wanted_s - player.moment.time_s + 0.001 < 1.1 / FPS):
            raise AssertionError(f"Seeking to {wanted_s:.3f} s did not give that frame and its track.")
        memory = max(memory, psutil.Process().memory_info().rss)
    size_bytes = sum(path.stat().st_size for path in folder.rglob("*"))
    seeking = median(seeks_s), max(seeks_s), median(seeks_cpu_s), max(seeks_cpu_s)
    return Opening(duration_s, size_bytes / 1e9, *opening, *seeking, memory / 1e6)
