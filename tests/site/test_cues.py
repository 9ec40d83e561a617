import json
import math
import random
import shutil
import socket
import subprocess
import time
from contextlib import closing

import numpy as np
import pytest
from pymavlink.dialects.v20 import common as mav

from workers.control.drivers.mavlink.wire import Codec
from workers.cues.adsb import AircraftReader
from workers.cues.claims import Arrival
from workers.cues.links import CueLink
from workers.cues.remote_id import RemoteIdReader
from workers.cues.stage import CueStage
from workers.cues.telemetry import TelemetryReader
from workers.model.errors import BadInput
from workers.model.geodesy import Place
from workers.model.messages.situation import CuesHeard
from workers.simulation.site.receivers import StreamReceiver, file_receiver
from workers.simulation.site.transmitters import Report, aircraft_json, esp32_line, remote_id_pack, telemetry

NOW = Arrival(100.0, 1_800_003_600.3)
REPORT = Report(Place(-33.9, 151.2, 120.0), np.array([-5.0, 1.0, -2.0]), NOW.utc_s - 1)  # sent in the hour before
FORMATS = {
    "telemetry": (TelemetryReader, telemetry(REPORT)),
    "pack": (RemoteIdReader, remote_id_pack(REPORT, "TEST0001")),
    "esp32": (RemoteIdReader, esp32_line(REPORT, "TEST0001")),
    "adsb": (AircraftReader, aircraft_json(REPORT, "TEST0001")),
}


def first_cue(address, meanwhile=lambda: None):
    with closing(CueStage([address])) as stage:
        for _ in range(1500):
            meanwhile()
            for message in stage.step(0.0, []):
                if isinstance(message, CuesHeard):
                    return message.cues[0]
            time.sleep(0.02)
    pytest.fail("No cue came.")


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_gives_the_place_above_sea_level(kind):
    reader, data = FORMATS[kind]

    (cue,) = reader().feed(data, NOW)

    assert math.hypot(*REPORT.place.offset_to(cue.place)) < 0.6
    assert cue.velocity_mps is None if kind == "esp32" else math.dist(cue.velocity_mps[::2], (-5, -2)) < 0.2
    assert (cue.name, cue.crewed) == ("MAVLink 1" if kind == "telemetry" else "TEST0001", kind == "adsb")
    if kind in ("pack", "adsb"):
        assert cue.time_s == pytest.approx(99, abs=0.11)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_reader_survives_random_damaged_and_cut_off_bytes(kind):
    (make, good), chance = FORMATS[kind], random.Random(7)
    reader, damaged = make(), []
    for _ in range(300):
        at = chance.randrange(len(good))
        damaged += [chance.randbytes(at), good[:at], good[:at] + chance.randbytes(1) + good[at + 1 :]]
    packs = (
        mav.MAVLink_open_drone_id_message_pack_message(0, 0, bytes(20), 25, 9, chance.randbytes(225))
        for _ in range(200)
    )

    for data in (*damaged, *map(Codec((1, 1)).pack, packs), b"[" * 100_000):
        for cue in reader.feed(data, NOW):
            assert cue.place.usable and cue.name.isprintable() and math.isfinite(cue.time_s + cue.error_m)

    fresh = aircraft_json(REPORT._replace(utc_s=NOW.utc_s), "X") if kind == "adsb" else good * 12
    assert reader.feed(fresh, NOW)


def test_a_drone_with_no_fix_gives_no_cue():
    no_fix = Codec((1, 1)).pack(mav.MAVLink_gps_raw_int_message(0, 1, *[0] * 8))

    assert not TelemetryReader().feed(no_fix + telemetry(REPORT), NOW)
    assert not TelemetryReader().feed(telemetry(REPORT._replace(place=Place(0, 0, 500))), NOW)


@pytest.mark.parametrize(
    "address", ["remoteid+udp://127.0.0.1:1", "mavlink+tcp://127.0.0.1", "adsb+http://127.0.0.1/a?b=1", "x"]
)
def test_an_address_that_can_never_work_is_refused(address):
    with pytest.raises(BadInput):
        CueLink.parse(address)


def test_nothing_is_ever_sent_on_a_cues_link():
    with closing(StreamReceiver("127.0.0.1", lambda: telemetry(REPORT), 0.01)) as receiver:
        assert first_cue(f"mavlink+tcp://{receiver.place}").name == "MAVLink 1"
    assert receiver.heard == 0


def test_a_receiver_that_sends_something_else_is_one_fault():
    with (
        closing(file_receiver("127.0.0.1", lambda: b"<html>")) as server,
        closing(CueStage([f"adsb+http://{server.place}/"])) as stage,
    ):
        said = []
        for step in range(1500):
            said += stage.step(float(step), [])
            if said:
                break
            time.sleep(0.01)
        said += stage.step(step + 100.0, [])

    assert [notice.text for notice in said] == [
        f"No cues from adsb+http://{server.place}. What it sends is not an aircraft.json."
    ]


def squitter(latitude_deg, longitude_deg, feet, odd):
    """An airborne position in Mode S, for 46.9° to 47.9° north, where there are 40 zones of longitude."""
    steps, zones = (feet + 1000) // 25, (60 - odd, 40 - odd)
    north, east = (
        round(angle * count / 360 % 1 * 2**17)
        for angle, count in zip((latitude_deg, longitude_deg), zones, strict=True)
    )
    altitude = (steps >> 4) << 5 | 0x10 | steps & 15
    message = (0x8D4B1A2C << 56 | 11 << 51 | altitude << 36 | odd << 34 | north << 17 | east) << 24
    parity = message
    for bit in range(111, 23, -1):
        parity ^= 0x1FFF409 << bit - 24 if parity >> bit & 1 else 0
    return f"*{message | parity:028X};\n".encode()


@pytest.mark.skipif(not shutil.which("dump1090-mutability"), reason="needs dump1090-mutability")
def test_an_aircraft_is_read_from_a_real_dump1090(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    unused = [word for name in ("ro", "sbs", "bi", "bo") for word in (f"--net-{name}-port", "0")]
    options = "--net-only", "--net-bind-address", "127.0.0.1", "--net-ri-port", str(port), "--quiet", *unused
    listing = tmp_path / "aircraft.json"

    def transmit():
        with socket.socket() as radio:
            if radio.connect_ex(("127.0.0.1", port)) == 0:
                radio.sendall(squitter(47.52, 8.56, 4200, 0) + squitter(47.52, 8.56, 4200, 1))
        time.sleep(0.2)

    def read():
        return listing.read_bytes() if listing.exists() else json.dumps({"now": 0, "aircraft": []}).encode()

    with subprocess.Popen(
        ["dump1090-mutability", *options, "--write-json", tmp_path], stderr=subprocess.DEVNULL
    ) as dump:
        try:
            with closing(file_receiver("127.0.0.1", read)) as server:
                cue = first_cue(f"adsb+http://{server.place}/data/aircraft.json", transmit)
        finally:
            dump.kill()

    assert (cue.name, cue.crewed) == ("4b1a2c", True)
    assert math.hypot(*cue.place.offset_to(Place(47.52, 8.56, 4200 * 0.3048))) < 10
