"""Cameras whose readings, zoom or speeds are not what they claim."""

import pytest
from msgspec.structs import replace

from tests.control.rig import PRESET, START, drone, fly, notices, true_pose
from workers.model.driver import Drive
from workers.model.geometry import Bearing, Pose, Sector
from workers.model.messages.operator import GoTo, GoWide, UseSite
from workers.model.site import Site
from workers.model.stage import Role
from workers.simulation.head import Quirks
from workers.simulation.scenarios import make_scene

SURVEYED = Site(north_deg=30.0, limits=Sector(-60, 60, 0, 50), watch=Pose(20, 20))


def said(steps, words):
    return sum(words in notice.text for notice in notices(steps))


def sites(steps):
    return [message.site for step in steps for message in step.messages if isinstance(message, UseSite)]


@pytest.mark.parametrize(
    ("quirks", "assumed"),
    [
        (Quirks(constant_zoom=0.0), "true"),
        (Quirks(constant_zoom=0.5), PRESET),
        (Quirks(constant_zoom=0.0, constant_turn=(0.0, 0.0)), PRESET),
        (Quirks(constant_zoom=1.0, constant_turn=(90.0, -45.0)), "true"),
    ],
)
def test_constant_readings_are_dropped_with_a_notice_and_the_drone_is_held_and_zoomed_on(quirks, assumed):
    flight = fly(make_scene("jink"), assumed=assumed, quirks=quirks)

    assert said(flight.steps(10), "do not agree with the picture")
    assert flight.score().in_view >= 0.99
    assert flight.step().truth.target.width > 0.08


def test_readings_that_leap_about_while_the_picture_stands_still_are_dropped():
    flight = fly([], blank=0.0, quirks=Quirks(drift_dps=8.0))

    assert said(flight.steps(4), "pan and tilt readings do not agree") == 1
    before = flight.status.pose
    flight.run(2)
    assert flight.status.pose == before


@pytest.mark.parametrize("blank", [0.0, 1.0])
def test_a_lens_that_takes_zoom_commands_and_stays_wide_is_taken_to_be_fixed(blank):
    flight = fly([drone(pan_dps=3)], blank=blank, quirks=Quirks(fixed_lens=True))

    assert said(flight.steps(8), "does not zoom") == 1
    assert flight.status.zoom == pytest.approx(1.0, abs=0.05)
    assert flight.step().truth.target.error_deg < 0.5
    assert not flight.camera.head.drive.zoom


@pytest.mark.parametrize(("one_speed", "told"), [(20.0, 1), (None, 0)])
def test_a_head_that_ignores_speed_is_announced_and_still_keeps_the_drone_in_view(one_speed, told):
    flight = fly(make_scene("jink"), assumed=PRESET, quirks=Quirks(one_speed=one_speed))

    assert said(flight.steps(6), "ignore the speed") == told
    assert flight.score().in_view == 1


@pytest.mark.parametrize("camera", [{"feedback": False}, {"quirks": Quirks(constant_turn=(0.0, 0.0))}])
def test_saved_angles_are_marked_as_not_set_on_a_camera_that_cannot_say_where_it_points(camera):
    flight = fly([drone(pan_dps=4)], SURVEYED, blank=0.0, **camera)

    steps = list(flight.steps(4))

    assert sites(steps) == [SURVEYED.after_moving()]
    assert said(steps, "Set them again") == 1


def test_angles_that_are_set_while_such_a_camera_runs_hold_even_through_a_restart():
    flight = fly([], SURVEYED, feedback=False)
    flight.run(0.5)
    flight.send(UseSite(replace(SURVEYED, limits=Sector(-20, 20, -10, 10))))
    flight.run(0.2)

    flight.restart_control()
    steps = list(flight.steps(0.5))
    flight.send(GoTo(Bearing(90, 0)))

    assert sites([*steps, *flight.steps(3)]) == []
    assert flight.status.limited == "at the site's pointing limit"
    assert true_pose(flight).pan_deg - START.pan_deg == pytest.approx(20, abs=1)


@pytest.mark.parametrize(
    "quirks", [Quirks(constant_zoom=0.0), Quirks(constant_zoom=0.0, constant_turn=(0.0, 0.0))], ids=["zoom", "all"]
)
@pytest.mark.parametrize("seconds", [1.2, 4], ids=["not yet dropped", "dropped"])
def test_a_restarted_control_does_not_take_a_constant_zoom_reading_for_the_truth(quirks, seconds):
    flight = fly([drone(pan_dps=2)], blank=0.0, quirks=quirks)
    flight.run(seconds)
    before = flight.status.pose

    flight.restart_control()
    flight.run(0.2)

    assert before.fov_deg < 50
    assert flight.status.pose.fov_deg == pytest.approx(before.fov_deg, rel=0.05)


def test_a_restart_in_mid_turn_does_not_shift_the_angles_of_an_uncalibrated_camera():
    flight = fly([], assumed=PRESET, blank=0.0)
    flight.run(0.5)
    for pan_deg, seconds in ((40, 3), (-90, 0.8)):
        flight.send(GoTo(Bearing(pan_deg, 15)))
        flight.run(seconds)

    flight.lockstep.stall(Role.CONTROL)
    flight.run(0.35)
    flight.camera.head.command(Drive(), flight.now_s)  # the guard's doing
    flight.run(1)
    last_deg = flight.status.pose.pan_deg
    flight.restart_control()
    flight.run(1)

    assert last_deg - true_pose(flight).pan_deg > 15
    assert flight.status.pose.pan_deg == pytest.approx(true_pose(flight).pan_deg, abs=3)


def test_the_wide_key_on_blank_sky_does_not_discredit_a_lens_that_is_wide_already():
    flight = fly([], blank=1.0)
    flight.run(0.5)

    flight.send(GoWide())

    assert not said(flight.steps(3), "do not agree")


def test_a_jam_on_blank_sky_does_not_cost_a_sound_camera_its_limits():
    flight = fly([drone(pan_dps=4)], SURVEYED, blank=1.0)
    flight.camera.head.jam(True, 0.0)

    assert sites(flight.steps(5)) == []
