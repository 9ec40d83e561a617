from datetime import datetime

import pytest

from tests.archive.rig import record, video_starts_s
from tests.recording.rig import START_S, START_UTC_S, Rig, drone, encoded, following, labels
from workers.archive.daily import DailyRecorder
from workers.archive.sessions import sessions_in
from workers.model.messages.operator import SetRecording, UseSite
from workers.model.messages.recording import RecordingStatus
from workers.model.site import Site
from workers.recording.reader import Session
from workers.recording.stage import RecordingStage

MIDNIGHT_S = datetime(2027, 1, 20).timestamp()
GATE = Site(name="Gate")


@pytest.fixture
def watch(tmp_path):
    """The rig, with a daily recorder in place of its own, from two hours before local midnight."""

    def start(folder=tmp_path / "all" / "first", site=GATE, resume=False, inbox=(), utc_s=MIDNIGHT_S - 7200):
        rig = Rig(tmp_path / f"unused-{len(list(tmp_path.iterdir()))}", utc_s=utc_s)
        rig.close()
        options = {"source": "rtsp://camera.example", "utc_offset_s": lambda: rig.utc_offset_s}

        def open_recorder(folder, resume):
            return RecordingStage(folder, rig.frames, site, resume=resume, free=lambda _: 10**11, **options)

        rig.stage = DailyRecorder(open_recorder, folder, resume, site, options["utc_offset_s"])
        rig.send(*inbox)
        return rig

    return start


def test_midnight_begins_a_new_session_at_a_keyframe_and_no_frame_is_lost(watch, tmp_path):
    rig = watch(inbox=[UseSite(Site(name="Gate", north_deg=12.0))])
    rig.now_s += 7198.5
    rig.stream(encoded("h264", 120))
    rig.close()

    later, first = map(Session, sessions_in(tmp_path / "all"))
    assert (labels(first), labels(later)) == (list(range(60)), list(range(60, 120)))
    assert (first.timeline.closed, later.timeline.site(1).north_deg) == (True, 12)
    assert rig.status.folder == str(later.folder)


def test_a_sighting_is_not_cut_in_two_and_recording_stays_off(watch, tmp_path):
    rig = watch()
    rig.now_s += 7198.5
    rig.script = lambda ready, label: following(ready, label, tracks=(drone(label, ready.time_s),))
    rig.stream(encoded("h264", 120))
    rig.send(SetRecording(False))
    assert len(sessions_in(tmp_path / "all")) == 1

    rig.script = lambda ready, label: []
    rig.wait(31)
    rig.stream(encoded("h264", 120))
    rig.close()

    later, first = map(Session, sessions_in(tmp_path / "all"))
    assert (len(first.timeline.sightings), len(labels(first)), labels(later)) == (1, 120, [])


def test_a_restarted_recorder_carries_on_in_the_days_session(watch, tmp_path):
    first, today = record(tmp_path / "all", 0), record(tmp_path / "all", 1)

    rig = watch(first, resume=True, inbox=[RecordingStatus(START_S, str(today))])
    rig.close()

    assert [len(Session(each).timeline.runs) for each in (first, today)] == [1, 2]


def test_two_stations_that_chose_one_folder_get_a_session_each(watch, tmp_path):
    rigs = watch(), watch()

    assert len({rig.status.folder for rig in rigs}) == 2 == len(sessions_in(tmp_path / "all"))
    for rig in rigs:
        rig.close()


def test_a_disk_that_is_missing_at_the_start_is_used_when_it_comes(watch, tmp_path):
    (tmp_path / "disk").touch()
    rig = watch(tmp_path / "disk" / "first")
    assert (rig.status.folder, "Nothing can be recorded into" in rig.status.text) == ("", True)

    (tmp_path / "disk").unlink()
    rig.wait(4)
    rig.stream(encoded("h264", 30))
    rig.close()

    assert labels(Session(tmp_path / "disk" / "first")) == list(range(30))


@pytest.mark.parametrize(("name", "keep_days", "left"), [("Gate", 3, []), ("Gate", None, [0]), ("", 3, [0])])
def test_video_is_deleted_only_for_a_named_site_that_asks_for_it(watch, tmp_path, name, keep_days, left):
    old = record(tmp_path / "all", site=name)

    rig = watch(site=Site(name=name, keep_days=keep_days), utc_s=START_UTC_S + 4 * 86_400)
    if rig.stage.tidying:
        rig.stage.tidying.result()
    rig.close()

    assert video_starts_s(old) == left
