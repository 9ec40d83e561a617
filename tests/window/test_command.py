"""The commands that open the window, as processes of their own."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.processes import PATIENCE_S, evader, survivors
from tests.videos import MjpegCamera
from workers.config.folders import settings_path
from workers.config.launch_options import LaunchOptions
from workers.evaluation.station.launching import EVADER, family
from workers.recording.reader import Session


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["--source", "absent.mp4"], "absent.mp4"),
        (["--source", "rtsp://admin:hunter2@127.0.0.1:99999/"], "port"),
        (["--ptz", "visca+udp://127.0.0.1"], "--source"),
        (["--profile", "fast"], "fast"),
        (["play", "absent"], "absent"),
    ],
)
def test_bad_input_is_one_message_and_no_window(arguments, told, evader_home):
    done = evader(*arguments, env=os.environ | {"QT_QPA_PLATFORM": "absent"})

    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert told in done.stderr
    assert "hunter2" not in done.stderr
    assert not any(evader_home.iterdir())


def test_a_typo_in_the_settings_is_named():
    settings_path().write_text("\ngrahps = true\n")

    done = evader()

    assert done.returncode == 2
    assert "line 2: grahps" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_a_missing_display_is_one_message():
    done = evader(env=os.environ | {"QT_QPA_PLATFORM": "absent"})

    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def recording(source, evader_home):
    process = subprocess.Popen([*EVADER, "--source", source])
    deadline_s = time.monotonic() + PATIENCE_S
    while not list(evader_home.glob("sessions/*/video/*")) and time.monotonic() < deadline_s:
        time.sleep(0.05)
    return process, family(psutil.Process(process.pid)), next(evader_home.glob("sessions/*"))


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_closes_the_station_and_its_session(number, evader_home):
    with MjpegCamera() as camera:
        process, everyone, session = recording(camera.url, evader_home)

        process.send_signal(number)

        assert process.wait(PATIENCE_S) == 0
    assert not survivors(everyone)
    assert Session(session).timeline.closed
    assert not list(evader_home.glob("running/*"))


def test_after_a_crash_the_session_can_be_carried_on(open_window, evader_home):
    with MjpegCamera() as camera:
        source = camera.url.replace("://", "://admin:hunter2@")
        process, everyone, session = recording(source, evader_home)
        process.kill()
        process.wait()
        assert not survivors(everyone)
        assert not any(b"hunter2" in path.read_bytes() for path in evader_home.rglob("*") if path.is_file())

        operator = open_window(options=LaunchOptions(source))
        operator.press("Carry on that session")
        operator.until(lambda: operator.readout("recording") == "Recording")
        operator.window.close()

    assert len(Session(session).timeline.runs) == 2
