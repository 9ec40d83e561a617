"""The other commands, each on a small and a large input."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import cv2

from workers.evaluation.bench.studio import FULL_HD, LOOP_S, Studio, Take
from workers.evaluation.figure import Figure
from workers.evaluation.station.launching import EVADER, measure
from workers.recording.read.player import Player
from workers.recording.reader import Session

PICTURES = 10


def commands(studio: Studio) -> Iterator[Figure]:
    yield Figure("start-up: evader --help", measure([*EVADER, "--help"]).seconds, "s")
    with tempfile.TemporaryDirectory(dir=studio.folder) as name:
        for width, height in (320, 256), FULL_HD, (3840, 2160):
            seconds = _detect_s(studio, Take(size=(width, height)), Path(name))
            yield Figure(f"detect, {PICTURES} pictures of {width} x {height}", seconds, "s")
    for size in "640x360", "1920x1080":
        cost = measure([*EVADER, "simulate", "jink", "--seed", studio.seed, "--seconds", LOOP_S, "--size", size])
        yield Figure(f"simulate, {size}", LOOP_S / cost.seconds, "times real time")
    for take in Take(size=(320, 256), seconds=min(LOOP_S, studio.seconds)), Take(seconds=studio.seconds):
        with tempfile.TemporaryDirectory(dir=studio.folder) as name:
            yield from _session(studio, take, Path(name))


def _detect_s(studio: Studio, take: Take, folder: Path) -> float:
    camera, paths = studio.camera(take), [folder / f"{number}.jpg" for number in range(PICTURES)]
    for number, path in enumerate(paths):
        path.write_bytes(cv2.imencode(".jpg", camera.frame(number, number).bgr())[1].tobytes())
    return measure([*EVADER, "detect", *paths, "--out", folder / "found.csv"]).seconds


def _session(studio: Studio, take: Take, folder: Path) -> Iterator[Figure]:
    name, session = f"{take.seconds:g} s of {take.size[0]} x {take.size[1]}", folder / "session"
    measure([*EVADER, "run", "--source", studio.clip(take), "--auto", "--record", session])
    yield Figure(f"export, {name}", measure([*EVADER, "export", session, "--out", folder / "export"]).seconds, "s")
    started_s, player = time.perf_counter(), Player(Session(session))
    player.play()
    ticks = 0
    while player.playing:
        player.advance(ticks / take.fps)
        ticks += 1
    yield Figure(f"playback, {name}", take.seconds / (time.perf_counter() - started_s), "times real time")
