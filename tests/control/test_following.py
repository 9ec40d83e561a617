from statistics import median

import pytest
from msgspec.structs import replace

from tests.control.rig import PRESET, START, drone, fly, notices, true_pose
from workers.evaluation.field.trial import off_centre
from workers.model.geometry import Bearing, Pose
from workers.model.site import Site
from workers.simulation.hardware import STANDARD, random_calibration
from workers.simulation.paths import straight, sweep
from workers.simulation.scenarios import make_scene
from workers.simulation.scene import Flier, Scene


@pytest.mark.parametrize(("delay_s", "in_view", "width"), [(0.2, 0.99, 0.15), (0.4, 0.97, 0.075)])
def test_a_jinking_drone_is_held_with_a_quarter_of_the_papers_error(delay_s, in_view, width):
    calibration = replace(STANDARD, delay_s=delay_s)

    ours, paper = (
        fly(make_scene("jink"), Site(profile=name), calibration=calibration).run(15) for name in ("default", "paper")
    )

    assert ours.in_view >= in_view
    assert ours.median_width >= width
    assert ours.median_error_deg <= paper.median_error_deg / 4


def test_the_drone_is_held_from_a_carrier_that_rocks():
    score = fly(make_scene("airborne")).run(10)

    assert score.in_view >= 0.97
    assert score.median_width >= 0.1


@pytest.mark.parametrize(("feedback", "blank"), [(True, 0.3), (False, 0.3), (True, 1.0), (False, 1.0)])
def test_an_unknown_camera_is_learned_while_following(feedback, blank):
    truth = random_calibration(1)
    flight = fly(make_scene("jink", 1), calibration=truth, assumed=PRESET, blank=blank, feedback=feedback)

    score = flight.run(12)

    assert score.in_view >= 0.9
    assert score.median_width >= 0.05
    assert flight.status.delay_s == pytest.approx(truth.delay_s, abs=0.04)


def test_a_delay_that_has_changed_since_calibration_is_found_again():
    flight = fly(make_scene("jink"), calibration=replace(STANDARD, delay_s=0.4), assumed=STANDARD)

    score = flight.run(15)

    assert flight.status.delay_s == pytest.approx(0.4, abs=0.025)
    assert score.in_view >= 0.9


def test_a_motor_with_only_coarse_steps_and_a_dead_zone_follows_a_slow_target():
    coarse = replace(STANDARD.pan, speeds=((1, 0.0), (2, 0.0), (3, 6.0), (4, 20.0), (5, 60.0)))
    flight = fly([drone(pan_dps=0.5)], calibration=replace(STANDARD, pan=coarse), command_interval_s=0.05)
    flight.run(5)

    errors = [off_centre(step) for step in flight.steps(3)]

    assert true_pose(flight).fov_deg < 6
    assert max(errors) < 0.1


def test_a_dead_zone_that_the_preset_does_not_know_is_got_past():
    speeds = tuple((step, speed * (step > 3)) for step, speed in STANDARD.pan.speeds)
    flight = fly(
        [drone(pan_dps=1)], calibration=replace(STANDARD, pan=replace(STANDARD.pan, speeds=speeds)), assumed=PRESET
    )
    flight.run(6)

    assert median(off_centre(step) for step in flight.steps(3)) < 0.05


@pytest.mark.parametrize("feedback", [True, False])
def test_a_target_is_followed_across_the_pan_seam(feedback):
    endless = replace(STANDARD, pan=replace(STANDARD.pan, limits_deg=None))
    scene = Scene((Flier(sweep(Bearing(165, 19), 45, 6)),), Pose(170, 15))

    assert fly(scene, calibration=endless, feedback=feedback).run(6).in_view == 1


def test_a_pass_overhead_is_announced_as_the_blind_spot():
    scene = Scene((Flier(straight((0.3, 30, 20), (0, 0, -6))),), Pose(0, 55))

    texts = [notice.text for notice in notices(fly(scene).steps(5))]

    assert "The camera is in the overhead blind spot." in texts


def test_an_end_stop_is_announced_and_not_taken_for_a_fault():
    scene = Scene((Flier(sweep(Bearing(160, 19), 45, 4)),), Pose(160, 15))

    texts = [notice.text for notice in notices(fly(scene).steps(6))]

    assert "The camera is at the pan end stop." in texts
    assert not any("not responding" in text for text in texts)


def test_an_uncalibrated_camera_that_turns_the_wrong_way_is_put_right():
    upside_down = replace(STANDARD, pan=STANDARD.pan.mirrored(), tilt=STANDARD.tilt.mirrored())
    level = replace(upside_down, tilt=replace(upside_down.tilt, limits_deg=None))
    flight = fly([drone()], calibration=level, assumed=PRESET, blank=0.0)

    farthest_deg = max(step.truth.pose.bearing.apart_deg(START.bearing) for step in flight.steps(10))

    assert off_centre(flight.step()) < 0.05
    assert farthest_deg < 40
