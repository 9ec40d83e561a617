"""`evader track`, beside decoding, the paper's cascade and OpenCV's CSRT."""

import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2

from workers.capture.clip import Clip
from workers.detection.network import load_networks
from workers.detection.stage import DetectionStage
from workers.evaluation.bench.studio import FULL_HD, LOOP_S, Studio, Take
from workers.evaluation.figure import Figure
from workers.evaluation.station.launching import EVADER, Cost, measure
from workers.model.frame import RecentFrames
from workers.model.messages.video import FrameReady
from workers.model.site import Site
from workers.model.stage import Message, Role, Stage
from workers.offline.clips import track_frames
from workers.runtime.lockstep import Lockstep
from workers.targeting.stage import TargetingStage
from workers.tracking.profiles import make_tracker

SIZES = ((320, 256), (1280, 720), FULL_HD, (3840, 2160))
RIVALS_SEARCH_S = 2.5  # a quarter of the loop has every speed of panning, and takes them over 10 s


def against_baselines(studio: Studio) -> Iterator[Figure]:
    """Evader's start-up counts, and its rivals' does not."""
    locked = Take(seconds=studio.seconds)
    rivals: dict[str, Callable[[Take], Cost]] = {"paper profile": lambda take: _track(studio, take, "--profile=paper")}
    if studio.baseline:
        rivals["baseline"] = lambda take: measure([*studio.baseline, _table(studio, take).parent, studio.clip(take)])
    starts = {rival: run(replace(locked, seconds=1 / locked.fps)) for rival, run in rivals.items()}
    trials = ("locked", locked, LOOP_S, 3), ("searching", replace(locked, drones=0), RIVALS_SEARCH_S, 20)
    for name, take, rivals_s, goal in trials:
        frames, cost = take.seconds * take.fps, _track(studio, take)
        yield Figure(f"{name}: evader track", ours := frames / cost.seconds, "fps")
        yield Figure(f"{name}: its CPU", 1000 * cost.cpu_s / frames, "ms a frame")
        if take.drones:
            yield Figure("held by evader track", studio.held(take, _table(studio, take)), "of frames")
        short, rates = replace(take, seconds=rivals_s), {}
        yield Figure(f"{name}: decoding alone", rivals_s * take.fps / _decoding_s(studio.clip(short)), "fps")
        for rival, run in rivals.items():
            rates[rival] = (rivals_s * take.fps - 1) / run(short).seconds_beyond(starts[rival])
            yield Figure(f"{name}: {rival}", rates[rival], "fps")
            if take.drones:
                yield Figure(f"held by the {rival}", studio.held(short, _table(studio, short)), "of frames")
        *_, (rival, theirs) = rates.items()
        yield Figure(f"{name}: evader track against the {rival}", ours / theirs, "times", least=goal)
        if studio.baseline:
            yield Figure(f"{name}: paper profile against the baseline", rates["paper profile"] / theirs, "times")
    yield Figure("a new drone is confirmed after", _confirmed_after_s(studio), "s", most=1)


def footage(studio: Studio) -> Iterator[Figure]:
    if not studio.footage:
        return
    started_s, frames = time.process_time(), sum(map(_decode, studio.footage))
    decoding_s = time.process_time() - started_s
    with tempfile.TemporaryDirectory(dir=studio.folder) as out:
        cost = measure([*EVADER, "track", *studio.footage, "--out", out])
    yield Figure(f"frames in {len(studio.footage)} clips", frames)
    yield Figure("CPU of decoding alone", 1000 * decoding_s / frames, "ms a frame")
    yield Figure("CPU of evader track", 1000 * cost.cpu_s / frames, "ms a frame")
    yield Figure("evader track against decoding", cost.cpu_s / decoding_s, "times the CPU", most=6)


def stages(studio: Studio) -> Iterator[Figure]:
    for name, drones in ("locked", 1), ("searching", 0):
        for stage, ms in _milliseconds(studio.clip(Take(drones, seconds=studio.seconds))).items():
            yield Figure(f"{name}: {stage}", ms, "ms a frame, one thread")


