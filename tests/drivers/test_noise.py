"""No reply, however random or cut off, may crash or hang a driver, or keep it from reading the next good one."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pymavlink.dialects.v20 import common as mav

from tests.drivers.rig import WIRED, Rig
from workers.control.drivers import pelco, siyi, visca_codec
from workers.control.drivers.mavlink import wire
from workers.control.drivers.mavlink.telemetry import Telemetry
from workers.control.drivers.onvif.protocol import reading_of
from workers.control.drivers.onvif.soap import envelope, parse
from workers.model.driver import Reading

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)

VISCA = bytes.fromhex("90 50 0F 0D 07 00 00 01 04 04 FF")
PELCO = bytes.fromhex("FF 01 00 59 23 28 A5")
SIYI = siyi.frame(siyi.ASK_ATTITUDE, bytes(range(12)), 7, siyi.REPLY)
MAVLINK = wire.Codec((1, 1)).pack(mav.MAVLink_attitude_message(1, 2, 3, 4, 5, 6, 7))
STATUS = envelope('<tt:Position><tt:PanTilt x="0.5" y="0"/><tt:Zoom x="1"/></tt:Position>')


def noise(*good):
    """Random bytes among pieces of good replies."""
    pieces = st.builds(lambda reply, a, b: reply[a:][:b], st.sampled_from(good), st.integers(0, 3), st.integers(1, 500))
    cut = st.builds(lambda reply, end: reply[: end % len(reply)], st.sampled_from(good), st.integers(0, 500))
    return st.lists(st.one_of(st.binary(max_size=40), pieces, cut), max_size=8).map(b"".join)


def fed(splitter, data, size):
    return [found for at in range(0, len(data), size) for found in splitter.feed(data[at : at + size])]


@seeded
@given(noise(VISCA), st.integers(1, 20))
def test_visca_reads_the_very_next_reply(junk, size):
    assert fed(visca_codec.ViscaSplitter(), junk + VISCA, size)[-1] == VISCA


@seeded
@given(noise(PELCO), st.integers(1, 20))
def test_pelco_loses_at_most_one_reply(junk, size):
    assert fed(pelco.PelcoSplitter(1), junk + PELCO * 2, size)[-1] == (0x59, 9000)


@seeded
@given(noise(SIYI))
def test_siyi_reads_the_very_next_reply(junk):
    assert siyi.frames_in(junk + SIYI)[-1] == (siyi.ASK_ATTITUDE, bytes(range(12)))


@seeded
@given(noise(MAVLINK), st.integers(1, 100))
def test_mavlink_recovers_within_the_length_of_its_longest_frame(junk, size):
    last = wire.Codec((1, 1)).pack(wire.heartbeat())

    assert fed(wire.Codec((2, 2)), junk + MAVLINK * 8 + last, size)[-1].get_type() == "HEARTBEAT"


@seeded
@given(st.lists(st.floats(width=32), min_size=5, max_size=5), st.integers(0, 127))
def test_mavlink_telemetry_gives_finite_numbers_or_nothing(numbers, flags):
    telemetry = Telemetry()
    messages = (
        mav.MAVLink_attitude_message(0, *numbers[:3], 0, 0, 0),
        mav.MAVLink_gimbal_device_attitude_status_message(0, 0, 0, flags, numbers[:4], 0, 0, 0, 0, numbers[4]),
        mav.MAVLink_gimbal_device_attitude_status_message(0, 0, 0, flags, [1, 0, 0, 0], 0, 0, 0, 0, numbers[4]),
        mav.MAVLink_camera_settings_message(0, 0, numbers[0]),
    )

    for event in (event for message in messages for event in telemetry.take(message, 0)):
        assert all(math.isfinite(getattr(event, name) or 0) for name in event.__struct_fields__)


@seeded
@given(st.integers(0, len(STATUS)), st.integers(0, len(STATUS)), st.binary(max_size=4))
def test_a_damaged_onvif_status_gives_finite_numbers_or_nothing(at, lost, junk):
    document = parse(STATUS[:at] + junk + STATUS[at + lost % 3 ** (lost % 6) :])

    if document is not None and (reading := reading_of(document, 0)):
        assert math.isfinite((reading.pan_deg or 0) + (reading.tilt_deg or 0) + (reading.zoom or 0))


SHAPED = st.one_of(
    noise(VISCA, PELCO, SIYI, MAVLINK),
    st.builds(visca_codec.reply, st.just(1), st.binary(max_size=3).map(lambda body: bytes(b % 0x70 for b in body))),
    st.builds(visca_codec.sony_wrap, st.sampled_from([0x0111, 0x0200, 0x0201]), st.just(1), noise(VISCA)),
    st.builds(pelco.frame, st.just(1), st.sampled_from([0x59, 0x5B, 0x5D]), st.integers(0, 0xFFFF)),
    st.builds(siyi.frame, st.sampled_from([0x0A, 0x0D, 0x18]), st.binary(max_size=6)),
)


@pytest.mark.parametrize("scheme", [scheme for scheme in WIRED if scheme != "onvif"])
@settings(seeded, max_examples=8)
@given(st.lists(SHAPED, min_size=10, max_size=30))
def test_a_driver_steers_and_reads_again_after_a_spell_of_nonsense(scheme, replies):
    with Rig(scheme) as rig:
        device = rig.connect().emulator.device
        device.receive = lambda *_: []
        for reply in replies:
            device.speak = lambda _, reply=reply: [reply]
            rig.step()
        del device.receive, device.speak
        rig.run(0.1)
        rig.events.clear()

        rig.until(lambda: rig.of(Reading, "pan_deg"))
        rig.slew()
