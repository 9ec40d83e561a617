from itertools import groupby

import pytest

from tests.control.rig import START, drone, fly, is_at, notices, seconds_to, true_pose
from workers.control.fixed import FixedCameraStage
from workers.model.geometry import Bearing, Box, Pose, Sector
from workers.model.messages.control import CalibrationStatus, ControlStatus, Mode, PoseForecast
from workers.model.messages.health import Tone
from workers.model.messages.operator import Calibrate, GoTo, GoWide, HandBack, LetGo, Reject, Steer, Stop, UseSite
from workers.model.messages.tracking import Track, TrackingReport, TrackStatus
from workers.model.site import Site
from workers.simulation.paths import sweep
from workers.simulation.scene import Flier

DOT = sweep(Bearing(0, 22), 200, 1.5)


def following(pan_dps=3.0, site=None, **options):
    flight = fly([drone(pan_dps, **options)], site)
    flight.run(3.5)
    assert flight.status.mode is Mode.FOLLOWING
    return flight


def test_nothing_moves_until_there_is_a_reason():
    flight = fly([], Site(watch=Pose(40, 30)))

    assert not any(flight.camera.head.drive.moving for _ in flight.steps(3))


def test_a_lost_target_is_coasted_after_and_searched_for_and_then_the_camera_goes_home():
    flight = following(hidden_s=((3.5, 999),))
    lost_at = true_pose(flight)

    assert seconds_to(flight, Mode.COASTING) < 0.5
    assert seconds_to(flight, Mode.SEARCHING) == pytest.approx(1.8, abs=0.15)
    assert true_pose(flight).pan_deg - lost_at.pan_deg == pytest.approx(6.5, abs=1.5)
    assert max(step.truth.pose.fov_deg for step in flight.steps(19)) > 55
    assert [notice.tone for notice in notices(flight.steps(4))] == [Tone.LOSS]
    assert flight.status.mode is Mode.WATCHING
    assert is_at(flight, START)
    assert not flight.camera.head.drive.moving


def test_a_search_along_a_long_path_comes_back_towards_where_it_began():
    flight = following(pan_dps=14, hidden_s=((3.5, 999),))
    lost_at = true_pose(flight)

    along_deg = [step.truth.pose.pan_deg - lost_at.pan_deg for step in flight.steps(12)]

    assert max(along_deg) > 40
    assert min(along_deg[150:]) < 25


@pytest.mark.parametrize("command", [LetGo(), Reject(1)])
def test_dropping_the_target_sends_the_camera_to_the_sites_watch_position(command):
    watch = Pose(-60, 5, 30)
    flight = following(site=Site(watch=watch))

    flight.send(command)
    flight.run(4)

    assert flight.status.mode is Mode.WATCHING
    assert is_at(flight, watch)


def test_stop_holds_the_camera_until_it_is_handed_back():
    flight = following(pan_dps=0.3)

    flight.send(Stop())
    assert not any(flight.camera.head.drive.moving for _ in flight.steps(2))
    assert flight.status.mode is Mode.MANUAL

    flight.send(HandBack(1))
    assert flight.run(2).in_view == 1
    assert flight.status.mode is Mode.FOLLOWING
    assert flight.step().truth.target.error_deg < 0.2


def test_handing_back_with_nothing_selected_watches_from_here():
    flight = fly([])
    flight.run(0.2)
    flight.send(GoTo(Bearing(-45, 25)))
    flight.run(3)

    flight.send(HandBack(None))
    flight.run(2)

    assert flight.status.mode is Mode.WATCHING
    assert is_at(flight, Pose(-45, 25))
    assert flight.status.watch.pan_deg == pytest.approx(-45, abs=0.5)


def test_zooming_by_hand_takes_only_the_zoom_and_enter_gives_it_back():
    flight = following()
    for _ in flight.steps(1):
        flight.send(Steer(zoom=-1))
    flight.run(1)
    wider_deg = true_pose(flight).fov_deg

    flight.run(1.5)
    assert (flight.status.mode, flight.status.manual_zoom) == (Mode.FOLLOWING, True)
    assert true_pose(flight).fov_deg == pytest.approx(wider_deg, rel=0.01)
    assert flight.step().truth.target.error_deg < 0.3

    flight.send(HandBack(1))
    flight.run(2)
    assert true_pose(flight).fov_deg < wider_deg / 1.5


