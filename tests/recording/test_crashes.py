"""A crash, a cut file or a failing disk costs a moment, never the session."""

import math
import random
import shutil
import signal

import numpy as np
import pytest
from msgspec.structs import replace

from tests.recording.rig import START_UTC_S, Rig, contents, decoded, drone, encoded, following, labels
from workers.model.errors import BadInput
from workers.model.geometry import Box
from workers.model.messages.operator import Mark, SetRecording, Steer
from workers.model.site import Site
from workers.recording.export.evidence import export
from workers.recording.format import segments
from workers.recording.format.folder import check_folder
from workers.recording.reader import Session, can_carry_on


def killed(rig, name):
    """The recorder buffers nothing in files, so a copy is what SIGKILL would leave."""
    return shutil.copytree(rig.folder, rig.folder.with_name(name))


@pytest.fixture
def rig(tmp_path):
    rig = Rig(tmp_path / "s")
    rig.script = following
    yield rig
    rig.close()


@pytest.mark.parametrize(("kind", "fps"), [("h264", 30), ("hevc", 30), ("h264", 5)])
def test_a_kill_at_any_moment_loses_under_a_second(rig, monkeypatch, undrawn_chart, kind, fps):
    monkeypatch.setattr(segments, "PART_MS", 1500)
    moments = random.Random(0).sample(range(10, 100), 17)

    for index in rig.streaming(encoded(kind, 100), fps=fps):
        if index in moments:
            session = Session(killed(rig, f"killed-{index}"))
            played = labels(session)
            assert set(played) >= set(range(index - fps // 2))
            assert not session.timeline.closed
            assert session.damage == []
            assert export(session, session.folder.with_name(f"out-{index}")).frame_count == len(played)


@pytest.mark.parametrize("seed", range(8))
def test_files_cut_at_random_bytes_play_up_to_the_last_whole_group(rig, tmp_path, seed):
    packets, described = encoded("h264-b", 200)
    rig.stream((packets, described))
    chance, folder = random.Random(seed), rig.close()
    video, log = folder / "video" / "0000000000.mkv", folder / "log.jsonl"
    for path in video, log, folder / "index.jsonl":
        data = path.read_bytes()
        path.write_bytes(data[: chance.randrange(len(data) // 4, len(data))])
    kept, before = video.read_bytes(), contents(folder)
    whole = next((index for index, (_, data, _) in enumerate(packets) if data[-12:] not in kept), len(packets))
    logged = log.read_bytes().rpartition(b"\n")[0].count(b'"is":"tracks"')

    session = Session(folder)
    exported = export(session, tmp_path / "out")

    played = labels(session)
    assert played[: whole // 30 * 30] == list(range(whole // 30 * 30))
    assert all(moment.examined for moment, label in zip(session.moments(), played, strict=True) if label < logged)
    assert exported.frame_count == len(played) == len(decoded(tmp_path / "out" / "video.mp4"))
    assert contents(folder) == before


def test_video_plays_without_its_log_and_the_loss_is_named(rig):
    rig.stream(encoded("h264", 100))
    folder = rig.close()
    (folder / "log.jsonl").unlink()
    (folder / "index.jsonl").unlink()

    session = Session(folder)

    assert labels(session) == list(range(100))
    assert session.damage == ["log.jsonl is missing or cut short."]
    assert session.moment(1.0).utc_s == START_UTC_S + 1


def test_a_lost_index_changes_nothing(rig):
    rig.raw(range(60), fps=5)
    folder = rig.close()
    before = Session(folder).timeline
    (folder / "index.jsonl").write_text("rubbish\n")

    after = Session(folder).timeline

    assert (after.sightings, after.steering, after.closed) == (before.sightings, before.steering, True)


@pytest.mark.parametrize("clock_s", [5.0, -3600.0], ids=["clock right", "clock set back"])
def test_a_restarted_recorder_carries_on_and_overwrites_nothing(rig, clock_s):
    rig.stream(encoded("h264", 100))
    folder = killed(rig, "killed")
    with (folder / "log.jsonl").open("ab") as log:
        log.write(b'{"is":"pic')
    before = contents(folder)
    assert can_carry_on(folder)

    again = Rig(folder, now_s=12.0, utc_s=START_UTC_S + clock_s, resume=True)
    again.script = following
    again.raw(range(200, 230))
    session = Session(again.close())

    assert all(path.read_bytes().startswith(data) for path, data in before.items())
    assert labels(session)[:95] == list(range(95))
    assert labels(session)[-30:] == list(range(200, 230))
    last = session.moment(session.duration_s)
    assert (last.status.pose.pan_deg, last.utc_s) == pytest.approx((22.9, START_UTC_S + clock_s + 29 / 30), abs=0.002)
    assert [sighting.number for sighting in session.timeline.sightings] == [1, 2]
    assert [gap.text for gap in session.timeline.gaps] == ["The recorder was not running."] * (clock_s > 0)
    assert not can_carry_on(folder)


def test_two_recorders_never_share_a_session(rig):
    with pytest.raises(BadInput, match="Another Evader is recording"):
        check_folder(rig.folder, resume=True)
    assert not can_carry_on(rig.folder)


def test_a_full_disk_is_told_at_once_and_recording_resumes_when_there_is_room(rig, limit_file_size):
    told = {}
    for index in rig.streaming(encoded("h264", 300)):
        if index in (45, 170):
            limit_file_size(0 if index == 45 else None)
        if index == 100:
            rig.send(Mark(None, "while full"))
        told[index] = rig.status
    session = Session(rig.close())

    assert told[44].last_write_s == pytest.approx(told[44].time_s, abs=0.3)
    assert all(told[index].last_write_s is None and told[index].text for index in range(60, 170))
    assert told[299].last_write_s and not told[299].text
    assert labels(session)[:40] == list(range(40))
    assert labels(session)[-60:] == list(range(240, 300))
    assert [mark.text for mark in session.timeline.marks] == ["while full"]
    assert "disk" in session.timeline.gaps[0].text


def test_a_disk_that_is_full_from_the_start_is_waited_for(tmp_path, limit_file_size):
    limit_file_size(0)
    rig = Rig(tmp_path / "s")
    rig.raw(range(5), fps=5)
    limit_file_size(None)
    assert "disk" in rig.status.text

    rig.raw(range(5, 30), fps=5)

    assert labels(Session(rig.close()))[-10:] == list(range(20, 30))


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="Windows will not move a folder that has open files")
def test_a_removed_disk_is_told_at_once_and_used_again_when_it_returns(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    (tmp_path / "mount").symlink_to(disk)
    rig, told = Rig(tmp_path / "mount" / "s"), {}
    for index in rig.streaming(encoded("h264", 300)):
        if index == 45:
            disk.rename(tmp_path / "away")
        if index == 170:
            assert not rig.folder.exists()
            (tmp_path / "away").rename(disk)
        told[index] = rig.status
    played = labels(Session(rig.close()))

    assert all(told[index].last_write_s is None and "removed" in told[index].text for index in range(60, 170))
    assert played[:45] == list(range(45))
    assert played[-60:] == list(range(240, 300))


@pytest.mark.parametrize("taken", [False, True])
def test_a_removed_folder_is_followed_by_a_new_session_that_is_nobody_elses(rig, tmp_path, taken):
    for index in rig.streaming(encoded("h264", 120)):
        if index == 45:
            shutil.rmtree(rig.folder)
            if taken:
                other = Rig(rig.folder, source="rtsp://other.example/")
                before = contents(other.close())
    rig.close()
    session = Session(tmp_path / ("s-2" if taken else "s"))

    assert rig.notices == [f"The session's folder was removed. Recording goes on in {session.folder}."]
    assert labels(session)[-60:] == list(range(60, 120))
    assert export(session, tmp_path / "out").damage == []
    assert not taken or contents(rig.folder) == before


def test_the_log_leaves_the_last_of_the_disk_alone_and_keeps_events_until_there_is_room(rig, tmp_path):
    rig.raw(range(10))
    rig.free_bytes = 10**8 - 1
    rig.raw(range(10, 20))
    before = contents(rig.folder)
    rig.send(Mark(None, "while full"))
    rig.raw(range(20, 60), fps=5)
    assert (contents(rig.folder), rig.status.text) == (before, "The disk is full.")

    rig.free_bytes = 10**11
    rig.raw(range(60, 90), fps=5)
    session = Session(rig.close())

    assert [mark.text for mark in session.timeline.marks] == ["while full"]
    assert export(session, tmp_path / "out").damage == []


def test_with_no_video_stored_and_nothing_in_view_the_log_is_small(rig):
    rig.free_bytes, rig.script = 10**9 - 1, lambda ready, label: following(ready, label, tracks=())
    rig.raw(range(30))
    before = sum(map(len, contents(rig.folder).values()))

    rig.raw([0] * 3000)

    assert (sum(map(len, contents(rig.folder).values())) - before) * 86_400 / 100 < 20e6


def test_at_one_gigabyte_free_video_stops_and_the_log_goes_on(rig, tmp_path):
    rig.raw(range(30))
    rig.free_bytes = 10**9 - 1
    rig.raw(range(30, 90))
    assert rig.status.last_write_s is None
    assert "under 1 GB" in rig.status.text
    session = Session(rig.close())
    export(session, tmp_path / "out")

    stored = len(labels(session))
    assert 30 <= stored <= 34
    assert session.damage == []
    assert len(list(session.history.reports(0, 9))) == 90
    assert len((tmp_path / "out" / "track-without-video.csv").read_text().splitlines()) == 1 + 90 - stored


def test_switching_off_stops_at_once_and_switching_on_needs_no_keyframe(rig):
    for index in rig.streaming(encoded("h264", 200)):
        if index in (40, 130):
            rig.send(SetRecording(index == 130))
        if index == 100:
            assert (rig.status.last_write_s, rig.status.text) == (None, "Recording was switched off.")
    session = Session(rig.close())

    assert labels(session) == [*range(41), *range(120, 200)]
    assert [gap.text for gap in session.timeline.gaps] == ["Recording was switched off."]


@pytest.mark.parametrize("raw", [True, False])
def test_sightings_only_keeps_thirty_seconds_either_side(tmp_path, raw):
    rig = Rig(tmp_path / "s", Site(sightings_only=True))
    rig.script = lambda ready, label: following(ready, label, tracks=None if label in (100, 101, 190) else ())
    if raw:
        rig.raw(range(300), fps=2)
    else:
        rig.stream(encoded("h264", 300, group=4), fps=2, stamp=lambda pts: 15 * pts)
    assert rig.status.standby

    played = labels(Session(rig.close()))

    assert played == list(range(played[0], played[-1] + 1))
    assert 36 <= played[0] <= 40
    assert 250 <= played[-1] <= 254
    assert all(moment.examined for moment in Session(rig.folder).moments())


def test_numbers_that_are_not_finite_or_not_plain_do_not_end_a_recording(rig, tmp_path):
    def script(ready, label):
        odd = (math.nan, math.inf, np.float32(20))[label % 3]
        report, status = following(ready, label, tracks=(drone(label, odd, Box(odd, 9.0, 9.0, 9.0)),), zoom=odd)
        return [replace(report, moving_points=((odd, odd),)), status, Steer(odd)]

    rig.script = script
    rig.raw(range(30))
    session = Session(rig.close())

    assert export(session, tmp_path / "out").frame_count == 30
    assert session.moment(2 / 30).report.target.box == Box(20, 9, 9, 9)


def test_the_status_claims_a_write_only_once_a_frame_would_survive(rig):
    rig.wait(1)
    for label in range(4):
        rig.raw([label], fps=2)
        claimed = rig.status.last_write_s is not None
        assert claimed == bool(labels(Session(killed(rig, f"killed-{label}"))))
    assert claimed
