import math

import pytest
from msgspec.structs import replace

from workers.model.camera import Axis
from workers.model.driver import Carrier, Drive
from workers.model.geometry import Pose
from workers.simulation.hardware import STANDARD, random_calibration
from workers.simulation.head import Head, Quirks


def with_pan(**changes):
    return replace(STANDARD, pan=replace(STANDARD.pan, **changes))


def test_a_motor_reaches_its_steps_speed_with_the_lag():
    head = Head()
    head.command(Drive(pan=7), 1.0)

    assert head.pose(1.0).pan_deg == 0
    assert head.rates(1.1)[0] == pytest.approx(11 * (1 - 1 / math.e))
    assert head.pose(3.0).pan_deg == pytest.approx(11 * 1.9)


def test_the_past_stays_as_it_was_after_later_commands():
    head = Head()
    head.command(Drive(pan=7, zoom=4), 0.0)
    before = head.pose(0.8)
    head.command(Drive(pan=-20), 1.0)

    assert head.pose(0.8) == before


def test_steps_in_the_dead_zone_do_nothing():
    head = Head(replace(STANDARD, pan=Axis(((4, 0.0), (5, 1.75), (24, 30.0)))))
    head.command(Drive(pan=4), 0.0)
    head.command(Drive(pan=-5), 1.0)

    assert head.pose(1.0).pan_deg == 0
    assert head.rates(3.0)[0] == pytest.approx(-1.75)


def test_an_end_stop_holds_the_head_and_lets_it_go_at_once():
    head = Head()
    head.command(Drive(pan=24, tilt=-20, zoom=8), 0.0)
    head.command(Drive(pan=-7), 10.0)

    assert head.pose(10.0) == Pose(170, -30, 3)
    assert head.pose(11.0).pan_deg == pytest.approx(170 - 11 * 0.9, abs=0.01)


def test_a_head_with_no_stops_turns_through_the_seam():
    head = Head(with_pan(limits_deg=None), start=Pose(pan_deg=175))
    head.command(Drive(pan=7), 0.0)

    assert head.pose(1.1).pan_deg == pytest.approx(-174, abs=0.01)
    assert head.reading(1.1).pan_deg == pytest.approx(-174, abs=0.01)


def test_a_command_that_comes_too_soon_waits_and_the_newest_wins():
    head = Head()
    for time_s, tilt in ((0.0, 0), (0.01, 9), (0.02, -9)):
        head.command(Drive(1, tilt), time_s)

    assert head.rates(0.034)[1] == 0
    assert head.rates(0.04)[1] < 0


def test_a_jammed_head_takes_commands_and_moves_only_once_freed():
    head = Head()
    head.jam(True, 0.0)
    head.command(Drive(pan=7), 1.0)
    head.jam(False, 3.0)

    assert head.pose(3.0).pan_deg == 0
    assert head.rates(5.0)[0] == pytest.approx(11)


def test_readings_carry_the_sign_scale_delay_and_drift():
    head = Head(with_pan(sign=-1, reading_scale=-0.5), quirks=Quirks(feedback_delay_s=0.5, drift_dps=0.1))
    head.command(Drive(pan=7), 0.0)

    assert head.pose(2.1).pan_deg == pytest.approx(-22)
    assert head.reading(2.6).pan_deg == pytest.approx((22 - 0.26) * 2)


def test_a_carrier_that_rolls_tips_a_camera_that_looks_sideways():
    def banked(time_s):
        return Carrier(time_s, 30, 0, 10)

    ahead, sideways = (Head(start=Pose(pan_deg), mount=banked).pose(0) for pan_deg in (0, 90))

    assert (ahead.pan_deg, ahead.tilt_deg, ahead.roll_deg) == pytest.approx((30, 0, 10))
    assert (sideways.pan_deg, sideways.tilt_deg, sideways.roll_deg) == pytest.approx((120, -10, 0), abs=1e-9)


def test_random_cameras_are_repeatable_and_unlike_each_other():
    calibrations = [random_calibration(seed) for seed in range(50)]

    assert calibrations[7] == random_calibration(7)
    assert (
        len({calibration.pan.speeds for calibration in calibrations})
        == len({calibration.fov for calibration in calibrations})
        == 50
    )
    assert random_calibration(7, delay_s=0.4) == replace(calibrations[7], delay_s=0.4)