@pytest.mark.parametrize("feedback", [True, False])
def test_go_wide_ends_at_the_widest_view_and_goes_on_following(feedback):
    flight = fly([drone(3)], feedback=feedback)
    flight.run(3.5)

    flight.send(GoWide())
    flight.run(4)

    assert true_pose(flight).fov_deg == 60
    assert flight.status.mode is Mode.FOLLOWING
    assert flight.camera.head.drive.zoom == 0


def test_zooming_by_hand_while_watching_does_not_switch_off_closer_looks():
    flight = fly([Flier(DOT, hidden_s=((-1, 1),))])
    flight.run(0.2)

    flight.send(Steer(zoom=1))

    assert seconds_to(flight, Mode.LOOKING) < 2


@pytest.mark.parametrize(("auto", "commands", "told"), [(True, [], True), (True, [Stop()], False), (False, [], False)])
def test_tracking_is_told_from_the_start_whether_it_can_have_a_closer_look(auto, commands, told):
    flight = fly([], Site(auto=auto))
    flight.send(*commands)

    said = [message for step in flight.steps(1) for message in step.messages]

    assert {message.looks_closer for message in said if isinstance(message, PoseForecast)} == {told}


def test_a_key_that_is_not_renewed_lapses():
    flight = fly([])
    flight.run(0.2)

    flight.send(Steer(pan=1, tilt=float("nan")))

    assert [flight.camera.head.drive.pan > 0 for _ in flight.steps(0.5)][::7] == [True, True, False]
    assert true_pose(flight).tilt_deg == START.tilt_deg


def test_a_patrol_covers_its_sector_and_pauses_at_each_view():
    flight = fly([])
    flight.send(UseSite(Site(patrol=Sector(-70, 70, 5, 30))))

    poses = [step.truth.pose for step in flight.steps(15) if not flight.camera.head.drive.moving]

    assert min(pose.pan_deg for pose in poses) == pytest.approx(-40, abs=1)
    assert max(pose.pan_deg for pose in poses) == pytest.approx(40, abs=1)
    assert len(poses) > 0.6 * 15 * 30


def test_a_dot_is_zoomed_on_and_followed_once_it_is_seen_to_be_a_drone():
    flight = fly([Flier(DOT)])

    assert seconds_to(flight, Mode.LOOKING) < 1
    assert seconds_to(flight, Mode.FOLLOWING) < 3


def test_a_dot_that_is_a_bird_is_dropped_with_no_alarm_and_the_camera_goes_back():
    flight = fly([Flier(DOT, "bird")])

    steps = list(flight.steps(8))

    assert [number for number, _ in groupby(step.report.inspected for step in steps)] == [None, 1, None]
    assert {notice.tone for notice in notices(steps)} <= {Tone.INFO}
    assert any(step.status.mode is Mode.WATCHING and step.truth.pose.fov_deg > 30 for step in steps[90:])


def test_no_dot_is_looked_at_where_the_operator_wants_to_be_asked():
    flight = fly([Flier(DOT)], Site(auto=False))

    assert {step.status.mode for step in flight.steps(2)} == {Mode.WATCHING}


def test_with_no_camera_the_mode_still_follows_the_tracks():
    stage, modes = FixedCameraStage(Site()), []
    for frame in range(90):
        time_s, seen = frame / 30, frame < 10
        track = Track(1, Box(5, 5, 9, 9), TrackStatus.CONFIRMED, seen, "verify", 0.8, min(time_s, 0.3))
        (status,) = stage.step(time_s, [TrackingReport(frame, time_s, (640, 360), (track,), 1)])
        assert isinstance(status, ControlStatus)
        assert (status.frame, status.pose, status.link_up) == (frame, None, None)
        modes.append(status.mode)

    assert list(dict.fromkeys(modes)) == [Mode.FOLLOWING, Mode.COASTING, Mode.SEARCHING]
    assert any(isinstance(said, CalibrationStatus) and said.finished for said in stage.step(3.0, [Calibrate()]))


def test_a_fixed_camera_says_where_it_looks_and_where_the_target_is():
    track = Track(1, Box(5, 5, 9, 9), TrackStatus.CONFIRMED, True, "verify", 0.8, 0.0, direction=Bearing(3, 28))

    (status,) = FixedCameraStage(Site(watch=START)).step(0.0, [TrackingReport(0, 0.0, (640, 360), (track,), 1)])

    assert (status.mode, status.pose, status.target) == (Mode.FOLLOWING, START, Bearing(3, 28))
