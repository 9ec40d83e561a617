import math

import pytest
from pymavlink.dialects.v20 import common as mav

from tests.drivers.rig import STILL, Rig
from workers.control.drivers.links import UdpLink
from workers.control.drivers.mavlink import wire
from workers.control.drivers.mavlink.telemetry import Telemetry
from workers.model.address import Address
from workers.model.driver import Carrier, Drive, Reading
from workers.simulation.emulators.base import Habit

EVADER, PILOT, MANAGER = (245, 191), (255, 190), (1, 1)


def received(rig):
    return wire.Codec(MANAGER).feed(b"".join(rig.emulator.received))


def commands(rig, number):
    return [each for each in received(rig) if each.get_type() == "COMMAND_LONG" and each.command == number]


def test_rates_and_release_match_the_golden_bytes():
    assert wire.Codec(EVADER, 13).pack(wire.rates(MANAGER, 1, pan_dps=-10, tilt_dps=5)) == bytes.fromhex(
        "FD 23 00 00 0D F5 BF 1A 01 00 0C 00 00 00 00 00 C0 7F 00 00 C0 7F 00 00 C0 7F 00 00 C0 7F"
        "00 00 00 00 C2 B8 B2 3D C2 B8 32 BE 01 01 01 70 38"
    )
    assert wire.Codec(EVADER, 22).pack(wire.release(MANAGER, 1)) == bytes.fromhex(
        "FD 20 00 00 16 F5 BF 4C 00 00 00 00 40 C0 00 00 40 C0 00 00 40 C0 00 00 40 C0"
        "00 00 C0 7F 00 00 C0 7F 00 00 80 3F E9 03 01 01 DC 90"
    )


def test_a_whole_session_holds_nothing_but_camera_and_gimbal_messages():
    with Rig("mavlink") as rig:
        rig.connect().run(3, Drive(100, 50, 1))
        assert rig.emulator.device.holder == EVADER
        rig.while_serving(rig.driver.close)
        sent = received(rig)

        assert rig.emulator.device.holder == (0, 0)
        assert [(each.param1, each.param2) for each in commands(rig, 1001)] == [EVADER, (-3, -3)]
    assert {each.get_msgId() for each in sent} == {0, 76, 282}
    assert {each.command for each in sent if each.get_msgId() == 76} == {511, 512, 531, 1001}
    assert {(each.type, each.autopilot) for each in sent if each.get_msgId() == 0} == {(0, 8)}
    assert {wire.sender_of(each) for each in sent} == {EVADER}
    assert {each.target_system for each in sent if each.get_msgId()} == {1}


@pytest.mark.parametrize(
    "message",
    [
        *(wire.command(MANAGER, number, [1]) for number in (20, 22, 115, 176, 183, 195, 201, 205, 400)),
        wire.command(MANAGER, 511, [mav.MAVLINK_MSG_ID_RC_CHANNELS]),
        wire.command(MANAGER, 512, [math.nan]),
        mav.MAVLink_heartbeat_message(mav.MAV_TYPE_GCS, 8, 0, 0, 0, 3),
        mav.MAVLink_gimbal_device_set_attitude_message(1, 154, 0, [1, 0, 0, 0], 0, 0, 0),
        mav.MAVLink_manual_control_message(1, 0, 0, 0, 0, 0),
        mav.MAVLink_command_int_message(1, 1, 0, 531, *[0] * 9),
    ],
)
def test_anything_else_is_refused_before_a_byte_is_written(message):
    with Rig("mavlink") as rig:
        line = wire.MavlinkWire(UdpLink("127.0.0.1", Address.parse(rig.address).port), EVADER)
        with pytest.raises(wire.Forbidden):
            line.write(message)
        line.close()
        rig.step()

        assert not rig.emulator.received


def test_a_gimbal_that_another_station_controls_is_left_alone_until_it_is_free():
    with Rig("mavlink") as rig:
        rig.emulator.device.holder = PILOT
        rig.open().run(4, Drive(100))

        assert "255/190" in rig.link.text
        assert not commands(rig, 1001) + commands(rig, 531) + [m for m in received(rig) if m.get_msgId() == 282]
        rig.emulator.device.holder = (0, 0)
        rig.until(lambda: rig.head.drive.pan, Drive(100))


def test_takeover_takes_the_gimbal_once_and_does_not_fight_for_it():
    with Rig("mavlink", "takeover=1") as rig:
        rig.emulator.device.holder = PILOT
        drive = rig.connect().slew()

        rig.emulator.device.holder = PILOT
        rig.run(4, drive)

        assert not rig.up
        assert rig.emulator.device.holder == PILOT
        assert rig.head.drive.zoom == 0


