"""What no drive gets past, whoever made it."""

import pytest
from msgspec.structs import replace

from tests.control.rig import PRESET, START, drone, fly, is_at, notices, true_pose
from workers.control.safety.sun import sun_bearing
from workers.control.stage import ControlStage
from workers.evaluation.field.bounds import AFTERNOON_UTC_S
from workers.evaluation.safety.runs import RandomRun
from workers.model.driver import Drive
from workers.model.geometry import Bearing, Pose, Sector
from workers.model.messages.control import CalibrationStatus, Mode
from workers.model.messages.operator import Calibrate, GoHome, GoTo, HandBack, Steer, UseSite
from workers.model.site import Site
from workers.model.stage import Role
from workers.simulation.hardware import STANDARD
from workers.simulation.scene import Scene

LIMITED = Site(limits=Sector(-20, 25, 5, 30))
SUNNY = Site(latitude_deg=51.5, longitude_deg=0.0, north_deg=235.0)
SUN = sun_bearing(SUNNY, AFTERNOON_UTC_S)


class Sweeping:
    """A calibration that would turn right for 3 s, and then finds the simulated camera's true figures."""

    tilt_deg = ends_s = None

    def __init__(self, *_):
        self.see = self.on_event = lambda _: None

    def step(self, now_s, link_up):
        self.ends_s = self.ends_s or now_s + 3
        done = CalibrationStatus(now_s, 1.0, "Done.", finished=True, calibration=STANDARD)
        return (Drive(pan=7), None) if now_s < self.ends_s else (Drive(), done)


def calibrating(site, assumed=STANDARD):
    flight = fly([], site)
    control = ControlStage(flight.driver, assumed, site, flight.frames, lambda: AFTERNOON_UTC_S, Sweeping)
    flight.lockstep.swap(Role.CONTROL, control)
    flight.run(0.5)
    flight.send(Calibrate())
    return flight


def hold(flight, steer, seconds):
    for _ in flight.steps(seconds):
        flight.send(steer)
    flight.run(1)


def test_a_typed_bearing_keeps_to_the_limits_and_says_so():
    flight = fly([], LIMITED)
    flight.run(0.2)
    flight.send(GoTo(Bearing(90, 60)))

    assert "The camera is at the site's pointing limit." in [notice.text for notice in notices(flight.steps(3))]
    assert is_at(flight, Pose(25, 30))


def test_a_typed_bearing_keeps_clear_of_the_sun():
    flight = fly([], SUNNY, utc_s=AFTERNOON_UTC_S)
    flight.run(0.2)
    flight.send(GoTo(SUN))

    assert 15 < min(step.truth.pose.bearing.apart_deg(SUN) for step in flight.steps(3)) < 20


@pytest.mark.parametrize("assumed", [STANDARD, PRESET], ids=["calibrated", "preset"])
def test_a_calibration_keeps_to_the_limits(assumed):
    assert 15 < max(step.truth.pose.pan_deg for step in calibrating(LIMITED, assumed).steps(2.9)) < 26


def test_a_calibration_keeps_clear_of_the_sun():
    assert 15 < min(step.truth.pose.bearing.apart_deg(SUN) for step in calibrating(SUNNY).steps(2.9)) < 20


@pytest.mark.parametrize(("assumed", "kept"), [(STANDARD, True), (PRESET, False)], ids=["calibrated", "preset"])
def test_a_calibration_that_changes_what_angles_mean_marks_north_and_the_limits_as_not_set(assumed, kept):
    site = replace(LIMITED, north_deg=10.0)

    messages = [message for step in calibrating(site, assumed).steps(3.5) for message in step.messages]

    assert [each.site for each in messages if isinstance(each, UseSite)] == ([] if kept else [site.after_moving()])


def test_only_a_held_key_passes_a_limit_and_the_warning_stays_until_the_camera_is_back():
    flight = fly([], LIMITED)
    flight.run(0.2)

    hold(flight, Steer(pan=1), 1.2)
    assert true_pose(flight).pan_deg > 30
    assert {step.status.limited for step in flight.steps(2)} == {"past the site's pointing limit"}

    hold(flight, Steer(pan=-1), 1.0)
    assert flight.status.limited == ""


def test_the_sun_is_avoided_where_it_is_after_the_laptop_has_slept():
    flight = fly([], replace(SUNNY, watch=Pose(SUN.pan_deg, SUN.tilt_deg)), utc_s=AFTERNOON_UTC_S - 5 * 3600)
    flight.run(1)

    flight.move_clock(5 * 3600)
    flight.send(GoHome())

    assert 15 < min(step.truth.pose.bearing.apart_deg(SUN) for step in flight.steps(3)) < 20


def test_the_papers_controller_steers_the_same_with_limits_as_without_until_it_meets_one():
    free, limited = (fly([drone(pan_dps=6)], replace(site, profile="paper")) for site in (Site(), LIMITED))

    assert [step.truth.pose for step in limited.steps(2)] == [step.truth.pose for step in free.steps(2)]
    assert 23 < max(step.truth.pose.pan_deg for step in limited.steps(4)) < 26


@pytest.mark.parametrize("commands", [[], [HandBack()]], ids=["found so", "handed back"])
def test_a_watch_does_not_stay_zoomed_in_on_nothing(commands):
    flight = fly(Scene(start=replace(START, fov_deg=3.0)))
    flight.run(0.5)

    flight.send(*commands)
    flight.run(14)

    assert flight.status.mode is Mode.WATCHING
    assert is_at(flight, START)


@pytest.mark.parametrize("seed", [1, 14, 24, 49, 53, 72, 81, 282])
def test_random_actions_faults_and_restarts_break_no_rule(seed):
    """`evader evaluate safety` makes a thousand such runs."""
    run = RandomRun(seed)

    assert run.play() == {}, run.history
