import pytest

from tests.drivers.rig import Rig
from workers.control.drivers import pelco, siyi
from workers.model.driver import Drive, Reading
from workers.model.geometry import Pose

golden = bytes.fromhex


def test_the_pelco_driver_sends_and_reads_the_golden_bytes():
    with Rig("pelco", start=Pose(90, 10)) as rig:
        rig.connect()
        assert (rig.of(Reading, "pan_deg")[0].pan_deg, rig.of(Reading, "tilt_deg")[0].tilt_deg) == (90, 10)
        rig.run(0.1, Drive(pan=0x20))
        rig.run(0.1, Drive(tilt=0x3F))
        sent = b"".join(rig.emulator.received)

    for frame in ("FF 01 00 02 20 00 23", "FF 01 00 08 00 3F 48", "FF 01 00 00 00 00 01", "FF 01 00 51 00 00 52"):
        assert golden(frame) in sent
    assert pelco.PelcoSplitter(1).feed(golden("FF 01 00 59 23 28 A5")) == [(0x59, 9000)]
    assert pelco.frame(1, 0x4B, 9000) + pelco.frame(1, 0x4D, 35000) == golden("FF01004B232897 FF01004D88B88E")


def test_pelco_frames_are_found_by_checksum_when_their_data_is_ff():
    frames = pelco.frame(1, 0x5D, 0xFF01) * 2

    assert pelco.PelcoSplitter(1).feed(frames[4:]) == [(0x5D, 0xFF01)]


def test_an_adapter_that_echoes_is_not_taken_for_a_pelco_camera():
    with Rig("pelco+serial") as rig:
        rig.emulator.device.receive = lambda data, _: [data]

        assert not rig.connect().link.confirmed


def test_pelco_options_choose_the_camera_and_leave_out_inquiries():
    with Rig("pelco", "address=7&ask=false") as rig:
        rig.connect().slew()
        frames = pelco.PelcoSplitter(7).feed(b"".join(rig.emulator.received))

    assert frames
    assert all(command % 2 == 0 for command, _ in frames)


@pytest.mark.parametrize(
    ("command", "data", "expected"),
    [
        (0x07, "1E EC", "55 66 01 02 00 00 00 07 1E EC 2F 38"),
        (0x07, "00 00", "55 66 01 02 00 00 00 07 00 00 F1 24"),
        (0x0D, "", "55 66 01 00 00 00 00 0D E8 05"),
        (0x05, "00", "55 66 01 01 00 00 00 05 00 AC 74"),
        (0x0E, "C2 01 D4 FE", "55 66 01 04 00 00 00 0E C2 01 D4 FE 26 79"),
        (0x0F, "04 05", "55 66 01 02 00 00 00 0F 04 05 31 11"),
        (0x0C, "03", "55 66 01 01 00 00 00 0C 03 57 FE"),
        (0x25, "01 05", "55 66 01 02 00 00 00 25 01 05 C3 AF"),
    ],
)
def test_siyi_frames_match_the_golden_bytes(command, data, expected):
    assert siyi.frame(command, golden(data)) == golden(expected)


def test_the_siyi_driver_sends_those_frames():
    with Rig("siyi") as rig:
        rig.connect().run(0.1, Drive(30, -20))
        sent = [frame for data in rig.emulator.received for frame in siyi.frames_in(data)]

    assert sent[:2] == [(0x07, b"\0\0"), (0x05, b"\0")]
    assert {(0x07, golden("1E EC")), (0x0D, b"")} <= set(sent)


@pytest.mark.parametrize("upside_down", [False, True])
def test_siyi_angles_are_read_as_right_and_up_however_it_is_mounted(upside_down):
    with Rig("siyi", start=Pose(40, -25)) as rig:
        rig.emulator.device.upside_down = upside_down

        assert {(each.pan_deg, each.tilt_deg) for each in rig.connect().of(Reading, "pan_deg")} == {(40, -25)}


@pytest.mark.parametrize("lost", [0, 2])
def test_siyi_gets_one_zoom_stop_and_another_only_if_that_goes_unanswered(lost):
    with Rig("siyi") as rig:
        rig.connect().slew()
        rig.spoil(stops_to_drop=lost)
        rig.emulator.received.clear()

        rig.run(3, Drive(rig.head.drive.pan, rig.head.drive.tilt))

        sent = [frame for data in rig.emulator.received for frame in siyi.frames_in(data)]
        assert sent.count((siyi.ZOOM, b"\0")) == 1 + lost
        assert not rig.head.drive.zoom
