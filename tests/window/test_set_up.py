"""Set-up with no URL syntax. The whole path, from a search to a saved watch, is in test_day."""

from types import SimpleNamespace

import pytest

from evader_gui.models.setup import survey
from evader_gui.models.setup.addresses import video_address, with_login_of
from workers.capture import devices
from workers.config.launch_options import LaunchOptions
from workers.config.settings import load_settings
from workers.model.errors import BadInput
from workers.model.geometry import Sector
from workers.simulation.emulators.onvif_login import OnvifLogin


def test_the_first_start_offers_a_camera_a_file_and_practice_and_searches_only_when_asked(open_window, network):
    operator = open_window(options=LaunchOptions())
    assert list(operator.state.question.answers) == ["Set up a camera", "Open a video file", "Practise"]
    operator.until_ready()
    operator.check_controls()
    assert "cable" not in operator.banner + operator.window.video.scene.remark

    operator.press("Set up a camera")
    assert operator.control("Video address").text() == ""
    assert network.probes == []
    operator.press("Find cameras")
    operator.until(lambda: operator.answer.startswith("No camera answered"))
    assert network.probes


def test_a_usb_camera_is_picked_by_its_name(open_window, monkeypatch):
    monkeypatch.setattr(devices, "cameras", lambda: [SimpleNamespace(name="/dev/video9", description="Desk cam")])
    operator = open_window()
    operator.tap("F3")
    operator.press("Find cameras")
    operator.pick_first("Cameras found")

    assert operator.control("Video address").text() == "usb://Desk cam"
    page = operator.window.drawer.page("camera")
    assert page.found.geometry().bottom() < page.ptz.y()


def test_a_host_and_login_are_enough_and_a_wrong_password_is_named(open_window, field):
    field.emulator.login = OnvifLogin("admin", "hunter2")
    operator = open_window()
    operator.tap("F3")
    operator.type("Control address", field.ptz.removeprefix("onvif://"))
    operator.type("Control user", "admin")
    operator.type("Control password", "wrong")
    operator.press("Connect")
    operator.until(lambda: "password" in operator.answer)
    assert operator.state.live is None

    operator.type("Control password", "hunter2")
    operator.press("Test control")
    operator.until(lambda: "The camera answers" in operator.answer)
    assert operator.control("Video address").text() == field.source


def test_a_protocol_comes_from_the_list_and_limits_and_a_position_are_typed(open_window, camera):
    operator = open_window()
    operator.tap("F3")
    operator.type("Control address", camera.ptz.removeprefix("visca+udp://"))
    operator.tap("Tab", "Down")
    operator.press("Connect")
    operator.until(lambda: "does not say where its video is" in operator.answer)
    operator.type("Video address", camera.source)
    operator.press("Connect")
    operator.until_ready()
    assert operator.state.live.setup.ptz == camera.ptz

    operator.press("Next: north and limits")
    for name, text in (("Left", "300"), ("Right", "60"), ("Bottom", "-5"), ("Top", "95")):
        operator.type(f"{name} limit", text)
    operator.type("Latitude", "51.4700 N")
    operator.type("Longitude", "0.4543 W")
    operator.type("Height above sea level", "1,200 m")
    operator.press("Next: name and save")
    assert operator.answer == "The top limit must be a number from -90 to 90."
    operator.type("Top limit", "45")
    operator.press("Next: name and save")
    operator.write("Gate")
    operator.press("Save and watch")

    site = load_settings().site("Gate").setups[0].site
    assert (site.limits, site.latitude_deg, site.longitude_deg) == (Sector(-60, 60, -5, 45), 51.47, -0.4543)
    assert site.height_m == 1200


def test_a_pasted_address_loses_its_scheme_to_the_list_and_its_login_to_the_boxes(open_window):
    operator = open_window()
    operator.tap("F3")
    place = "camera.invalid:8000"
    operator.type("Control address", f"onvif://admin:hunter2@{place}")
    operator.tap("Tab")

    assert [operator.control(f"Control {name}").text() for name in ("address", "user")] == [place, "admin"]
    assert "hunter2" not in operator.control("Control password").displayText()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("127.0.0.1:554", "rtsp://127.0.0.1:554"),
        ("127.0.0.1/stream1", "rtsp://127.0.0.1/stream1"),
        ("/stream1", "rtsp://camera.invalid/stream1"),
        ("clip.mp4", "clip.mp4"),
        ("0", "0"),
    ],
)
def test_video_needs_no_scheme(typed, meant):
    assert video_address(typed, "visca+udp://camera.invalid:1259") == meant


def test_a_cameras_login_is_sent_to_no_other_host():
    def given(host):
        return with_login_of(f"rtsp://{host}/a", "onvif://camera.invalid", "admin", "hunter2")

    assert given("camera.invalid") == "rtsp://admin:hunter2@camera.invalid/a"
    assert given("other.invalid") == "rtsp://other.invalid/a"


@pytest.mark.parametrize("typed", ["-33.86", "33,86 s", "S 33.86°", "33°51'36\"S", "33 51.6 S"])
def test_a_latitude_is_read_as_a_phone_or_a_map_shows_it(typed):
    assert survey.read_coordinate(typed, "latitude") == pytest.approx(-33.86)


@pytest.mark.parametrize("typed", ["", "91", "51 E", "-51 S", "51 61 N", "nan", "51.47, -0.45", "51.47 0.45"])
def test_a_latitude_that_cannot_be_meant_is_refused(typed):
    with pytest.raises(BadInput):
        survey.read_coordinate(typed, "latitude")