@pytest.mark.parametrize("unsent", [{77}, {281}, {280}, {77, 281}, {285, 260}])
def test_a_manager_that_leaves_messages_out_is_steered_all_the_same(unsent):
    with Rig("mavlink") as rig:
        port, write = rig.emulator._port, rig.emulator._port.write
        port.write = lambda data, peer: int.from_bytes(data[7:10], "little") in unsent or write(data, peer)

        rig.connect().slew()
        rig.run(5)

        assert rig.up
        assert rig.head.drive == STILL


@pytest.mark.parametrize("option", ["gimbal=2", "vehicle=2"])
def test_another_gimbal_than_the_one_asked_for_is_not_taken(option):
    with Rig("mavlink", option) as rig:
        rig.open().run(3)

        assert not rig.up
        assert not commands(rig, 1001)


def test_the_carriers_attitude_and_place_and_the_stream_are_reported():
    with Rig("mavlink", mount=lambda time_s: Carrier(time_s, 100, 5, -8, 51.5, -0.12, 80)) as rig:
        rig.emulator.device.stream = "rtsp://127.0.0.1:8554/main"
        carrier = rig.connect().of(Carrier)[-1]

        assert rig.link.stream == "rtsp://127.0.0.1:8554/main"
    assert (carrier.yaw_deg, carrier.pitch_deg, carrier.roll_deg) == pytest.approx((100, 5, -8))
    assert (carrier.latitude_deg, carrier.longitude_deg, carrier.altitude_m) == pytest.approx((51.5, -0.12, 80))


@pytest.mark.parametrize(
    ("kind", "scheme"), [(mav.VIDEO_STREAM_TYPE_RTPUDP, "rtp"), (mav.VIDEO_STREAM_TYPE_MPEG_TS, "udp")]
)
def test_a_stream_that_is_sent_to_a_port_is_named_by_its_type(kind, scheme):
    with Rig("mavlink") as rig:
        rig.emulator.device.stream, rig.emulator.device.stream_type = "5600", kind

        assert rig.connect().link.stream == f"{scheme}://0.0.0.0:5600"


def test_px4s_servos_hold_still_on_a_leaning_vehicle_and_are_known_to_lean_with_it():
    with Rig("mavlink", mount=lambda time_s: Carrier(time_s, 100, 2, 0), habits={Habit.PX4_SERVOS}) as rig:
        with rig.commands() as obeyed:
            rig.connect().run(1)

        assert set(obeyed) == {STILL}
        assert rig.of(Carrier)[-1].pitch_deg == pytest.approx(2)
        assert rig.of(Reading, "pan_deg")[-1].pan_deg == pytest.approx(0, abs=0.01)


def test_any_other_gimbal_is_asked_to_hold_the_horizon():
    with Rig("mavlink") as rig:
        rig.connect().slew()

        assert [each.flags for each in received(rig) if each.get_msgId() == 282][-1] == 12


def status(flags, yaw_deg, delta_yaw_deg=math.nan, boot_ms=0):
    q = [math.cos(math.radians(yaw_deg) / 2), 0, 0, math.sin(math.radians(yaw_deg) / 2)]
    return mav.MAVLink_gimbal_device_attitude_status_message(
        0, 0, boot_ms, flags, q, 0, 0, 0, 0, math.radians(delta_yaw_deg)
    )


@pytest.mark.parametrize(
    "report",
    [status(12, 30), status(12 | 32 | 16, 30), status(12 | 16, -160), status(12 | 64, -160), status(12 | 64, 50, 20)],
)
def test_yaw_in_any_frame_is_read_from_the_vehicles_nose_and_a_stabilised_gimbal_feels_no_lean(report):
    telemetry, attitude = Telemetry(), mav.MAVLink_attitude_message(0, 0.2, 0.1, math.radians(170), 0, 0, 0)
    telemetry.take(attitude, 0)

    assert telemetry.take(report, 0)[0].pan_deg == pytest.approx(30)
    [carrier] = telemetry.take(attitude, 0)
    assert (carrier.pitch_deg, carrier.roll_deg, carrier.vehicle_pitch_deg) == (0, 0, math.degrees(0.1))


def test_reports_that_a_radio_delivers_in_a_burst_keep_their_own_times():
    telemetry = Telemetry()
    arrivals_s = {7000: 50.0, 7040: 50.12, 7080: 50.12, 7120: 50.12}

    times_s = [telemetry.take(status(12, 0, boot_ms=ms), now_s)[0].time_s for ms, now_s in arrivals_s.items()]

    assert times_s == pytest.approx([50.0, 50.04, 50.08, 50.12], abs=0.001)
