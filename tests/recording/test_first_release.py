"""A closed-loop flight that release 0.1.0 recorded, beside what its own reader made of each frame."""

import json
import shutil
from pathlib import Path

from msgspec.structs import astuple

from workers.archive.sighting_log import Query, SightingLog
from workers.model.overlay import bearing_text
from workers.recording.export.evidence import export
from workers.recording.reader import Session

SAMPLE = Path(__file__).with_name("first-release")


def test_every_frame_reads_as_it_did_then():
    session = Session(SAMPLE / "session")

    read = [
        [
            moment.overlay.utc_text,
            bearing_text(moment.overlay.direction, moment.site.north_deg),
            moment.status.mode,
            [[track.number, track.status, *astuple(track.box)] for track in moment.report.tracks],
        ]
        for moment in session.moments()
    ]

    assert read == list(map(json.loads, (SAMPLE / "as-read.jsonl").read_text(encoding="utf-8").splitlines()))
    assert session.damage == []
    assert [each.text for each in (*session.timeline.marks, *session.notes)] == ["Over the fence", "Reported."]


def test_its_sighting_is_logged_and_it_is_exported(tmp_path):
    folder = shutil.copytree(SAMPLE / "session", tmp_path / "sessions" / "old")
    (log := SightingLog(folder.parent)).refresh()

    [sighting] = log.find(Query("practice"))

    assert (sighting.site, sighting.bearing_from) == ("North gate", "north")
    assert (folder.parent / sighting.thumbnail).is_file()
    assert export(Session(folder), tmp_path / "evidence").frame_count == 20
