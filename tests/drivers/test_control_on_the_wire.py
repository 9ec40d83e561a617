"""Control itself, flown through each real driver and emulator. A stand-in sensor takes the place of the pixels."""

import contextlib

import pytest
from msgspec.structs import replace

from tests.drivers.rig import FIVE, STILL, settle
from workers.control.drivers.registry import open_driver
from workers.evaluation.simulation_run import SimulationRun
from workers.evaluation.stand_in import SensorFaults
from workers.model.geometry import Bearing, Pose, wrap_deg
from workers.model.messages.control import Mode
from workers.model.messages.health import Notice, Tone
from workers.model.messages.operator import GoTo, Steer
from workers.simulation.camera import SimulatedCamera
from workers.simulation.emulators.base import Faults, Habit
from workers.simulation.emulators.heads import true_calibration
from workers.simulation.emulators.registry import make_emulator, target_for
from workers.simulation.hardware import STANDARD
from workers.simulation.head import FAULTLESS, Quirks
from workers.simulation.scenarios import make_scene
from workers.simulation.scene import Scene


@contextlib.contextmanager
def flying(protocol, scene, model=STANDARD, calibrated=False, quirks=FAULTLESS, habits=frozenset()):
    """Control has only the protocol's preset, unless `calibrated`."""
    target = target_for(protocol)
    camera = SimulatedCamera(scene, true_calibration(target, model), capabilities=target.capabilities, quirks=quirks)
    with contextlib.closing(make_emulator(protocol, camera.head, faults=Faults(habits=habits))) as emulator:
        driver = open_driver(emulator.address)
        poll = driver.poll

        def poll_both(now_s):
            emulator.poll(now_s)
            events = poll(now_s)
            settle(driver)
            emulator.poll(now_s)
            return events

        driver.poll = poll_both
        flight = SimulationRun(
            camera, assumed="true" if calibrated else target.calibration, sensor=SensorFaults(), driver=driver
        )
        try:
            yield flight, camera.head, emulator
        finally:
            driver.abandon()


def seconds_until(flight, condition, video=True):
    started_s = flight.now_s
    while not condition(flight.step(video)):
        assert flight.now_s - started_s < 15
    return flight.now_s - started_s


def notices(step):
    return [message for message in step.messages if isinstance(message, Notice)]


def slewing(flight):
    return lambda step: step.status.mode is Mode.FOLLOWING and abs(flight.camera.head.rates(step.time_s)[0]) > 4


@pytest.mark.parametrize("protocol", FIVE)
def test_the_jinking_drone_is_followed_with_no_camera_profile(protocol):
    with flying(protocol, make_scene("jink")) as (flight, _, _):
        score = flight.run(8)

    assert score.in_view >= 0.95
    assert score.followed > 0.8


@pytest.mark.parametrize("protocol", FIVE)
def test_lost_video_stops_the_camera(protocol):
    with flying(protocol, make_scene("crossing")) as (flight, head, _):
        seconds_until(flight, slewing(flight))

        for _ in range(18):
            flight.step(video=False)

        for _ in range(30):
            assert head.drive == STILL
            flight.step(video=False)


@pytest.mark.parametrize("protocol", FIVE)
def test_a_camera_that_cannot_stop_by_itself_is_flagged_at_once(protocol):
    with flying(protocol, Scene()) as (flight, _, _):
        assert seconds_until(flight, lambda step: any("keeps turning" in each.text for each in notices(step))) < 1


@pytest.mark.parametrize("protocol", FIVE)
def test_steering_that_is_let_go_or_no_longer_renewed_stops_although_the_first_stop_is_lost(protocol):
    with flying(protocol, Scene()) as (flight, head, emulator):
        flight.run(1)
        for release, limit_s in ([Steer()], 0.2), ([], 0.5):
            for _ in range(15):
                flight.send(Steer(1, 1))
                flight.step()
            assert head.drive.pan and head.drive.tilt
            emulator.faults.stops_to_drop = 1

            flight.send(*release)

            assert seconds_until(flight, lambda _: head.drive == STILL) < limit_s
            assert not emulator.faults.stops_to_drop


@pytest.mark.parametrize("protocol", FIVE)
@pytest.mark.parametrize(("start_deg", "turn_deg"), [(178, 5), (-178, -5), (-2, 5), (2, -5)])
def test_a_small_turn_across_either_seam_goes_the_short_way(protocol, start_deg, turn_deg):
    endless = replace(STANDARD, pan=replace(STANDARD.pan, limits_deg=None))
    with flying(protocol, Scene(start=Pose(start_deg, 10)), endless, calibrated=True) as (flight, head, _):
        flight.run(0.5)
        flight.send(GoTo(Bearing(wrap_deg(start_deg + turn_deg), 10)))

        pans_deg = [head.positions(step.time_s)[0] for step in flight.steps(2.5)]

    assert max(pans_deg) - min(pans_deg) < 6
    assert pans_deg[-1] - start_deg == pytest.approx(turn_deg, abs=1)


@pytest.mark.parametrize("protocol", FIVE)
def test_a_camera_that_accepts_commands_without_moving_is_announced_and_followed_with_again(protocol):
    with flying(protocol, make_scene("crossing")) as (flight, head, _):
        seconds_until(flight, slewing(flight))

        head.jam(True, flight.now_s)
        alarm_s = seconds_until(
            flight,
            lambda step: any(each.tone is Tone.FAULT and "not responding" in each.text for each in notices(step)),
        )
        head.jam(False, flight.now_s)

        assert alarm_s < 2
        assert seconds_until(flight, slewing(flight)) < 3


@pytest.mark.parametrize("protocol", FIVE)
def test_a_picture_that_freezes_stops_the_camera_and_the_operator_is_told_why(protocol):
    with flying(protocol, make_scene("crossing")) as (flight, head, _):
        flight.run(2)
        seconds_until(flight, slewing(flight))

        flight.camera.freeze(flight.now_s)

        said = [each.text for step in flight.steps(1.5) for each in notices(step)]
        assert any("frozen" in text for text in said)
        assert head.drive == STILL
        assert abs(head.rates(flight.now_s)[0]) < 1  # of a slew at 6°/s, the motors' lag leaves this much


@pytest.mark.parametrize(
    ("protocol", "habits", "quirks", "told"),
    [
        ("visca", set(), Quirks(constant_zoom=0.0, constant_turn=(0.0, 0.0)), "do not agree"),
        ("pelco", set(), Quirks(constant_zoom=0.0, constant_turn=(0.0, 0.0)), "do not agree"),
        ("siyi", set(), Quirks(constant_zoom=0.0), "do not agree"),
        ("mavlink", set(), Quirks(fixed_lens=True), "does not zoom"),
        ("onvif", {Habit.REFUSES_ZOOM}, FAULTLESS, "does not zoom"),
    ],
)
def test_a_camera_that_is_not_what_it_claims_is_announced_and_still_follows(protocol, habits, quirks, told):
    with flying(protocol, make_scene("jink"), quirks=quirks, habits=habits) as (flight, _, _):
        said = [each.text for step in flight.steps(7) for each in notices(step)]

    assert any(told in text for text in said), said
    assert flight.score().in_view >= 0.95