def given_box(studio: Studio) -> Iterator[Figure]:
    take = Take(seconds=studio.seconds)
    box = studio.true_box(take, 0)
    ours = _track(studio, take, "--box", f"{box.x},{box.y},{box.w},{box.h}")
    yield Figure("given the box: held", studio.held(take, _table(studio, take)), "of frames")
    yield Figure("given the box: speed against CSRT", _csrt_s(studio, take) / ours.seconds, "times", least=2)


def scaling(studio: Studio) -> Iterator[Figure]:
    short = Take(seconds=min(LOOP_S, studio.seconds))
    for take in (*(replace(short, size=size) for size in SIZES), replace(short, drones=50)):
        name, cost = f"{take.size[0]} x {take.size[1]}, {take.drones} in view", _track(studio, take)
        yield Figure(f"{name}: evader track", take.seconds * take.fps / cost.seconds, "fps, with start-up")
        yield Figure(f"{name}: decoding alone", take.seconds * take.fps / _decoding_s(studio.clip(take)), "fps")
    once, tenfold = (_track(studio, Take(seconds=times * studio.seconds)) for times in (1, 10))
    yield Figure("ten times the length: time", tenfold.seconds / once.seconds, "times", most=11)
    yield Figure("ten times the length: memory", tenfold.peak_mb / once.peak_mb, "times", most=1.1)


def _table(studio: Studio, take: Take) -> Path:
    return studio.folder / "tracks" / studio.clip(take).with_suffix(".csv").name


def _track(studio: Studio, take: Take, *options: str) -> Cost:
    (table := _table(studio, take)).unlink(missing_ok=True)
    return measure([*EVADER, "track", studio.clip(take), "--out", table.parent, *options])


def _decode(path: Path) -> int:
    with Clip(path) as clip:
        return sum(1 for _ in clip)


def _decoding_s(path: Path) -> float:
    started_s = time.perf_counter()
    _decode(path)
    return time.perf_counter() - started_s


def _csrt_s(studio: Studio, take: Take) -> float:
    path, box = studio.clip(take), studio.true_box(take, 0)
    started_s, tracker = time.perf_counter(), cv2.TrackerCSRT.create()
    with Clip(path) as clip:
        for frame in clip:
            if frame.number:
                tracker.update(frame.bgr())
            else:
                tracker.init(frame.bgr(), [round(side) for side in (box.x, box.y, box.w, box.h)])
    return time.perf_counter() - started_s


def _confirmed_after_s(studio: Studio) -> float:
    """As the live station would have it, with no filling in backwards."""
    take = Take(seconds=LOOP_S, appears_s=6.0)
    with Clip(studio.clip(take)) as clip:
        for report in track_frames(clip, Site(), load_networks(None, 1)):
            target = report.target if report.time_s >= take.appears_s else None
            if target and studio.true_box(take, report.frame).contains(target.box.centre, 4):
                return report.time_s - take.appears_s
    return float("inf")


class _Timed:
    def __init__(self, name: str, stage: Stage, spent_ns: Counter[str]) -> None:
        self._name, self._stage, self._spent_ns = name, stage, spent_ns
        self.close = stage.close

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        started_ns = time.thread_time_ns()
        outbox = self._stage.step(now_s, inbox)
        self._spent_ns[self._name] += time.thread_time_ns() - started_ns
        return outbox


def _milliseconds(path: Path) -> dict[str, float]:
    """Where the CPU's time goes. Decoding has threads of its own, so it is what the stages leave over."""
    cv2.setNumThreads(1)
    frames, spent_ns, count = RecentFrames(2), Counter[str](), 0
    stages = {
        Role.DETECTION: DetectionStage(frames, load_networks(None, 1)),
        Role.TRACKING: make_tracker(Site(), frames),
        Role.TARGETING: TargetingStage(Site()),
    }
    runner = Lockstep({role: _Timed(role, stage, spent_ns) for role, stage in stages.items()})
    started_ns = time.process_time_ns()
    with Clip(path) as clip:
        for frame in clip:
            frames.put(frame)
            runner.advance(frame.time_s, [FrameReady(frame.number, frame.time_s, *frame.size)])
            count += 1
    spent_ns["decoding"] = time.process_time_ns() - started_ns - spent_ns.total()
    return {name: total / count / 1e6 for name, total in spent_ns.items()}
