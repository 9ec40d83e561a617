"""An export is that of the session as it was recorded, or says what has happened to it."""

import random
import re
import shutil

import pytest
from typer.testing import CliRunner

from tests.recording.reports import Page, rows_of
from tests.recording.rig import START_UTC_S, Rig, contents, encoded, following
from tests.recording.test_format import VERSION_1
from workers.cli.app import app
from workers.model.errors import BadInput
from workers.model.messages.operator import Mark
from workers.recording.export.evidence import export
from workers.recording.format import journal, segments
from workers.recording.reader import Session


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Three parts, several seals, two stills and two notes."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(segments, "PART_MS", 100)
        patch.setattr(journal, "BLOCK_MS", 100)
        rig = Rig(tmp_path_factory.mktemp("session"))
        rig.script = lambda ready, label: [*following(ready, label), *[Mark(ready.frame, "Fence")] * (label == 5)]
        rig.stream(encoded("h264", 12, group=4))
        session = Session(rig.close())
    for text in "Reported.", "Collected.":
        session.add_note(text, START_UTC_S + 60)
    return session.folder


@pytest.fixture
def copy(recorded, tmp_path):
    return shutil.copytree(recorded, tmp_path / "session")


def change_one_thing(folder, chance):
    path = chance.choice(sorted(path for path, data in contents(folder).items() if data))
    data, lines = path.read_bytes(), path.read_bytes().splitlines(True)
    at, line = chance.randrange(len(data)), chance.randrange(len(lines))
    digit = chance.choice([found.start() for found in re.finditer(rb"\d", data)] or [at])
    changes = {
        "flip a bit": data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :],
        "change a digit": data[:digit] + (b"2" if data[digit] == ord("1") else b"1") + data[digit + 1 :],
        "zero a stretch": data[:at] + bytes(len(data[at : at + 100])) + data[at + 100 :],
        "cut": data[:at],
        "cut at a line": b"".join(lines[:line]),
        "drop a line": b"".join(lines[:line] + lines[line + 1 :]),
        "repeat a line": b"".join(lines[: line + 1] + lines[line:]),
        "append a line": data + lines[line],
        "save with CRLF": data.replace(b"\n", b"\r\n"),
    }
    match kind := chance.choice([*changes, "delete", "copy"]):
        case "delete":
            path.unlink()
        case "copy":
            shutil.copy(path, path.with_stem(f"{path.stem[:-1]}9"))
        case _:
            path.write_bytes(changes[kind])
    return f"{kind}: {path.name}"


@pytest.mark.parametrize("first_seed", range(0, 200, 50))
def test_after_any_one_change_an_export_is_identical_or_says_what_is_damaged(
    recorded, tmp_path, undrawn_chart, first_seed
):
    def exported(folder, out):
        done = export(Session(folder), out)
        return done, {path.relative_to(out): data for path, data in contents(out).items()}

    sound, true = exported(recorded, tmp_path / "true")
    assert sound.damage == sound.remarks == []
    for seed in range(first_seed, first_seed + 50):
        folder, out = shutil.copytree(recorded, tmp_path / f"s{seed}"), tmp_path / f"out{seed}"
        change = change_one_thing(folder, random.Random(seed))
        try:
            done, files = exported(folder, out)
        except BadInput as refusal:
            assert "session.json" in change, refusal
            continue
        if files != true:
            text = Page(out / "report.html").text
            assert done.damage, (change, [name for name in files if files[name] != true.get(name)])
            assert text.index(done.damage[0]) < text.index("How sure this is")
            assert "index" not in change


def test_one_digit_in_the_index_moves_no_time(copy):
    index = copy / "index.jsonl"
    index.write_bytes(index.read_bytes().replace(b'"utc_s":18000', b'"utc_s":18001'))

    assert Session(copy).moment(0).utc_s == START_UTC_S


def test_an_edited_session_is_exported_under_a_warning_and_fails_the_command(copy, tmp_path):
    log = copy / "log.jsonl"
    log.write_bytes(b"".join(line for line in log.read_bytes().splitlines(True) if b'"is":"tracks"' not in line))
    (copy / "index.jsonl").unlink()

    result = CliRunner().invoke(app, ["export", str(copy), "--out", str(tmp_path / "out")])

    assert result.exit_code == 1
    assert "log.jsonl has been changed between 0:00 and 0:01" in result.output
    assert len(rows_of(tmp_path / "out")) == 12


def test_carrying_on_vouches_for_no_earlier_change(copy, tmp_path):
    log = copy / "log.jsonl"
    log.write_bytes(log.read_bytes().replace(b"Fence", b"Field"))
    rig = Rig(copy, now_s=9.0, utc_s=START_UTC_S + 1, resume=True)
    rig.raw(range(3))

    assert "log.jsonl has been changed" in export(Session(rig.close()), tmp_path / "out").damage[0]


def test_a_crash_is_no_damage_and_what_it_left_unhashed_is_named(tmp_path):
    rig = Rig(tmp_path / "s")
    rig.stream(encoded("h264", 20))
    crashed = shutil.copytree(rig.folder, tmp_path / "crashed")
    rig.close()
    again = Rig(crashed, now_s=9.0, utc_s=START_UTC_S + 0.7, resume=True)
    again.raw(range(3))

    done = export(Session(again.close()), tmp_path / "out")

    assert done.damage == []
    assert "hashed only afterwards" in done.remarks[-2]
    assert done.remarks[-1] == "Not yet hashed when recording stopped: 0000000000.mkv."


def test_a_version_1_session_is_marked_as_unhashed_and_its_password_stays_behind(tmp_path):
    source = "rtsp://***@camera.example/hunter 2/live?jwt=hunter2"
    folder = shutil.copytree(VERSION_1, tmp_path / "s")
    for name in "session.json", "log.jsonl", "index.jsonl":
        text = re.sub(r'("source": ?)"\w+://[^"]*"', rf'\1"{source}"', (folder / name).read_text())
        (folder / name).write_text(text.replace("The stream ended.", f"No video from {source}: it ended."))
    assert (folder / "log.jsonl").read_text().count(source) >= 2

    done = export(Session(folder), tmp_path / "out")

    text = Page(tmp_path / "out/report.html").text
    assert (done.frame_count, done.damage) == (21, [])
    assert "kept no hashes" in text
    assert "No video from rtsp://camera.example: it ended." in text
    assert not any(b"hunter" in data for data in contents(tmp_path / "out").values())


def test_frames_that_were_recorded_and_do_not_play_are_counted(copy, tmp_path, monkeypatch):
    pictures = Session._pictures
    monkeypatch.setattr(Session, "_pictures", lambda session, span: list(pictures(session, span))[:9])

    [damage] = export(Session(copy), tmp_path / "out").damage

    assert damage.startswith("3 of the 12 recorded frames")
