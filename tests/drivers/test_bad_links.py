"""Lost packets, cut cables, and cameras that are off or never answer."""

import random

import pytest

from tests.drivers.rig import FIVE, STILL, WIRED, Rig
from workers.model.address import Address
from workers.model.driver import Drive, Reading

NETWORKED = [scheme for scheme in WIRED if "serial" not in scheme]


@pytest.mark.parametrize("scheme", WIRED)
def test_two_axes_released_apart_both_stop_although_the_first_stop_is_lost(scheme):
    chance = random.Random(12)
    with Rig(scheme) as rig:
        rig.connect()
        for trial in range({"visca+udp": 1000, "onvif": 5}.get(scheme, 30)):
            way = 1 if trial % 2 else -1
            both = Drive(8 * way, 8 * way)
            rig.until(lambda both=both: rig.head.drive == both, both)
            rig.run(chance.randrange(5) / 100, both)
            rig.spoil(stops_to_drop=1)

            rig.run(chance.randrange(6) / 100, chance.choice([Drive(pan=both.pan), Drive(tilt=both.tilt)]))

            assert rig.until_stopped(STILL) <= 0.2
            assert rig.faults.stops_to_drop == 0


@pytest.mark.parametrize("scheme", ["visca", "mavlink", "siyi"])
def test_a_lost_zoom_stop_is_repeated_while_the_camera_goes_on_turning(scheme):
    with Rig(scheme) as rig:
        drive = rig.connect().slew()
        rig.spoil(stops_to_drop=1)

        assert rig.until(lambda: rig.head.drive.zoom == 0, Drive(drive.pan, drive.tilt)) < 0.2
        assert rig.head.drive.pan == drive.pan


@pytest.mark.parametrize("scheme", WIRED)
def test_after_a_cut_the_camera_gets_a_stop_first_and_no_old_command(scheme):
    with Rig(scheme) as rig:
        drive = rig.connect().slew()
        rig.spoil(cut=True)
        assert rig.until(lambda: not rig.up, drive) < 3
        rig.run(0.7, drive)

        rig.spoil(cut=False)
        with rig.commands() as commands:
            assert rig.until(lambda: rig.up) < 3
            rig.run(0.5)

        assert drive not in commands
        assert rig.head.drive == STILL
        rig.slew()


@pytest.mark.parametrize("scheme", ["visca", "pelco", "mavlink", "siyi"])
def test_a_stop_lost_in_a_cut_too_short_to_notice_still_arrives(scheme):
    with Rig(scheme) as rig:
        rig.connect().slew()
        rig.spoil(cut=True)
        rig.driver.stop(rig.now_s)
        rig.run(0.8)

        rig.spoil(cut=False)

        assert rig.until_stopped() < 1


@pytest.mark.parametrize("scheme", NETWORKED)
def test_a_camera_switched_on_a_minute_late_is_steered_within_five_seconds(scheme):
    with Rig(scheme) as rig:
        rig.switch_off()
        rig.open().run(60)
        assert not rig.up
        assert rig.link.text

        rig.switch_on(Address.parse(rig.address).port)

        assert rig.until(lambda: rig.head.drive.pan == 9, Drive(pan=9)) < 2


def test_a_missing_serial_port_is_named_and_used_once_it_appears(tmp_path):
    with Rig("pelco+serial") as rig:
        rig.open(f"pelco+serial://{tmp_path}/adapter").run(3)
        assert "adapter cannot be used" in rig.link.text

        (tmp_path / "adapter").symlink_to(Address.parse(rig.address).host)
        rig.until(lambda: rig.up)
        rig.switch_off()

        assert rig.until(lambda: not rig.up) < 0.1
        rig.driver.abandon()


@pytest.mark.parametrize("scheme", [scheme for scheme in WIRED if scheme.startswith(("visca", "pelco", "siyi"))])
def test_a_camera_that_never_answers_is_steered_and_marked_as_unconfirmed(scheme):
    with Rig(scheme, mute=True) as rig:
        rig.connect().run(5)

        assert rig.up
        assert not rig.link.confirmed
        for pan in (3, -7, 0):
            assert rig.until(lambda pan=pan: rig.head.drive.pan == pan, Drive(pan)) <= 0.1


def test_a_mute_camera_is_stopped_after_a_long_cut_that_nothing_could_notice():
    with Rig("pelco+serial", mute=True) as rig:
        rig.connect().slew()
        rig.spoil(cut=True)
        rig.run(20)

        rig.spoil(cut=False)

        assert rig.until_stopped() <= 2.1


@pytest.mark.parametrize("scheme", [*FIVE, "visca+sony", "visca+serial", "mavlink+serial"])
def test_steering_and_stopping_survive_lost_repeated_and_garbled_packets(scheme):
    with Rig(scheme, seed=4) as rig:
        rig.connect().spoil(loss=0.1, repeat=0.1, garble=0.1)
        for _ in range(2 if scheme == "onvif" else 10):
            rig.slew()
            rig.events.clear()
            rig.until(lambda: rig.of(Reading, "pan_deg"))
            rig.run(2.5)

            assert rig.head.drive == STILL
