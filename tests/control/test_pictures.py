"""Pictures that do not answer the steering."""

from itertools import pairwise

import cv2
import pytest
from msgspec.structs import replace

from tests.control.rig import PRESET, START, drone, fly, notices, seconds_to, true_pose
from workers.evaluation.simulation_run import SimulationRun
from workers.evaluation.stand_in import SensorFaults, StandInSensor
from workers.model.driver import Drive
from workers.model.geometry import Bearing, Pose
from workers.model.messages.control import Mode
from workers.model.messages.health import Tone
from workers.model.messages.operator import GoTo, Steer
from workers.model.stage import Role
from workers.simulation.camera import SimulatedCamera
from workers.simulation.hardware import STANDARD
from workers.simulation.scenarios import make_scene
from workers.simulation.scene import Scene


class Clocked(SimulatedCamera):
    def frame(self, number, now_s):
        frame = super().frame(number, now_s)
        cv2.putText(frame.y, f"17:30:{now_s:05.2f}", (8, 22), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 235, 2)
        return frame


def travel_deg(flight, seconds):
    return sum(a.apart_deg(b) for a, b in pairwise(step.truth.pose.bearing for step in flight.steps(seconds)))


def alarms(steps):
    return [notice.text for notice in notices(steps) if notice.tone is Tone.FAULT]


def with_pixels(seed=0):
    """The stand-in finds no hold on the background, so only the pixels can show a freeze."""
    camera = Clocked(make_scene("crossing", seed, (480, 270)), size=(480, 270), seed=seed)
    flight = SimulationRun(camera, assumed=PRESET)
    flight.lockstep.swap(Role.TRACKING, StandInSensor(camera, SensorFaults(no_motion=1.0, frozen_motion=False)))
    flight.pick_target()
    flight.run(3.5)
    assert abs(camera.head.rates(flight.now_s)[0]) > 3
    return flight


def test_a_picture_that_freezes_on_blank_sky_but_keeps_its_noise_and_clock_stops_the_camera():
    flight = with_pixels()

    flight.camera.freeze(flight.now_s)

    (alarm,) = alarms(flight.steps(1.5))
    assert "frozen" in alarm
    assert travel_deg(flight, 3) < 0.1


def test_a_follow_goes_on_after_a_shutter_has_frozen_the_picture_for_a_second():
    flight = with_pixels(seed=1)

    flight.camera.freeze(flight.now_s)
    flight.run(1)
    flight.camera.freeze(None)
    flight.run(0.3)

    assert seconds_to(flight, Mode.FOLLOWING) < 2.7
    assert all(step.truth.target.in_view for step in flight.steps(1))


@pytest.mark.parametrize("assumed", ["true", PRESET], ids=["calibrated", "preset"])
@pytest.mark.parametrize("feedback", [True, False])
def test_frozen_scenery_stops_the_camera_until_the_picture_answers_again(assumed, feedback):
    flight = fly([drone(pan_dps=6)], assumed=assumed, feedback=feedback, blank=0.0)
    flight.run(3)

    flight.camera.freeze(flight.now_s)

    (alarm,) = alarms(flight.steps(1.5))
    assert "frozen" in alarm
    stopped_at = true_pose(flight).bearing
    assert max(step.truth.pose.bearing.apart_deg(stopped_at) for step in flight.steps(6)) < (0.3 if feedback else 1.5)
    flight.camera.freeze(None)
    assert any("responding again" in notice.text for notice in notices(flight.steps(2)))


@pytest.mark.parametrize("panning_step", [0, 4, -4])
def test_the_video_of_another_camera_stops_this_one_even_if_that_one_moves(panning_step):
    flight = fly([])
    other = SimulatedCamera(Scene((drone(pan_dps=-3),), START))
    other.head.command(Drive(pan=panning_step), 0.0)
    flight.lockstep.swap(Role.TRACKING, StandInSensor(other, SensorFaults(no_motion=0.0)))

    assert any("another camera's" in alarm for alarm in alarms(flight.steps(3)))
    assert travel_deg(flight, 10) < 2


def test_the_keys_still_work_on_a_frozen_picture_and_end_the_fault_once_it_moves():
    flight = fly([], blank=0.0)
    flight.run(0.5)
    flight.camera.freeze(flight.now_s)
    flight.send(GoTo(Bearing(60, 15)))
    assert alarms(flight.steps(2))

    flight.send(Steer(tilt=1))
    assert travel_deg(flight, 1.5) > 2
    flight.camera.freeze(None)
    flight.run(1)
    flight.send(Steer(tilt=-1))
    flight.run(1.5)

    assert not flight.status.limited


def test_an_end_stop_that_the_preset_does_not_know_is_found_and_the_other_axis_goes_on():
    scene = Scene((drone(pan_dps=0),), Pose(10, 15))
    short = replace(STANDARD, pan=replace(STANDARD.pan, limits_deg=(8.0, 170.0)))
    flight = fly(scene, calibration=short, assumed=PRESET, blank=0.0)

    said = notices(flight.steps(10))

    assert sum("at its end" in notice.text for notice in said) == 1
    assert sum(notice.tone is Tone.FAULT for notice in said) <= 1
    assert true_pose(flight).tilt_deg == pytest.approx(19, abs=0.5)


def busy_steps(flight, seconds):
    """On a busy laptop, one frame in nine gets through."""
    return [flight.step(video=number % 9 == 0) for number in range(round(30 * seconds))]


@pytest.mark.parametrize(("late_s", "feedback"), [(0.7, True), (1.2, True), (0.7, False)])
def test_a_picture_that_a_busy_laptop_makes_late_is_not_called_frozen(late_s, feedback):
    flight = fly([], blank=0.0, feedback=feedback)
    flight.camera.calibration = replace(STANDARD, delay_s=STANDARD.delay_s + late_s)
    busy_steps(flight, 1.5)

    flight.send(GoTo(Bearing(40, 15)))

    assert alarms(busy_steps(flight, 6)) == []
    flight.camera.calibration = STANDARD
    assert alarms(flight.steps(3)) == []
    assert flight.status.limited == ""


def test_a_picture_that_does_freeze_on_a_busy_laptop_stops_the_camera_as_soon_and_is_announced():
    flight = fly([], blank=0.0)
    busy_steps(flight, 1.5)
    flight.camera.freeze(flight.now_s)
    flight.send(GoTo(Bearing(160, 15)))

    steps = busy_steps(flight, 1.5)

    assert not flight.camera.head.drive.moving
    (alarm,) = alarms(steps + busy_steps(flight, 1.5))
    assert "frozen" in alarm
