from itertools import pairwise

import pytest
from msgspec.structs import replace

from tests.control.rig import START, drone, fly, is_at, notices, seconds_to
from workers.control.stage import ControlStage
from workers.model.driver import Drive, LinkState
from workers.model.frame import Frame
from workers.model.geometry import Bearing
from workers.model.messages.control import CalibrationStatus, ControlAlive, ControlStatus, Mode
from workers.model.messages.operator import Calibrate, GoTo, GoWide, HandBack, LetGo, Steer, Stop
from workers.model.messages.tracking import TrackingReport
from workers.model.site import Site
from workers.model.stage import Role
from workers.simulation.hardware import STANDARD


def slewing(**options):
    flight = fly([drone(pan_dps=5)], **options)
    flight.run(2)
    assert flight.camera.head.rates(flight.now_s)[0] > 1
    return flight


def set_link(flight, up):
    """The link's news comes with the driver's next poll."""
    poll = flight.driver.poll

    def poll_once(now_s):
        flight.driver.poll = poll
        return [*poll(now_s), LinkState(up)]

    flight.driver.poll = poll_once


def restart_control(flight):
    """Returns the new control's first status."""
    flight.restart_control()
    return next(message for message in flight.step().messages if isinstance(message, ControlStatus))


def test_stale_video_stops_the_camera_and_the_follow_resumes_as_a_search():
    flight = slewing()

    for _ in range(17):
        flight.step(video=False)

    assert flight.status.mode is Mode.SEARCHING
    assert not any(flight.step(video=False) and flight.camera.head.drive.moving for _ in range(60))
    assert seconds_to(flight, Mode.FOLLOWING) < 3


def test_stale_video_ends_a_turn_to_a_typed_bearing_but_the_keys_still_work():
    flight = fly([])
    flight.run(0.2)
    flight.send(GoTo(Bearing(160, 15)))
    flight.run(0.3)
    assert flight.camera.head.drive.moving
    for _ in range(17):
        flight.step(video=False)
    assert not flight.camera.head.drive.moving

    flight.send(Steer(tilt=1))
    flight.step(video=False)
    flight.step(video=False)

    assert flight.camera.head.drive.tilt > 0


def test_one_picture_sent_again_and_again_stops_the_camera():
    flight = slewing()
    picture, control = flight.camera.frame(0, 0.0), flight.lockstep.stage(Role.CONTROL)
    last, said = flight.report, []

    for count in range(1, 60):
        number, now_s = last.frame + count, last.time_s + count / 30
        flight.frames.put(Frame(number, now_s, picture.y, picture.u, picture.v))
        said += control.step(now_s, [TrackingReport(number, now_s, last.size, last.tracks, last.followed)])
        assert count < 25 or not flight.camera.head.drive.moving

    assert any("picture does not change" in getattr(message, "text", "") for message in said)


def test_an_exception_stops_the_camera_on_its_way_out():
    flight = slewing()

    with pytest.raises(TypeError):
        flight.lockstep.stage(Role.CONTROL).step(flight.now_s, [Steer(pan="left")])

    assert not flight.camera.head.drive.moving


def test_closing_stops_the_camera():
    flight = slewing()

    flight.lockstep.close()

    assert flight.camera.head.rates(flight.now_s + 1) == pytest.approx((0, 0, 0), abs=0.01)


def test_a_follow_waits_out_a_broken_link_as_a_search():
    flight = slewing()

    set_link(flight, up=False)
    flight.run(0.2)
    assert (flight.status.mode, flight.status.link_up) == (Mode.SEARCHING, False)
    assert not any(flight.camera.head.drive.moving for _ in flight.steps(1))

    set_link(flight, up=True)
    assert seconds_to(flight, Mode.FOLLOWING) < 3


