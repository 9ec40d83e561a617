import itertools
import socket

import pytest

from tests.drivers.rig import STILL, Rig
from workers.control.drivers import visca_codec as codec
from workers.control.drivers.registry import preset_for
from workers.model.driver import Drive, Reading, Sent
from workers.model.geometry import Pose
from workers.simulation.emulators.base import Habit

golden = bytes.fromhex


def test_the_sony_driver_sends_the_golden_bytes():
    with Rig("visca+sony") as rig:
        rig.connect().run(0.2, Drive(0x0C, 0x05, 4))
        sent = list(rig.emulator.received)

    assert sent[0] == golden("02 00 00 01 00 00 00 01 01")
    assert sent[1] == golden("01 00 00 09 00 00 00 02 81 01 06 01 01 01 03 03 FF")
    assert {golden("81 01 06 01 0C 05 02 01 FF"), golden("81 01 04 07 23 FF")} <= {each[8:] for each in sent}
    assert {each[:2] for each in sent if each[9:10] == b"\x09"} == {golden("01 10")}
    assert codec.sony_wrap(codec.SONY_COMMAND, 3, codec.message(1, codec.drive(0x0C, 0x05))) == golden(
        "01 00 00 09 00 00 00 03 81 01 06 01 0C 05 02 01 FF"
    )


def test_positions_are_written_and_read_as_in_the_golden_bytes():
    absolute = golden("01 06 02 18 14") + codec.to_nibbles(-656) + codec.to_nibbles(324)
    assert codec.message(1, absolute) == golden("81 01 06 02 18 14 0F 0D 07 00 00 01 04 04 FF")
    assert codec.message(1, golden("01 04 47") + codec.to_nibbles(0x4000)) == golden("81 01 04 47 04 00 00 00 FF")
    with Rig("visca") as rig:
        rig.emulator.device.receive = lambda data, _: [golden("90 50 0F 0D 07 00 00 01 04 04 FF")] * (data[1] == 9)
        reading = rig.connect().of(Reading)[0]

    assert (reading.pan_deg, reading.tilt_deg) == pytest.approx((-656 / 14.4, 324 / 14.4))


def test_a_serial_chain_is_numbered_and_cleared_before_its_third_camera_is_steered():
    with Rig("visca+serial", "address=3") as rig:
        rig.connect().slew()

        assert b"".join(rig.emulator.received).startswith(golden("88 30 01 FF 88 01 00 01 FF 83 01 06 01"))


def test_five_pan_nibbles_that_count_leftwards_are_read():
    with Rig("visca+sony", "model=brc-x1000", start=Pose(pan_deg=160)) as rig:
        assert rig.connect().of(Reading, "pan_deg")[-1].pan_deg == pytest.approx(160, abs=0.01)


@pytest.mark.parametrize("model", ["fr7", "brc-am7", "srg-360she"])
def test_five_nibbles_for_both_pan_and_tilt_are_read(model):
    with Rig("visca+sony", f"model={model}", start=Pose(-160, -12), habits={Habit.LONG_POSITIONS}) as rig:
        reading = rig.connect().of(Reading, "pan_deg")[-1]

    assert (reading.pan_deg, reading.tilt_deg) == pytest.approx((-160, -12), abs=0.01)


def test_the_srg_120dh_has_its_own_speeds():
    speeds = dict(preset_for("visca+sony://127.0.0.1?model=srg-120dh").pan.speeds)

    assert [speeds[step] for step in (6, 7, 8, 16)] == [3.6, 4.6, 5.9, 47]


def test_no_command_is_sent_while_both_sockets_are_busy():
    with Rig("visca") as rig:
        rig.emulator.device.busy_s = 0.12
        rig.connect().run(2)
        rig.events.clear()

        with rig.commands() as obeyed:
            for step in range(100):
                rig.step(Drive(1 + step % 20))

        assert [sent.drive for sent in rig.of(Sent)] == obeyed
        assert 12 <= len(obeyed) <= 18


def test_a_stop_cancels_what_fills_the_sockets():
    with Rig("visca") as rig:
        rig.connect().run(2)
        rig.emulator.device.busy_s = 60
        rig.slew()

        rig.driver.stop(rig.now_s)

        assert rig.until_stopped() <= 0.15


def test_a_refused_command_is_taken_back_from_what_was_sent():
    with Rig("visca") as rig:
        rig.connect().run(2)
        rig.emulator.device.busy_s = 60
        drive = rig.slew()

        rig.run(0.4, Drive(20, drive.tilt, drive.zoom))
        rig.until(lambda: rig.of(Sent)[-1].drive == drive, within_s=0.02)

        assert rig.head.drive == drive


def test_a_command_that_was_garbled_into_bad_syntax_is_sent_again_at_once():
    with Rig("visca") as rig:
        device = rig.connect().emulator.device
        rig.run(2.02)
        device._steps = lambda _: vars(device).pop("_steps") and None

        assert rig.until(lambda: rig.head.drive.pan == 5, Drive(5)) <= 0.1


def test_one_command_at_a_time_awaits_a_slow_acknowledgement_and_inquiries_still_get_through():
    with Rig("visca", delay_s=0.04) as rig:
        rig.connect().run(2)
        rig.events.clear()

        for step in range(200):
            rig.step(Drive(1 + step % 19))

        assert min(b.time_s - a.time_s for a, b in itertools.pairwise(rig.of(Sent))) >= 0.08 - 1e-6
        assert len(rig.of(Reading, "pan_deg")) >= 5


@pytest.mark.parametrize("lacks", [["acknowledges"], ["completes"], ["knows_inquiries"], ["acknowledges", "completes"]])
def test_a_camera_that_leaves_out_replies_is_steered_briskly_all_the_same(lacks):
    with Rig("visca") as rig:
        for name in lacks:
            setattr(rig.emulator.device, name, False)
        rig.connect().run(3)

        for pan in range(1, 20):
            assert rig.until(lambda pan=pan: rig.head.drive.pan == pan, Drive(pan)) <= 0.06
        rig.run(4)

        assert rig.up
        assert rig.head.drive == STILL


def test_the_sequence_is_reset_again_when_the_camera_complains_of_it():
    with Rig("visca+sony") as rig:
        rig.connect()
        with socket.socket(type=socket.SOCK_DGRAM) as other:
            message = codec.sony_wrap(codec.SONY_INQUIRY, 9999, codec.message(1, codec.ASK_ZOOM))
            other.sendto(message, ("127.0.0.1", int(rig.address.rpartition(":")[2])))

        assert rig.until(lambda: rig.head.drive.pan == 5, Drive(5)) < 0.3


def test_replies_that_go_to_sonys_own_port_are_heard_once_that_port_is_free(monkeypatch):
    with Rig("visca+sony") as rig, socket.socket(type=socket.SOCK_DGRAM) as holder:
        holder.bind(("127.0.0.1", 0))
        monkeypatch.setattr(codec, "SONY_PORT", holder.getsockname()[1])  # another run may have the real one
        port, write = rig.emulator._port, rig.emulator._port.write
        port.write = lambda data, peer: write(data, (peer[0], codec.SONY_PORT))
        assert not rig.connect().link.confirmed

        holder.close()

        rig.until(lambda: rig.of(Reading))


def test_focus_is_locked_even_if_asked_before_the_camera_is_there():
    with Rig("visca") as rig:
        rig.open().driver.lock_focus(True)
        rig.until(lambda: rig.emulator.device.focus_locked)

        rig.driver.lock_focus(False)
        rig.until(lambda: not rig.emulator.device.focus_locked)
