"""`evader track`, beside decoding, the paper's cascade and OpenCV's CSRT."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2

from workers.capture.clip import Clip
from workers.detection.network import load_networks
from workers.detection.stage import DetectionStage
from workers.evaluation.bench.studio import FULL_HD, LOOP_S, Studio, Take
from workers.evaluation.figure import Figure
from workers.evaluation.station.filming import LEAN_MBPS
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


def against_baselines(studio: Studio) -> Iterator[Figure]:
    locked = Take(seconds=studio.seconds)
    lean = f"locked at {LEAN_MBPS} Mbit/s", replace(locked, mbps=LEAN_MBPS), 3
    for name, take, goal in (("locked", locked, 3), lean, ("searching", replace(locked, drones=0), 15)):
        clip, ours = studio.clip(take), _track(studio, take)
        yield Figure(f"{name}: decoding alone", _decoding_s(clip), "s")
        yield Figure(f"{name}: evader track", ours.seconds, "s")
        if take.drones:
            yield Figure(f"{name}: held", studio.held(take, _table(studio, take)), "of frames")
        theirs = _baseline(studio, take)
        yield Figure(f"{name}: {'baseline' if studio.baseline else 'paper profile'}", theirs.seconds, "s")
        if take.drones:
            yield Figure(f"{name}: held by that", studio.held(take, _table(studio, take)), "of frames")
        yield Figure(f"{name}: speed against that", theirs.seconds / ours.seconds, "times", least=goal)
        for stage, ms in _milliseconds(clip).items():
            yield Figure(f"{name}: {stage}", ms, "ms a frame, one thread")
    yield Figure("a new drone is confirmed after", _confirmed_after_s(studio), "s", most=1)
    box = studio.true_box(locked, 0)
    ours = _track(studio, locked, "--box", f"{box.x},{box.y},{box.w},{box.h}")
    yield Figure("given the box: held", studio.held(locked, _table(studio, locked)), "of frames")
    yield Figure("given the box: speed against CSRT", _csrt_s(studio, locked) / ours.seconds, "times", least=2)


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


def _baseline(studio: Studio, take: Take) -> Cost:
    if not studio.baseline:
        return _track(studio, take, "--profile", "paper")
    return measure([*studio.baseline, _table(studio, take).parent, studio.clip(take)])


def _decoding_s(path: Path) -> float:
    started_s = time.perf_counter()
    with Clip(path) as clip:
        for _ in clip:
            pass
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
