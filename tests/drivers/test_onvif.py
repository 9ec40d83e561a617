import base64
import socket
import time

import pytest

from tests.drivers.rig import STILL, Rig
from workers.control.drivers.onvif.protocol import reading_of
from workers.control.drivers.onvif.soap import parse, password_digest
from workers.control.drivers.registry import open_driver
from workers.model.driver import Drive, LinkState
from workers.simulation.emulators.base import Habit
from workers.simulation.emulators.onvif_login import OnvifLogin

PASSWORD, WRITTEN = "s3cr@t/<é>", "s3cr%40t%2F%3C%C3%A9%3E"


def logged_in(rig, password=WRITTEN):
    return rig.address.replace("//", f"//a%26b:{password}@")


def test_the_token_digest_matches_the_golden_one():
    nonce = base64.b64decode("AAECAwQFBgcICQoLDA0ODw==")

    assert password_digest(nonce, "2026-01-01T00:00:00Z", "test") == "sHkF4m8tpWVOqBa8TTUu89Uef98="


@pytest.mark.parametrize("kind", ["token", "digest"])
def test_either_login_works_with_the_cameras_clock_a_day_out_and_the_password_stays_home(kind):
    with Rig("onvif") as rig:
        rig.emulator.login, rig.emulator.skew_s = OnvifLogin("a&b", PASSWORD, kind), -86_400

        rig.connect(logged_in(rig)).slew()

        assert b"s3cr" not in b"".join(rig.emulator.received)
        assert "s3cr" not in rig.driver.handover()


@pytest.mark.parametrize("kind", ["token", "digest"])
def test_a_wrong_password_is_named_as_the_cause_and_not_tried_until_the_account_locks(kind):
    with Rig("onvif") as rig:
        rig.emulator.login = OnvifLogin("a&b", PASSWORD, kind)
        rig.open(logged_in(rig, "mistaken")).run(0.1)
        rig.emulator.received.clear()

        rig.run(40)

        assert "refused the login" in rig.link.text
        assert "mistaken" not in rig.link.text
        assert not rig.emulator.received
        assert rig.emulator.login.refused == (2 if kind == "digest" else 1)  # each kind that the camera invites


@pytest.mark.parametrize("habits", [set(), {Habit.LOCAL_TIME}], ids=["UTC", "local time as UTC"])
def test_a_stop_gets_through_when_the_cameras_clock_steps_in_mid_move(habits):
    with Rig("onvif", habits={Habit.IGNORES_TIMEOUT, *habits}) as rig:
        rig.emulator.login = OnvifLogin("a&b", PASSWORD)
        rig.connect(logged_in(rig)).slew()
        rig.events.clear()

        rig.emulator.skew_s = 3600

        assert rig.until_stopped(STILL) < 0.1
        rig.slew()
        assert not rig.of(LinkState, "up")
        assert rig.emulator.login.refused <= 3  # cameras lock after five


def test_a_head_that_refuses_any_mention_of_zoom_is_turned_and_stopped():
    with Rig("onvif", habits={Habit.REFUSES_ZOOM, Habit.IGNORES_TIMEOUT}) as rig:
        rig.connect().run(0.3, Drive(30, -10, 1))
        assert rig.head.drive == Drive(30, -10)

        rig.driver.stop(rig.now_s)
        rig.step()

        assert rig.head.drive == STILL
        assert rig.up


def test_each_move_is_bounded_so_that_a_cut_cable_ends_it_within_a_second():
    with Rig("onvif") as rig:
        drive = rig.connect().slew()

        rig.spoil(cut=True)

        assert rig.until_stopped(drive) <= 1.01


def test_a_camera_that_refuses_so_short_a_timeout_is_steered_without_one():
    with Rig("onvif") as rig:
        rig.emulator.least_timeout_s = 5

        rig.connect().slew()
        rig.run(0.6)

        assert rig.head.drive == STILL


def test_services_and_stream_are_sought_on_the_typed_host_whatever_the_camera_calls_itself():
    with Rig("onvif") as rig:
        rig.emulator._server.place = rig.emulator._server.place.replace("127.0.0.1", "127.0.0.2")
        rig.emulator._stream = "rtsp://me:pw@127.0.0.2:8554/a?b=1&c=2"

        assert rig.connect().link.stream == "rtsp://127.0.0.1:8554/a?b=1&c=2"


def test_an_unknown_profile_is_reported_with_those_that_exist():
    with Rig("onvif", "profile=other") as rig:
        rig.open().run(0.1)

        assert rig.link.text.endswith("It has: main.")


def test_polling_goes_on_while_a_camera_accepts_the_connection_and_says_nothing():
    with socket.create_server(("127.0.0.1", 0)) as server:
        driver = open_driver(f"onvif://127.0.0.1:{server.getsockname()[1]}")
        caller, _ = server.accept()
        driver.drive(Drive(5), time.monotonic())

        assert driver.poll(time.monotonic()) == []  # a blocking call could only have come back with its timeout
        driver.close()
        caller.close()


@pytest.mark.parametrize(
    ("position", "expected"),
    [
        ('<tt:PanTilt x="0.5" y="-0.5"/><tt:Zoom x="0.25"/>', (90, -45, 0.25)),
        ('<tt:PanTilt x="12" y="3" space="a/SphericalPositionSpaceDegrees"/>', (12, 3, None)),
        ('<tt:PanTilt x="NaN" y="0"/><tt:Zoom x="35" space="a/PositionSpaceMillimeter"/>', (None, 0, None)),
    ],
)
def test_a_status_is_read_by_its_space_even_with_undeclared_prefixes(position, expected):
    reading = reading_of(parse(f"<ptz:Status><tt:Position>{position}</tt:Position></ptz:Status>".encode()), 0)

    assert (reading.pan_deg, reading.tilt_deg, reading.zoom) == expected


def test_a_reply_that_defines_entities_is_not_read():
    assert parse(b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>') is None
