"""Talks to implementations that others wrote. peers/requirements.txt says how to install them."""

import json
import os
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

from tests.drivers.rig import STILL, Rig
from workers.control.drivers.registry import open_driver
from workers.model.address import Address
from workers.model.driver import Drive, LinkState, Reading
from workers.model.geometry import Pose
from workers.simulation.emulators.base import Habit
from workers.simulation.emulators.onvif_login import OnvifLogin
from workers.simulation.emulators.running import running

PYTHON = Path(os.environ.get("EVADER_PEERS", Path(__file__).parents[2] / "build/peers"), "bin/python").absolute()

pytestmark = pytest.mark.skipif(
    not PYTHON.exists() and "EVADER_PEERS" not in os.environ, reason="the independent implementations are not installed"
)


@pytest.fixture
def play(tmp_path):
    started = []

    def start(name, place):
        command = [PYTHON, Path(__file__).with_name("peers") / "play.py", name, str(place)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        started.append(subprocess.Popen(command, cwd=tmp_path, **pipes))
        return started[-1]

    yield start
    for peer in started:
        peer.kill()
        peer.communicate()


def wait_for(condition):
    end_s = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < end_s
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("scheme", "move"),
    [
        ("visca+sony", Drive(8, 3)),
        ("pelco+serial", Drive(20)),
        ("siyi", Drive(30, 20)),
        ("mavlink+udp", Drive(200, 100)),
        ("onvif", Drive(30, 20)),
    ],
)
def test_an_independent_client_reads_moves_and_stops_the_emulator(play, scheme, move):
    rig = Rig(scheme, start=Pose(40, 10))
    if scheme == "onvif":
        rig.emulator.login, rig.emulator.skew_s = OnvifLogin("user", "secret"), 3600
        rig.spoil(habits={Habit.IGNORES_TIMEOUT})
    address = Address.parse(rig.address)
    with running(rig.emulator, time.monotonic()):
        peer = play(scheme.partition("+")[0], address.port or address.host)

        assert json.loads(peer.stdout.readline()) == pytest.approx([40, 10], abs=0.05)
        wait_for(lambda: rig.head.drive == move)
        peer.stdin.write("\n")
        wait_for(lambda: rig.head.drive == STILL)


def test_the_onvif_driver_logs_in_to_ipycam_moves_it_reads_it_and_stops_it(play):
    camera, events = play("ipycam", ""), []
    [port] = json.loads(camera.stdout.readline())

    def speeds(drive):
        if drive:
            driver.drive(drive, time.monotonic())
        events.extend(driver.poll(time.monotonic()))
        camera.stdin.write("\n")
        return json.loads(camera.stdout.readline())

    with closing(open_driver(f"onvif://user:secret@127.0.0.1:{port}")) as driver:
        wait_for(lambda: speeds(Drive(30, -20, 5)) == [0.3, -0.2, 0.5])
        wait_for(
            lambda: any(isinstance(each, Reading) and each.pan_deg > 0 for each in events) or not speeds(Drive(30))
        )
        wait_for(lambda: speeds(None) == [0, 0, 0])

    assert [each.stream for each in events if isinstance(each, LinkState)][-1].startswith("rtsp://127.0.0.1:")
