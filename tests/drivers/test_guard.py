"""The guard stops the camera when control cannot."""

import math
import os

import pytest

from tests.drivers.rig import FIVE, STILL, WIRED, Rig, settle
from workers.control.drivers.registry import check_address
from workers.evaluation.station.cameras import time_to_stop
from workers.model.messages.control import ControlAlive
from workers.runtime.guard import GuardStage
from workers.simulation.emulators.base import Habit


class Guarded(Rig):
    """With a guard that hears from the driver's owner for as long as there is one."""

    def __enter__(self):
        self.guard, self.notices = GuardStage(self.address), []
        self.spoil(habits={Habit.IGNORES_TIMEOUT})
        self.others.append(self._step_guard)
        return self.connect()

    def __exit__(self, *_):
        self.guard.step(self.now_s, [ControlAlive(self.now_s, False)])
        super().__exit__()

    def _step_guard(self, now_s):
        inbox = [ControlAlive(now_s, self.driver._schedule.told.moving, self.driver.handover())] if self.driver else []
        self.notices += self.guard.step(now_s, inbox)
        settle(self.guard._driver)

    def kill_control(self):
        self.driver.abandon()
        self.driver = None


@pytest.mark.parametrize("scheme", WIRED)
def test_the_guard_stops_the_camera_of_a_dead_control_and_then_makes_way(scheme):
    with Guarded(scheme) as rig:
        rig.slew()
        rig.kill_control()
        rig.spoil(stops_to_drop=1)

        assert rig.until_stopped() < 0.55
        rig.until(lambda: rig.notices)
        rig.connect().slew()


@pytest.mark.parametrize("scheme", [each for each in WIRED if "tcp" not in each])
def test_the_guard_gets_past_a_stalled_control_which_steers_again_on_waking(scheme):
    with Guarded(scheme) as rig:
        drive = rig.slew()
        stalled, rig.driver = rig.driver, None

        assert rig.until_stopped() < 0.55
        rig.run(1.0)
        rig.driver = stalled
        assert rig.until(lambda: rig.head.drive == drive, drive) < 0.5


@pytest.mark.parametrize("scheme", [each for each in WIRED if "tcp" in each])
def test_the_guard_gets_into_a_single_client_port_as_soon_as_the_stalled_control_is_ended(scheme):
    with Guarded(scheme) as rig:
        assert check_address(rig.address).exclusive  # which has the supervisor end it early
        rig.slew()
        stalled, rig.driver = rig.driver, None
        rig.run(0.65)

        stalled.abandon()

        assert rig.until_stopped() <= 0.15


def test_the_guard_leaves_a_resting_camera_alone():
    with Guarded("visca") as rig:
        rig.kill_control()
        rig.step()
        rig.emulator.received.clear()

        rig.run(3)
        rig.guard.close()
        rig.step()

        assert not rig.emulator.received


def test_the_guard_makes_good_a_stop_that_control_did_not_live_to_repeat():
    with Guarded("visca") as rig:
        rig.slew()
        rig.guard.step(rig.now_s, [ControlAlive(rig.now_s, moving=False)])
        rig.kill_control()

        assert rig.until_stopped() < 0.55


def test_the_guard_keeps_trying_until_a_cut_link_returns():
    with Guarded("visca") as rig:
        rig.slew()
        rig.spoil(cut=True)
        rig.kill_control()
        rig.run(10)

        rig.spoil(cut=False)

        assert rig.until_stopped() <= 2.1


@pytest.mark.parametrize("scheme", FIVE)
def test_closing_the_guard_stops_a_camera_that_control_left_moving(scheme):
    with Guarded(scheme) as rig:
        rig.slew()
        rig.kill_control()

        rig.while_serving(rig.guard.close)

        assert rig.head.drive == STILL


@pytest.mark.parametrize(
    ("protocol", "fault"),
    [
        ("pelco", "control+supervisor"),
        ("mavlink", "supervisor"),
        *[("visca+tcp", "SIGTSTP"), ("siyi", "SIGQUIT")] * (os.name == "posix"),
    ],
)
def test_killing_or_suspending_real_processes_in_mid_slew_stops_the_camera(protocol, fault):
    """No control is restarted. `evader evaluate cameras` holds these and other faults to a time."""
    assert math.isfinite(time_to_stop(protocol, fault, seed=0, size=(320, 180), by_hand=True))
