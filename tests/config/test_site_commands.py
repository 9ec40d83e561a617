"""`--site`, through the commands themselves."""

import json
import subprocess

import pytest
from typer.testing import CliRunner

from tests.processes import evader
from workers.cli.app import app
from workers.config.folders import settings_path
from workers.config.launch_options import LaunchOptions
from workers.config.settings import load_settings, save_settings
from workers.evaluation.serve import Served
from workers.evaluation.station.launching import EVADER
from workers.model.geometry import Sector
from workers.model.messages.control import CalibrationStatus
from workers.recording.reader import Session
from workers.runtime.station_config import config_for
from workers.simulation.emulators.onvif_login import OnvifLogin
from workers.simulation.hardware import STANDARD


def save_site(source, ptz=None, site="", camera=""):
    ptz = f'ptz = "{ptz}"' if ptz else ""
    text = f'format = 2\n[[sites]]\nname = "Roof"\n{site}\n[[sites.cameras]]\nname = "mast"\nsource = "{source}"\n'
    settings_path().write_text(f"{text}{ptz}\n{camera}\n", encoding="utf-8")
    save_settings(load_settings())  # which moves the passwords out


def run_until(done, *options):
    command = [*EVADER, "run", "--site", "Roof", "--events", "--seconds", "150", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as station:
        try:
            tracks = (event for event in map(json.loads, station.stdout) if event["event"] == "track")
            return next(filter(done, tracks))
        finally:
            station.terminate()
            station.communicate()


def test_a_site_is_followed_without_being_asked():
    save_site("sim://hover?width=640")

    assert run_until(lambda event: event["mode"] == "following")["camera_name"] == "mast"


def test_a_site_turns_to_its_watch_position_and_records_its_north(tmp_path):
    placed = "north_deg = 40.0\nwatch = { pan_deg = 12.0, tilt_deg = 10.0, fov_deg = 50.0 }"
    save_site("sim://empty?width=320", site="auto = false\nclock_checked = true", camera=placed)

    event = run_until(
        lambda event: event["camera"] and abs(event["camera"]["pan_deg"] - 12) < 1, "--record", tmp_path / "session"
    )

    site = Session(tmp_path / "session").timeline.site(0)
    assert (event["mode"], site.name, site.north_deg, site.clock_checked) == ("watching", "Roof", 40, False)


def test_the_doctor_logs_in_with_the_stored_password_and_does_not_show_it():
    with Served("empty", "onvif", size=(320, 180)) as served:
        served.emulator.login = OnvifLogin("me", "hunter2")
        save_site(served.source, served.ptz.replace("://", "://me:hunter2@"))

        done = evader("doctor", "--site", "Roof", "--no-move", "--json")

    levels = {each["topic"]: each["level"] for each in json.loads(done.stdout.splitlines()[-1])["findings"]}
    assert levels["control"] == "ok"
    assert "hunter2" not in done.stdout + settings_path().read_text(encoding="utf-8")


@pytest.mark.parametrize("command", ["run", "doctor", "calibrate"])
def test_a_password_that_is_not_stored_is_asked_for(command):
    save_site("rtsp://***@127.0.0.1:9/a")

    done = evader(command, "--site", "Roof")

    assert (done.returncode, "password" in done.stderr) == (2, True)


def test_calibrating_a_site_keeps_to_its_limits_and_replaces_a_lost_calibration(monkeypatch):
    limits = "limits = { left_deg = -50.0, right_deg = 50.0, bottom_deg = 0.0, top_deg = 60.0 }"
    save_site("sim://empty", site=limits, camera='calibration = "lost.toml"\nheight_m = 3.0')

    def measure(config, _on_progress):  # the real moves take most of a minute, and have tests of their own
        assert config.site.limits == Sector(-50, 50, 0, 60)
        return CalibrationStatus(0.0, 1.0, "Done.", finished=True, calibration=STANDARD)

    monkeypatch.setattr("workers.runtime.calibrate.run_calibration", measure)
    result = CliRunner().invoke(app, ["calibrate", "--site", "Roof"], catch_exceptions=False)

    assert "Roof now uses it" in result.output
    assert config_for(LaunchOptions(site="Roof").for_command()).camera == STANDARD
    assert load_settings().sites[0].cameras[0].height_m == 3
    assert load_settings().sites[0].limits is None  # their degrees were the lost calibration's
    assert '"left_deg":-50' in result.output
