import json
import signal
import socket
import subprocess
import time

import pytest

from tests.capture.feeds import first_frame
from tests.drivers.rig import STILL
from tests.processes import evader
from workers.evaluation.serve import Served
from workers.evaluation.station.launching import EVADER
from workers.model.errors import BadInput
from workers.runtime.diagnosis import doctor
from workers.simulation.emulators.base import Habit

SMALL = (320, 180)


def findings(*arguments, **options):
    return {finding.topic: finding for finding in doctor.examine(*arguments, **options)}


@pytest.fixture
def patient(monkeypatch):
    monkeypatch.setattr(doctor, "PATIENCE_S", 60)


def test_the_doctor_passes_a_served_camera_which_ends_with_its_score():
    command = [*EVADER, "simulate", "hover", "--serve", "mavlink", "--size", "320x180", "--seconds", "150"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as camera:
        try:
            addresses = camera.stdout.readline().split()
            result = evader("doctor", *addresses, "--json")
        finally:
            camera.send_signal(signal.SIGTERM)
            farewell = camera.communicate()[0]

    levels = {each["topic"]: each["level"] for each in json.loads(result.stdout.splitlines()[-1])["findings"]}
    assert levels.pop("video") != "fault"
    assert levels == {"control": "ok", "stream": "ok", "position": "ok", "motion": "ok", "stopping": "note"}
    assert (result.returncode, camera.returncode) == (0, 0)
    assert "in view" in farewell
    assert all("//127.0.0.1:" in address for address in addresses[1::2])


def test_the_doctor_says_when_video_arrives_but_the_camera_ignores_commands(patient):
    with Served("hover", "visca", size=SMALL) as served:
        served.camera.head.jam(True, served.now_s())

        found = findings(served.source, served.ptz)

        assert served.camera.head.drive == STILL
    assert (found["control"].level, found["motion"].level) == ("ok", "fault")
    assert found["motion"].text == "Video is arriving but the camera ignores commands."


def test_the_doctor_finds_out_an_onvif_camera_that_ignores_its_timeout(patient):
    with Served("hover", "onvif", size=SMALL) as served:
        served.emulator.faults.habits = {Habit.IGNORES_TIMEOUT}

        assert findings(None, f"{served.ptz}?bounded=1")["stopping"].level == "fault"


def test_the_doctor_moves_nothing_when_told_not_to(patient):
    with Served("hover", "siyi", size=SMALL) as served:
        assert "motion" not in findings(None, served.ptz, move=False)
        assert served.camera.head.positions(served.now_s())[0] == 0


def test_the_doctor_reports_dead_video_and_dead_control_apart_and_keeps_the_password(monkeypatch):
    monkeypatch.setattr(doctor, "PATIENCE_S", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = f"me:hunter2@127.0.0.1:{closed.getsockname()[1]}"

        found = findings(f"rtsp://{place}/main", f"onvif://{place}")

    assert {topic: finding.level for topic, finding in found.items()} == {"video": "fault", "control": "fault"}
    assert all(finding.advice for finding in found.values())
    assert "hunter2" not in repr(found)


def test_the_drone_waits_for_the_first_viewer_and_is_scored_from_then_on():
    with Served("crossing", "onvif", size=SMALL, hidden=True) as served:
        assert served.camera.truth(30).target.bearing == served.camera.truth(0).target.bearing
        assert served.score().frames == 0

        picture = first_frame(served.source)
        while not served.score().frames:
            time.sleep(0.01)

        assert picture.size == SMALL
    assert served.camera.truth(served.now_s() + 5).target.bearing != served.camera.truth(0).target.bearing


@pytest.mark.parametrize(("scenario", "protocol"), [("jink", "pelco-p"), ("nothing", "visca"), ("rover", "visca")])
def test_what_cannot_be_served_is_bad_input(scenario, protocol):
    with pytest.raises(BadInput):
        Served(scenario, protocol)
