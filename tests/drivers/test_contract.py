"""What every driver promises, the simulator's included."""

from itertools import pairwise

import pytest

from tests.drivers.rig import FIVE, STILL, WIRED, Rig
from workers.model.driver import DRIVE_LIFE_S, Carrier, Drive, Reading, Sent
from workers.simulation.emulators.base import Habit
from workers.simulation.emulators.onvif_login import OnvifLogin

# A head that refuses zoom cannot keep these promises, and has tests of its own.
ILL_BEHAVED = ["visca+sony", "mavlink+udp", "onvif"]
HABITS = frozenset(Habit) - {Habit.REFUSES_ZOOM}


@pytest.fixture(params=[*WIRED, "sim", *(f"{scheme} with bad habits" for scheme in ILL_BEHAVED)])
def rig(request):
    scheme, _, bad = request.param.partition(" ")
    leaning = (lambda time_s: Carrier(time_s, 40, 3, 0)) if bad else None
    with Rig(scheme, mount=leaning, habits=HABITS if bad else frozenset()) as rig:
        if bad and scheme == "onvif":
            rig.emulator.login = OnvifLogin("me", "secret")
            rig.address = rig.address.replace("//", "//me:secret@")
        yield rig.connect()


@pytest.mark.parametrize("way", [1, -1])
def test_the_camera_goes_right_up_and_in_for_positive_steps_and_reports_so(rig, way):
    rig.run(0.6, Drive(zoom=1))
    rig.run(0.6, STILL)
    before = rig.head.positions(rig.now_s)

    rig.run(
        0.3, Drive(way * (rig.driver.capabilities.pan_steps // 3), way * (rig.driver.capabilities.tilt_steps // 3), way)
    )
    rig.run(1.6, STILL)

    after = rig.head.positions(rig.now_s)
    assert all((now - then) * way > least for now, then, least in zip(after, before, (1, 1, 0.005), strict=True))
    reported = [getattr(rig.of(Reading, name)[-1], name) for name in ("pan_deg", "tilt_deg", "zoom")]
    assert reported[:2] == pytest.approx(after[:2], abs=0.06)
    assert reported[2] == pytest.approx(after[2], abs=0.015)


def test_a_wish_that_is_not_renewed_lapses_on_every_axis(rig):
    rig.slew()

    assert rig.until_stopped() == pytest.approx(DRIVE_LIFE_S, abs=0.03)


def test_a_stop_goes_ahead_of_a_waiting_command(rig):
    rig.slew()
    rig.driver.drive(Drive(-5, 5, -1), rig.now_s)

    rig.driver.stop(rig.now_s)
    rig.step()

    assert rig.head.drive == STILL
    rig.run(0.3)
    assert rig.head.drive == STILL


def test_repeating_a_wish_costs_only_a_slow_refresh(rig):
    drive = rig.slew()
    rig.events.clear()

    rig.run(1.0, drive)

    assert 3 <= len(rig.of(Sent)) <= 9
    assert {sent.drive for sent in rig.of(Sent)} == {drive}


def test_commands_are_paced_and_the_newest_wins(rig):
    rig.run(1.0)
    rig.events.clear()

    for step in range(1, 20):
        rig.step(Drive(pan=step))
    rig.run(0.15, Drive(pan=19))

    moves = [sent for sent in rig.of(Sent) if sent.drive.moving]
    gaps_s = [later.time_s - earlier.time_s for earlier, later in pairwise(moves)]
    assert min(gaps_s) >= rig.driver.capabilities.command_interval_s - 1e-6
    assert rig.head.drive == moves[-1].drive == Drive(pan=19)


def test_steps_beyond_the_fastest_are_held_to_it(rig):
    top = rig.driver.capabilities

    rig.run(0.3, Drive(10_000, -10_000, 10_000))

    assert rig.head.drive == Drive(top.pan_steps, -top.tilt_steps, top.zoom_steps)


@pytest.mark.parametrize("scheme", [*FIVE, "visca+sony", "sim"])
def test_closing_stops_the_camera(scheme):
    with Rig(scheme) as rig:
        rig.connect().slew()

        rig.while_serving(rig.driver.close)

        assert rig.head.drive == STILL


@pytest.mark.parametrize("scheme", ["visca", "pelco", "siyi", "mavlink"])
@pytest.mark.parametrize("delay_s", [0.0, 0.05])
def test_a_reading_carries_the_time_at_which_it_was_true(scheme, delay_s):
    with Rig(scheme, delay_s=delay_s) as rig:
        drive = rig.connect().slew()
        rig.run(0.6, drive)
        rig.events.clear()

        rig.run(1.0, drive)

        pan_dps = rig.head.rates(rig.now_s)[0]
        errors_s = [
            (each.pan_deg - rig.head.positions(each.time_s)[0]) / pan_dps for each in rig.of(Reading, "pan_deg")
        ]
        # MAVLink's reports come unasked, so the line's own delay cannot be seen in them.
        assert max(map(abs, errors_s)) < 0.015 + (delay_s if scheme == "mavlink" else 0)
