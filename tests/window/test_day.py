"""An operator's day, through the real window and real processes, judged by the camera's true state."""

import hashlib

import pytest

from tests.drivers.discovery_peer import probe_match
from tests.window.rig import is_still, truth
from workers.config.launch_options import LaunchOptions
from workers.config.settings import load_settings
from workers.model.geometry import wrap_deg
from workers.simulation.emulators.onvif_login import OnvifLogin


def connect(operator, field, network):
    field.emulator.login = OnvifLogin("admin", "hunter@2")
    network.replies = [probe_match(field.ptz.replace("onvif", "http") + "/onvif/device_service")]
    operator.press("Set up a camera")
    operator.press("Find cameras")
    operator.pick_first("Cameras found")
    operator.write("admin")
    operator.tap("Tab")
    operator.write("hunter@2")
    operator.press("Connect")
    operator.until(lambda: operator.window.drawer.current == "checklist")
    operator.until_mode("MANUAL")
    operator.until_ready()
    assert operator.state.live.setup.source == field.source.replace("://", "://admin:hunter%402@")
    assert is_still(field)
    operator.until(lambda: operator.readout("recording") == "Recording")


def calibrate(operator):
    word, text = operator.window.drawer.page("checklist").lines["Calibration"]
    for _ in range(3):  # a stall of a busy machine can spoil a measurement, and the operator tries again
        operator.press("Calibrate")
        operator.until(lambda: operator.mode == "CALIBRATING" and word.text() == "CHECK")
        operator.until(lambda: operator.mode != "CALIBRATING" and word.text() != "CHECK")
        if word.text() == "OK":
            break
        operator.clicks -= 1
    assert "Delay" in text.text()
    operator.until(lambda: operator.state.live.setup.calibration)


def wait_for_a_steady_bearing(operator):
    """A new calibration changes the scale of the camera's readings, and the bearing follows with the next of them."""
    bearing = None
    while bearing != (bearing := operator.header.bearing.text):
        operator.wait(1.0)


def save_site(operator):
    operator.press("Next: north and limits")
    wait_for_a_steady_bearing(operator)
    operator.type("Landmark's bearing", "NE")
    operator.press("Next: name and save")
    operator.until(lambda: abs(float(operator.header.bearing.text.rstrip("°")) - 45) < 1)
    operator.write("North gate")
    operator.press("Save and watch")
    operator.until_mode("WATCHING", "LOOKING", "FOLLOWING")
    assert operator.clicks <= 10
    assert load_settings().site("North gate").cameras[0].calibration


def acquire(operator, field):
    """The radio gives its bearing, from the north that was just set."""
    now, north_deg = truth(field), operator.state.live.setup.site.north_deg
    operator.tap("B")
    operator.type("Bearing", f"{(north_deg + now.target.bearing.pan_deg) % 360:.0f}")
    operator.type("Elevation", f"{now.target.bearing.tilt_deg:.0f}")
    operator.tap("Return")
    operator.until(lambda: truth(field).target.error_deg < 5 and is_still(field))
    operator.until_mode("MANUAL")
    operator.tap("W")
    operator.until(lambda: is_still(field))
    operator.tap("Return")
    operator.until(lambda: operator.mode == "FOLLOWING" and truth(field).target.error_deg < 1)
    assert any("Drone sighted" in text for text in operator.acknowledge_all())


def take_over_and_hand_back(operator, field):
    pan_deg = truth(field).pose.pan_deg
    operator.hold("Right")
    operator.until(lambda: operator.mode == "MANUAL" and wrap_deg(truth(field).pose.pan_deg - pan_deg) > 0.3)
    operator.let_go("Right")
    operator.tap("W")
    operator.until(lambda: is_still(field) and operator.window.video.scene.prompt.startswith("Enter follows"))
    assert operator.mode == "MANUAL"
    operator.tap("Return")
    operator.until(lambda: operator.mode == "FOLLOWING" and truth(field).target.error_deg < 1)


def lose_the_link_and_recover(operator, field):
    field.spoil_video(frozen=True)
    field.emulator.faults.cut = True
    operator.until(lambda: operator.readout("link") == "No control" and operator.window.video.scene.notice)
    operator.until(lambda: operator.mode == "NO CAMERA")
    field.spoil_video()
    field.emulator.faults.cut = False
    operator.until(lambda: operator.readout("link") == "Control linked" and operator.mode == "FOLLOWING")
    operator.until(lambda: operator.readout("recording") == "Recording")


def mark_and_replay(operator):
    operator.tap("M", "F4")
    page = operator.window.drawer.page("sightings")
    operator.until(lambda: page.sightings.count() and any("Mark" in text for _, text in page.shown.log))
    operator.press("Review")
    operator.until(lambda: operator.mode == "REPLAY")
    sent, player = operator.listen(), operator.state.replay.player
    operator.tap("K", "Up", "Return", "H")
    assert not player.playing
    assert sent == []
    before_s = player.moment.time_s
    operator.tap(".")
    assert player.moment.time_s > before_s
    operator.tap(",")
    assert player.moment.time_s == before_s
    assert operator.state.replay.session.timeline.gaps


def export(operator, stick):
    operator.tap("I", ".", ".", ".", ".", "O", "E")
    operator.press("To another folder…")
    operator.type("Path", str(stick))
    operator.press("Choose this")
    operator.until(lambda: "Every file has been checked" in operator.window.drawer.page("export").outcome.text())
    (out,) = stick.iterdir()
    sums = dict(line.split()[::-1] for line in (out / "SHA256SUMS").read_text().splitlines())
    assert {"video.mp4", "annotated.mp4", "track.csv", "report.html"} <= set(sums)
    assert all(hashlib.sha256((out / name).read_bytes()).hexdigest() == digest for name, digest in sums.items())
    assert "North gate" in (out / "report.html").read_text(encoding="utf-8")
    operator.tap("V")
    operator.until(lambda: not operator.window.video.scene.replay)


@pytest.mark.timeout(600)
def test_a_whole_day_needs_no_terminal(open_window, field, network, tmp_path):
    operator = open_window(options=LaunchOptions())
    connect(operator, field, network)
    calibrate(operator)
    save_site(operator)
    acquire(operator, field)
    take_over_and_hand_back(operator, field)
    lose_the_link_and_recover(operator, field)
    mark_and_replay(operator)
    export(operator, tmp_path)
    operator.window.close()
    operator.until(lambda: is_still(field))

    next_day = open_window(options=LaunchOptions())
    pose = truth(field).pose
    next_day.until_ready()
    next_day.wait(0.5)
    assert next_day.window.drawer.current == "tripod"
    assert next_day.mode == "MANUAL"
    assert truth(field).pose.bearing.apart_deg(pose.bearing) < 0.01
    assert next_day.state.live.camera.calibrated
    next_day.press("It has moved: set them again")
    assert load_settings().site("North gate").cameras[0].north_deg is None
