"""The other commands, each on a small and a large input."""

import math
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import cv2

from workers.evaluation.bench.studio import LOOP_S, Studio, Take
from workers.evaluation.figure import Figure
from workers.evaluation.station.launching import EVADER, measure
from workers.model.geometry import Size
from workers.recording.read.player import Player
from workers.recording.reader import Session

PICTURES = 10


def commands(studio: Studio) -> Iterator[Figure]:
    yield Figure("start-up: evader --help", measure([*EVADER, "--help"]).seconds, "s")
    for size in (320, 256), (3840, 2160):
        yield from _detect(studio, size)
    for pixels in "640x360", "1920x1080":
        cost = measure([*EVADER, "simulate", "jink", "--seed", studio.seed, "--seconds", LOOP_S, "--size", pixels])
        yield Figure(f"simulate, {pixels}", LOOP_S / cost.seconds, "times real time")
    for take in Take(size=(320, 256), seconds=min(LOOP_S, studio.seconds)), Take(seconds=studio.seconds):
        with tempfile.TemporaryDirectory(dir=studio.folder) as name:
            yield from _session(studio, take, Path(name))


def detect(studio: Studio) -> Iterator[Figure]:
    return _detect(studio, (1600, 900), most_s=0.33)


def _detect(studio: Studio, size: Size, most_s: float = math.inf) -> Iterator[Figure]:
    camera, name = studio.camera(Take(size=size)), "detect, {} x {}".format(*size)
    with tempfile.TemporaryDirectory(dir=studio.folder) as folder:
        paths = [Path(folder, f"{number}.jpg") for number in range(PICTURES)]
        for number, path in enumerate(paths):
            path.write_bytes(cv2.imencode(".jpg", camera.frame(number, number).bgr())[1].tobytes())
        one, every = (measure([*EVADER, "detect", *some, f"--out={folder}/found.csv"]) for some in (paths[:1], paths))
    yield Figure(f"{name}: one picture, with start-up", one.seconds, "s")
    yield Figure(f"{name}: each further picture", every.seconds_beyond(one) / (PICTURES - 1), "s", most=most_s)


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
