"""The log of sightings, with ten thousand in it."""

import json
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from workers.archive.sighting_log import LABEL_NAMES, SightingLog
from workers.config.folders import name_at
from workers.evaluation.bench.studio import Studio
from workers.evaluation.figure import Figure
from workers.evaluation.station.launching import measure
from workers.recording.format import records
from workers.recording.format.additions import LABELS, SightingLabel, append
from workers.recording.format.folder import STILLS, manifest_bytes, thumbnail_path, write_manifest
from workers.recording.format.journal import JournalWriter
from workers.recording.write.encode import jpeg

DAYS, A_DAY = 250, 40
FIRST_UTC_S = 1_780_000_000.0


def sightings(studio: Studio) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(dir=studio.folder) as name:
        folder, chance = Path(name), random.Random(studio.seed)
        for day in range(DAYS):
            _write_day(folder, FIRST_UTC_S + 86_400 * day, chance)
        started_s = time.perf_counter()
        SightingLog(folder).refresh()
        rebuilt_s = time.perf_counter() - started_s
        found = json.loads(measure([sys.executable, "-m", "evader_gui.bench.log", folder]).output.splitlines()[-1])
    yield Figure(f"rebuilding the log from {DAYS} sessions of events alone", rebuilt_s, "s")
    yield Figure("sightings listed", found["listed"], least=DAYS * A_DAY)
    yield Figure("opening the list, to its paint", found["open_s"], "s", most=0.5)
    yield Figure("filtering it, worst", found["filter_s"], "s", most=0.5)
    yield Figure("CPU time of either, worst", found["cpu_s"], "s")


def _write_day(folder: Path, utc_s: float, chance: random.Random) -> None:
    session = folder / name_at(utc_s)
    (session / STILLS).mkdir(parents=True)
    manifest = records.Manifest(records.FORMAT, records.VERSION, utc_s, "rtsp://camera.example")
    write_manifest(session, manifest_bytes(manifest))
    journal = JournalWriter(session)
    thumbnail = jpeg(np.full((144, 192, 3), chance.randrange(256), np.uint8))
    journal.add(records.Started(0, "bench"), records.SiteRecord(0, chance.choice(("North gate", "Apron", "Tower"))))
    for number in range(1, A_DAY + 1):
        t_ms = number * 2_000_000
        journal.add(records.Sighted(t_ms, number, number), records.Lost(t_ms + 9000, number, "left the picture"))
        journal.flush(end_block=True)
        thumbnail_path(session, number, t_ms).write_bytes(thumbnail)
    journal.close()
    append(session / LABELS, SightingLabel(utc_s, 1, chance.choice(LABEL_NAMES)))
