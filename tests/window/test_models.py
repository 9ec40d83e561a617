"""Alarms, readouts, selection and surveying, with no window."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from evader_gui.models.app_state import AppState
from evader_gui.models.setup import survey
from evader_gui.models.station.alarms import MUTE_S, REPEAT_S, Alarms, LastingFault
from evader_gui.models.station.pace import LoadMonitor
from evader_gui.models.view_state import next_selection, prompt_for, selection
from tests.recording.rig import Rig
from tests.videos import write_video
from workers.alerts import health
from workers.alerts.status import StationStatus
from workers.config.settings import Settings
from workers.model.errors import BadInput
from workers.model.geometry import Box, Pose
from workers.model.messages.control import ControlStatus, Mode
from workers.model.messages.health import Tone
from workers.model.messages.recording import RecordingStatus
from workers.model.messages.tracking import Track, TrackingReport, TrackStatus
from workers.model.messages.video import FrameReady, VideoStatus
from workers.model.overlay import Overlay
from workers.model.site import Site

SIZE = 1000, 600


def watching(until_s, *messages):
    watch = StationStatus(0.0)
    watch.take([*(FrameReady(n, n / 10, *SIZE) for n in range(round(until_s * 10) + 1)), *messages])
    return watch


def sky(mode, followed, *places):
    tracks = tuple(Track(n, Box(x, 300, 10, 10), status, True, "scan", 0.9, 0.0) for n, x, status in places)
    return Overlay.of(TrackingReport(0, 0.0, SIZE, tracks, followed), ControlStatus(0.0, mode), Site())


def test_an_alarm_sounds_again_and_stays_until_it_is_acknowledged():
    alarms = Alarms()
    alarms.tell(Tone.SIGHTING, "Drone", 0.0)

    assert [alarms.sound_due(at_s) for at_s in (0, 1, REPEAT_S)] == [Tone.SIGHTING, None, Tone.SIGHTING]
    assert alarms.banner_text == "Drone"
    alarms.acknowledge()
    assert (alarms.banner_text, alarms.sound_due(1000)) == ("", None)


def test_muting_lapses_after_ten_minutes():
    alarms = Alarms()
    alarms.toggle_mute(0.0)
    alarms.tell(Tone.LOSS, "Lost", 1.0)

    assert [alarms.sound_due(at_s) for at_s in (1, MUTE_S - 1, MUTE_S + 1)] == [None, None, Tone.LOSS]


def test_a_lasting_fault_is_one_alarm_and_a_cleared_one_gives_way():
    alarms, full = Alarms(), LastingFault("Full", "It has room")
    alarms.set_faults({"disk": full}, 0.0)
    alarms.set_faults({"disk": full, "picture": LastingFault("Lost", "It is back")}, 1.0)
    alarms.set_faults({"disk": full}, 2.0)

    assert alarms.banner_text == "Full  (+1 more)"
    alarms.acknowledge()
    alarms.set_faults({"disk": full}, 3.0)
    assert alarms.banner_text == "It is back"


def test_lost_video_is_an_alarm_within_a_second():
    watch = watching(20)

    assert [bool(health.picture(watch, 20 + late_s).fault) for late_s in (0.4, 0.85, 600)] == [False, True, True]


def test_a_dead_detector_looks_different_from_an_empty_sky():
    assert not health.search(watching(20, TrackingReport(200, 20, SIZE, searched_s=19.8)), 20).fault
    assert health.search(watching(20, TrackingReport(200, 20, SIZE, searched_s=17.9)), 20).text == "STALLED"
    assert health.search(watching(20), 20).text == "STALLED"


@pytest.mark.parametrize(
    ("status", "word", "alarm"),
    [
        (RecordingStatus(20, "", 19.9), "RECORDING", False),
        (RecordingStatus(20, "", None, text="The disk is full."), "NOT RECORDING", True),
        (RecordingStatus(18.2, "", 18.2), "NOT RECORDING", True),
        (RecordingStatus(20, "", 18.2), "NOT RECORDING", True),
        (RecordingStatus(20, "", None, text="Only sightings.", standby=True), "STANDING BY", False),
    ],
)
def test_the_indicator_follows_real_writes(status, word, alarm):
    readout = health.recording(watching(20, status), 20, wanted=True)

    assert (readout.text, bool(readout.fault)) == (word, alarm)


def test_the_disk_is_shown_as_time_left():
    assert health.disk(watching(0, RecordingStatus(0, "", 0, 8_200_000_000, 1e6))).text == "2.0 h"


def test_the_battery_warns_when_mains_is_lost_and_at_thirty_and_ten_minutes():
    state, heard = AppState(Settings()), []
    for percent, plugged, minutes in ((90, True, 0), (90, False, 90), (30, False, 29), (29, False, 28), (9, False, 9)):
        state.check(health.Battery(percent, plugged, minutes * 60), 0.0)
        while alarm := state.alarms.current:
            heard.append(alarm.text.split(":")[0].split(" of ")[0])
            state.alarms.acknowledge()

    assert heard == ["Mains power lost", "Under 30 minutes", "Under 10 minutes"]


def test_a_frame_waits_a_moment_for_its_own_boxes():
    watch = StationStatus(0.0)
    watch.take([FrameReady(7, 1.0, *SIZE)])
    assert watch.frame_due(1.01) is None
    watch.take([TrackingReport(7, 1.0, SIZE), FrameReady(8, 1.03, *SIZE)])

    assert [watch.frame_due(at_s) for at_s in (1.04, 1.05, 1.13)] == [7, None, 8]


def test_a_laptop_that_shows_half_its_frames_is_called_slow_until_it_recovers():
    pace, verdicts = LoadMonitor(0.0), []
    for at_s, shown in ((10, 299), (20, 150), (30, 240), (40, 299)):
        pace.count(arrived=300, shown=shown)
        pace.judge(at_s)
        verdicts.append(pace.slowed)

    assert verdicts == [False, True, True, False]


def test_tab_goes_round_the_candidates_and_skips_the_ignored():
    overlay = sky(
        Mode.FOLLOWING, 2, (2, 500, TrackStatus.CONFIRMED), (4, 9, TrackStatus.IGNORED), (7, 9, TrackStatus.CANDIDATE)
    )

    assert [next_selection(overlay, number) for number in (None, 2, 7)] == [2, 7, 2]
    assert prompt_for(overlay, selection(overlay, 7), False) == "Enter follows the selected object"


def test_handing_back_offers_what_the_operator_has_turned_to():
    places = (1, 50, TrackStatus.CONFIRMED), (2, 480, TrackStatus.CONFIRMED)

    assert selection(sky(Mode.FOLLOWING, 1, *places), None) == 1
    assert selection(sky(Mode.MANUAL, 1, *places), None) == 2
    assert prompt_for(sky(Mode.MANUAL, None), None, False) == "Enter watches from here"


@pytest.mark.parametrize(("typed", "pan_deg"), [("047", 17), ("47,5°", 17.5), ("North-East", 15), ("s", 150)])
def test_a_typed_bearing_is_taken_from_the_landmark(typed, pan_deg):
    site = survey.with_north(Site(), Pose(pan_deg=60), 90)

    assert survey.typed_bearing(typed, "", site, Pose(0, 12)).pan_deg == pytest.approx(pan_deg)


@pytest.mark.parametrize(("bearing", "elevation"), [("", ""), ("361", ""), ("nan", ""), ("10", "95"), ("NE", "")])
def test_a_bearing_that_cannot_be_meant_is_refused(bearing, elevation):
    with pytest.raises(BadInput):
        survey.typed_bearing(bearing, elevation, Site(), Pose())


def test_an_ignored_area_stays_on_the_world_as_the_camera_turns():
    drawn_at, later = Pose(178, 10, 40), Pose(-175, 12, 20)
    (area,) = survey.with_ignored(Site(), drawn_at, Box(450, 250, 200, 100), SIZE).ignored
    inside = drawn_at.bearing_of((600, 300), SIZE)

    xs, ys = zip(*survey.sector_outline(area, later, SIZE), strict=True)
    x, y = later.pixel_of(inside, SIZE)
    assert area.contains(inside)
    assert area.width_deg < 10
    assert min(xs) < x < max(xs)
    assert min(ys) < y < max(ys)
    assert not survey.sector_outline(area, Pose(0, 10, 40), SIZE)


@pytest.mark.parametrize(("trouble", "playable"), [("", True), ("The disk is full.", False)])
def test_a_file_that_ends_before_any_write_is_reported_still_gets_its_player(tmp_path, trouble, playable):
    write_video(clip := tmp_path / "clip.mp4", count=5)
    (rig := Rig(tmp_path / "session")).raw(range(5))
    watch = watching(0.2, VideoStatus(0.2, False, ended=True), RecordingStatus(0.3, "session", text=trouble))
    live = Mock(session=rig.close(), watch=watch, setup=SimpleNamespace(source=str(clip)))

    (state := AppState(Settings()))._tend_file(live, 1.0)

    assert (state.replay is not None) == playable
    state.close()
