import json
import shutil
from datetime import date
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.archive.rig import DAY_S, record
from tests.recording.rig import START_UTC_S, encoded
from tests.recording.test_format import VERSION_1
from workers.archive.days import read_day
from workers.archive.sighting_log import FILE, Query, SightingLog
from workers.cli.app import app
from workers.model.errors import BadInput
from workers.training.datasets.sessions import read_session
from workers.training.examples import DRONE, OTHER, REJECTED, UNSURE

ROOF = "Roof'; --\x1b[2J"


def day(number):
    return date.fromtimestamp(START_UTC_S + number * DAY_S)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sessions")
    record(folder, 0, seen=[1, 7])
    record(folder, 7, seen=[2], site=ROOF)
    record(folder, 8, seen=[2], source="sim://jink")
    record(folder, 9, seen=[2], source="/videos/clip.mp4")
    return folder


@pytest.fixture
def folder(recorded, evader_home):
    return shutil.copytree(recorded, evader_home / "sessions")


def sightings(*options):
    return CliRunner().invoke(app, ["sightings", *map(str, options)], catch_exceptions=False).stdout


def found(*options):
    return [json.loads(line) for line in sightings(*options, "--json").splitlines()]


def test_sightings_of_all_sessions_are_listed_newest_first_with_direction_and_thumbnail(folder):
    rows = found()

    assert [(row["site"], row["utc_s"] - START_UTC_S) for row in rows] == [
        (ROOF, 7 * DAY_S + 2),
        ("Gate", 7),
        ("Gate", 1),
    ]
    assert (rows[2]["bearing_deg"], rows[2]["elevation_deg"]) == pytest.approx((35.3, 11.9), abs=0.15)
    assert all(Path(row["thumbnail"]).read_bytes().startswith(b"\xff\xd8") for row in rows)
    assert "035°, elevation +12°" in sightings()
    assert "\x1b" not in CliRunner().invoke(app, ["sightings"], color=True).stdout


def test_they_are_found_by_day_and_site_and_practice_and_files_are_kept_apart(folder):
    asked = [("--on", day(0)), ("--since", day(1)), ("--until", day(7)), ("--on", day(3)), ("--site", ROOF)]

    assert [len(found(*options)) for options in asked] == [2, 1, 3, 0, 1]
    assert [row["origin"] for origin in ("practice", "file") for row in found("--from", origin)] == ["practice", "file"]


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(b"not a database" * 99)])
def test_labels_are_searched_and_totalled_and_outlive_the_log(folder, harm):
    name = found()[1]["name"]
    sightings("label", name, "drone")
    sightings("label", name, "bird")
    before = found()

    harm(folder / FILE)

    assert found() == before
    assert [row["name"] for row in found("--label", "bird")] == [name]
    assert [(week["all"], week["bird"], week["none"]) for week in found("--weeks")] == [(1, 0, 1), (2, 1, 1)]
    assert {date.fromisoformat(week["week"]).weekday() for week in found("--weeks")} == {0}


@pytest.mark.parametrize(("label", "kind"), [("ours", DRONE), ("bird", OTHER), ("other", REJECTED), ("none", DRONE)])
def test_training_learns_a_sighting_as_it_was_labelled(folder, label, kind):
    [row] = found("--site", ROOF)
    sightings("label", row["name"], label)

    kinds = {int(each[0]) for example in read_session(folder / row["session"], False) for each in example.labels}

    assert kinds - {UNSURE} == {kind}


def test_a_sighting_is_exported_by_its_name(folder, tmp_path):
    said = sightings("export", found()[0]["name"], "--out", tmp_path / "out", "--reference", "4471/27")

    assert "Exported 10 frames" in said  # 6, after a lead-in from the session's start
    assert "4471/27" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_the_log_follows_sessions_that_grow_arrive_and_go(tmp_path):
    log, rig = SightingLog(tmp_path), record(tmp_path, 1, seen=[1], close=False)
    assert (log.refresh(), log.refresh(), len(log.find(Query()))) == (True, False, 1)

    rig.wait(70)
    rig.stream(encoded("h264", 24, group=10), fps=2)
    old = shutil.copytree(VERSION_1, tmp_path / "old")
    log.refresh()
    assert [each.site for each in log.find(Query())] == ["Gate", "Gate", "North gate"]

    shutil.rmtree(rig.close())
    (old / "session.json").write_text("{")
    log.refresh()
    assert log.find(Query()) == []


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--on", "15/1"), "not a day"),
        (("--label", "kite"), "drone, ours"),
        (("--folder", "nowhere"), "no folder"),
        (("label", "../x/1", "bird"), "no sighting"),
        (("label", "x/1", "kite"), "no label"),
    ],
)
def test_a_mistake_is_named(options, words):
    with pytest.raises(BadInput, match=words):
        sightings(*options)


def test_with_no_sessions_there_are_no_sightings_and_nothing_is_made(evader_home):
    assert (sightings(), list(evader_home.iterdir())) == ("No sightings.\n", [])


@pytest.mark.parametrize(("text", "back"), [("today", 0), ("Yesterday", 1), ("last Tuesday", 3), ("fri", 7)])
def test_days_are_typed_as_people_say_them(text, back):
    assert (date(2027, 1, 15) - read_day(text, date(2027, 1, 15))).days == back
