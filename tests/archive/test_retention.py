import json
import shutil

import pytest

from tests.archive.rig import DAY_S, record, video_starts_s
from tests.recording.rig import START_UTC_S, contents
from workers.archive.retention import HEADROOM_BYTES, Retention
from workers.evaluation.unattended.week import Week, live_through
from workers.recording.export.evidence import export
from workers.recording.reader import Session
from workers.recording.write.store import RESUME_BYTES


def tidy(folder, day, keep_days=7, room_bytes=10**12):
    def free(_):
        return RESUME_BYTES + HEADROOM_BYTES + room_bytes - sum(map(len, contents(folder).values()))

    Retention(folder, free).tidy("Gate", keep_days, START_UTC_S + day * DAY_S)


def test_old_video_goes_but_for_sightings_marks_notes_and_their_lead_in(tmp_path):
    old, new = record(tmp_path, 0, 420, seen=[100], marked=[225]), record(tmp_path, 2, 60)
    Session(old).add_note("Heard something.", START_UTC_S, 375)

    tidy(tmp_path, day=8)

    assert video_starts_s(old) == [60, 90, 120, 180, 210, 240, 330, 360, 390]
    assert video_starts_s(new) == [0, 30]
    [entry] = map(json.loads, (old / "deleted.jsonl").read_text().splitlines())
    assert [round(t_ms / 1000) for t_ms in entry["parts"]] == [0, 30, 150, 270, 300]
    session = Session(old)
    assert (session.damage, {gap.text for gap in session.timeline.gaps}) == ([], {"Video was deleted after 7 days."})
    assert export(session, tmp_path / "out", session.timeline.sightings[0]).frame_count == 10 + 6  # with its lead-in


def test_a_lead_in_is_kept_in_the_session_before(tmp_path):
    before = record(tmp_path, 0, 90)
    record(tmp_path, 90 / DAY_S, 12, seen=[5])

    tidy(tmp_path, day=8)

    assert video_starts_s(before) == [60]


def test_a_low_disk_loses_its_oldest_video_first_and_no_more_than_it_needs(tmp_path):
    first, second, third = record(tmp_path, 0, 90, seen=[5]), record(tmp_path, 1, 90), record(tmp_path, 2, 90)
    sizes = {path: len(data) for path, data in contents(tmp_path).items()}
    spare = sizes[sorted((first / "video").iterdir())[2]]

    tidy(tmp_path, day=3, room_bytes=sum(sizes.values()) - spare - 1000)

    assert [video_starts_s(each) for each in (first, second, third)] == [[0, 30], [30, 60], [0, 30, 60]]


def test_a_full_disk_takes_only_this_sites_own_uneventful_files(tmp_path):
    folder = tmp_path / "sessions"
    empty, cluttered, eventful = record(folder, 0), record(folder, 1), record(folder, 2, seen=[2])
    (cluttered / "video" / "mine.mkv").write_bytes(b"mine")
    (folder / "holiday" / "video").mkdir(parents=True)
    (folder / "holiday" / "video" / "0000000000.mkv").write_bytes(b"mine")
    (folder / "holiday" / "session.json").write_text('{"format": "other"}')
    (folder / "linked").symlink_to(record(tmp_path, 0.5))
    untouched = [eventful, record(folder, 3, site="Roof"), record(folder, 9), folder / "holiday", folder / "linked"]
    before = [contents(each.resolve()) for each in untouched]

    tidy(folder, day=9 + 60 / DAY_S, room_bytes=0)

    assert [contents(each.resolve()) for each in untouched] == before
    assert (empty.exists(), list(contents(cluttered).values())) == (False, [b"mine"])
    entries = map(json.loads, (folder / "deleted.jsonl").read_text().splitlines())
    assert [entry["session"] for entry in entries] == [empty.name, cluttered.name]


def test_a_session_that_is_being_recorded_is_never_removed(tmp_path):
    rig = record(tmp_path, close=False)

    tidy(tmp_path, day=8, room_bytes=0)

    assert Session(rig.close()).timeline.closed


def test_nothing_is_deleted_that_cannot_be_logged_and_the_rest_goes_on(tmp_path):
    stuck = record(tmp_path, 0)
    other = shutil.copytree(stuck, tmp_path / "copy")
    (stuck / "deleted.jsonl").mkdir()

    with pytest.raises(IsADirectoryError):
        tidy(tmp_path, day=8)

    assert (video_starts_s(stuck), video_starts_s(other)) == ([0], [])


def test_days_with_power_cuts_on_a_small_disk_lose_no_sighting(tmp_path):
    week = Week(tmp_path, days=2, cuts=2, sightings=4, room_bytes=205 * 10**6, step_s=100)

    figures = list(live_through(week))

    assert [str(figure) for figure in figures if not figure.met] == []
    assert figures[1].value < 0.7 * figures[0].value