def test_what_was_asked_during_a_broken_link_is_not_done_afterwards():
    flight = fly([])
    flight.run(0.5)
    set_link(flight, up=False)
    flight.run(0.2)
    flight.send(GoTo(Bearing(90, 0)))
    flight.run(0.2)

    set_link(flight, up=True)
    flight.run(1)

    assert flight.status.mode is Mode.MANUAL
    assert is_at(flight, START)


@pytest.mark.parametrize("feedback", [True, False])
def test_a_restarted_control_searches_on_and_remembers_the_watch_position(feedback):
    flight = slewing(feedback=feedback)

    assert restart_control(flight).mode is Mode.SEARCHING
    assert seconds_to(flight, Mode.FOLLOWING) < 2
    flight.send(LetGo())
    flight.run(4)

    assert is_at(flight, START, within_deg=3)


def test_a_control_restarted_in_mid_move_waits_for_pictures_of_the_camera_at_rest():
    flight = slewing()
    restart_control(flight)

    assert not any(flight.camera.head.drive.moving for _ in flight.steps(0.4))


def test_a_command_before_the_first_reading_does_not_move_the_watch_position():
    flight = fly([])
    flight.send(GoWide())
    flight.run(1)
    flight.send(LetGo())
    flight.run(4)

    assert is_at(flight, START, within_deg=3)


def test_a_restarted_control_stays_manual():
    flight = slewing()
    flight.send(Stop())
    flight.run(0.5)

    assert restart_control(flight).mode is Mode.MANUAL
    assert not any(flight.camera.head.drive.moving for _ in flight.steps(1))


@pytest.mark.parametrize("command", [Stop(), Steer(pan=1), GoTo(Bearing(90, 0))])
def test_taking_the_camera_from_a_stalled_control_holds_after_its_restart(command):
    flight = slewing()
    flight.lockstep.stall(Role.CONTROL)
    flight.send(command)
    flight.run(0.5)

    assert restart_control(flight).mode is Mode.MANUAL
    assert not any(flight.camera.head.drive.moving for _ in flight.steps(2))
    assert flight.status.mode is Mode.MANUAL


def test_a_stop_that_was_handed_back_is_not_said_again_after_a_restart():
    flight = slewing()
    flight.send(Stop(), HandBack(1))
    flight.run(0.5)

    restart_control(flight)

    assert seconds_to(flight, Mode.FOLLOWING) < 2


class InstantCalibration:
    """Finds the simulated camera's true figures without moving it."""

    tilt_deg = None

    def __init__(self, *_):
        self.see = self.on_event = lambda _: None

    def step(self, now_s, link_up):
        return Drive(), CalibrationStatus(now_s, 1.0, "Done.", finished=True, calibration=STANDARD)


def test_a_restarted_control_keeps_the_calibration_that_it_had_measured():
    preset = replace(STANDARD, delay_s=0.5, calibrated=False)
    flight = fly([], assumed=preset)
    flight.lockstep.swap(
        Role.CONTROL, ControlStage(flight.driver, preset, Site(), flight.frames, float, InstantCalibration)
    )
    flight.run(0.6)
    assert flight.status.delay_s == pytest.approx(0.5, abs=0.01)
    flight.send(Calibrate())
    flight.run(0.6)

    restart_control(flight)
    flight.run(0.6)

    assert flight.status.delay_s == pytest.approx(STANDARD.delay_s, abs=0.01)


def test_the_guard_hears_ten_times_a_second_and_before_the_camera_moves():
    flight = fly([drone()])
    heard = []
    for step in flight.steps(1):
        heard += [message for message in step.messages if isinstance(message, ControlAlive)]
        assert heard[-1].moving or not flight.camera.head.drive.moving

    assert max(after.time_s - before.time_s for before, after in pairwise(heard)) <= 0.1
    assert {alive.moving for alive in heard} == {True, False}


def test_a_camera_with_no_time_limit_on_its_moves_is_flagged_once():
    assert sum("cable is pulled" in notice.text for notice in notices(fly([]).steps(1))) == 1
    assert notices(fly([], bounded=True).steps(1)) == []
