"""Sessions outlive releases, and folders that are not ours to read or write are left alone."""

import json
import random
import shutil
from contextlib import suppress
from pathlib import Path
from typing import get_args

import msgspec
import pytest

from tests.recording.rig import Rig, contents, label_of, labels
from workers.model.driver import Drive
from workers.model.errors import BadInput
from workers.model.geometry import Bearing, Box, Motion, Pose
from workers.model.messages.control import Mode
from workers.model.messages.tracking import TrackStatus
from workers.recording.export.evidence import export
from workers.recording.format import records
from workers.recording.format.folder import check_folder
from workers.recording.read.player import Player
from workers.recording.reader import Session

# Written by the first release. Never make it again: a later format gets a sample of its own.
VERSION_1 = Path(__file__).parent / "version-1"
DOCS = Path(__file__).parents[2] / "docs" / "sessions.md"


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(VERSION_1, tmp_path / "session")


def test_the_version_1_sample_means_what_it_always_meant(tmp_path):
    session = Session(VERSION_1)
    timeline, moment = session.timeline, session.moment(0.65)

    assert labels(session) == list(range(21))
    assert (session.damage, timeline.closed, timeline.rejected(0)) == ([], True, {9})
    assert (label_of(moment.frame.y), moment.overlay.utc_text) == (3, "2027-01-15 08:00:00.600 UTC")
    assert (moment.site.name, moment.site.north_deg, moment.site.clock_checked) == ("North gate", 40.0, True)
    assert (moment.report.target.box, moment.report.motion) == (Box(43, 60, 16, 10), Motion(-2, 0.5, 1.01, 0.1))
    assert [track.status for track in moment.report.tracks] == [
        TrackStatus.CONFIRMED,
        TrackStatus.CANDIDATE,
        TrackStatus.IGNORED,
    ]
    assert (moment.status.pose, moment.status.target) == (Pose(0.3, 12, 20), Bearing(1.3, 12.5))
    assert (moment.status.drive, moment.status.zoom, moment.status.error_deg) == (Drive(2, -1, 0), 3, (1, 0.5))
    assert [item.mode for item in timeline.steering] == [
        *(Mode.WATCHING, Mode.LOOKING, Mode.FOLLOWING, Mode.COASTING, Mode.SEARCHING, Mode.MANUAL, Mode.CALIBRATING)
    ]
    [sighting], [gap], [mark], [note] = timeline.sightings, timeline.gaps, timeline.marks, session.notes
    assert (sighting.track, sighting.start_s, sighting.end_s, sighting.thumbnail.exists()) == (7, 0, 1.6, True)
    assert (gap.start_s, gap.end_s, gap.text) == (3.0, 4.0, "The stream ended.")
    assert (mark.time_s, mark.text, mark.picture.exists(), note.text) == (1.0, "Over the fence", True, "Reported.")
    assert [entry.kind for entry in timeline.notices] == ["sighting", "clock"]
    assert (timeline.camera(1), timeline.camera(5)) == (("", False), ("Dome", True))
    assert export(session, tmp_path / "out").frame_count == 21


def test_every_line_of_the_sample_is_still_understood():
    lines = (VERSION_1 / "log.jsonl").read_bytes().splitlines()
    kinds = {type(msgspec.json.decode(line, type=records.AnyRecord)) for line in lines}
    assert len(kinds) == 19


def test_every_record_and_field_is_documented():
    rows = {
        line.split("`")[1]: line for line in DOCS.read_text(encoding="utf-8").splitlines() if line.startswith("| `")
    }
    for kind in get_args(records.AnyRecord):
        assert all(f"`{field}`" in rows[kind.__struct_config__.tag] for field in kind.__struct_fields__[1:])


def test_records_and_fields_that_a_later_release_adds_are_passed_over(copy):
    lines = [json.loads(line) | {"later": 1} for line in (copy / "log.jsonl").read_text().splitlines()]
    (copy / "log.jsonl").write_text("".join(f'{json.dumps(line)}\r\n{{"is":"weather","t_ms":1}}\n' for line in lines))
    (copy / "index.jsonl").unlink()

    session, sample = Session(copy), Session(VERSION_1)

    assert [moment.overlay for moment in session.moments()] == [moment.overlay for moment in sample.moments()]


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        (None, "not an Evader session"),
        (b"", "damaged"),
        (b'{"format": "evader-sess', "damaged"),
        (b"\xff\xfe\x00", "damaged"),
        (b'{"format": "evader-session", "version": 1}', "damaged"),
        (b'{"windows": []}', "another program"),
        (b'{"format": "evader-session", "version": 3, "began": "later"}', "newer Evader"),
    ],
)
def test_a_damaged_foreign_or_newer_folder_is_named_as_such_and_left_untouched(copy, manifest, words):
    (copy / "session.json").unlink()
    if manifest is not None:
        (copy / "session.json").write_bytes(manifest)
    before = contents(copy)

    with pytest.raises(BadInput, match=words):
        Session(copy)
    for resume in True, False:
        with pytest.raises(BadInput):
            check_folder(copy, resume)
    assert contents(copy) == before


def test_a_session_whose_video_is_all_rubbish_is_refused(copy):
    for path in (copy / "video").iterdir():
        path.write_bytes(random.Random(0).randbytes(path.stat().st_size))

    with pytest.raises(BadInput, match="damaged"):
        Session(copy)


@pytest.mark.parametrize("seed", range(12))
def test_scrambled_bytes_give_a_replay_or_a_message_and_never_a_crash(copy, tmp_path, seed):
    chance = random.Random(seed)
    for path, data in sorted(contents(copy).items()):
        scrambled = bytearray(data)
        for _ in range(len(data) // 400 * (path.name != "session.json")):
            scrambled[chance.randrange(len(data))] = chance.choice(b"0123456789e-\xff\0")
        path.write_bytes(scrambled)
    before = contents(copy)

    with suppress(BadInput):
        player = Player(Session(copy))
        player.step(25)
        player.step(-5)
        export(player.session, tmp_path / "out")

    assert contents(copy) == before


def test_recording_into_a_session_overwrites_nothing(copy):
    before = contents(copy)
    with pytest.raises(BadInput, match="never overwritten"):
        Rig(copy)
    assert contents(copy) == before


def test_recording_into_a_file_is_refused(tmp_path):
    (tmp_path / "file").write_text("mine")
    for path in tmp_path / "file", tmp_path / "file" / "below":
        with pytest.raises(BadInput, match="Nothing can be recorded"):
            check_folder(path, resume=False)
