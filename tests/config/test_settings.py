import os
import shutil
import stat
import tomllib
from pathlib import Path

import pytest
from msgspec.structs import replace

from workers.config.calibrations import save_calibration
from workers.config.folders import settings_path
from workers.config.launch_options import PRACTICE, LaunchOptions
from workers.config.settings import Settings, load_settings, save_settings
from workers.config.sites import CameraSetup
from workers.model.errors import BadInput
from workers.model.geometry import Pose, Sector
from workers.model.site import Site
from workers.runtime.station_config import config_for
from workers.simulation.hardware import STANDARD

HERE = Path(__file__).parent
SAMPLE, SAMPLE_2 = ((HERE / f"settings-{number}.toml").read_text(encoding="utf-8") for number in (1, 2))
WIDE = "rtsp://wide.invalid/stream"
GATE = CameraSetup(
    "rtsp://admin:hunter%402@camera.invalid/a",
    "onvif://camera.invalid?password=hunter2",
    site=Site(name='Gate "7" <b>é', limits=Sector(-90, 90, 0, 60)),
)


@pytest.mark.parametrize("saved", [SAMPLE, "\ufeff" + SAMPLE.replace("\n", "\r\n")], ids=["clean", "from Notepad"])
def test_a_file_of_the_first_format_opens(saved):
    settings_path().write_bytes(saved.encode())

    settings = load_settings()

    site = LaunchOptions().for_window(settings).site
    assert (settings.theme, settings.graphs, site.north_deg) == ("night", False, 47.5)
    assert (site.watch, site.ignored) == (Pose(10, 20, 60), (Sector(170, -170, 0, 5),))


def test_all_that_the_first_release_wrote_is_read_and_survives_saving(evader_home):
    shutil.copytree(HERE / "home-1", evader_home, dirs_exist_ok=True)
    area = Sector(-80, 70, 1, 60)
    site = Site(
        name="North gate", profile="paper", model="weights.onnx", auto=False, sensitivity="low", watch=Pose(10, 20, 50),
        patrol=area, limits=area, max_zoom=8, ignored=(Sector(1, 2, 3, 4),), north_deg=47.5, latitude_deg=51.5,
        longitude_deg=-0.1, clock_checked=True, sightings_only=True,
    )  # fmt: skip
    gate = CameraSetup("rtsp://me:secret@camera.invalid/a", "onvif://me:other@camera.invalid", "mast.toml", site)

    settings = load_settings()
    save_settings(settings)

    assert settings == load_settings()
    assert settings.setups == [gate, CameraSetup("0", site=Site(name="Bench"))]
    assert (settings.theme, settings.graphs, settings.sessions) == ("night", False, "~/sessions")
    assert config_for(gate).camera.delay_s == 0.321
    assert tomllib.loads(settings_path().read_text(encoding="utf-8"))["format"] == 2


def test_a_change_to_one_camera_keeps_the_rest_of_its_site():
    settings_path().write_text(SAMPLE_2, encoding="utf-8")
    wide = LaunchOptions(WIDE, site="North gate").for_command()

    save_settings(load_settings().with_setup(replace(wide, site=replace(wide.site, north_deg=5.0))))

    expected = tomllib.loads(SAMPLE_2)["sites"][0]
    expected["cameras"][1]["north_deg"] = 5.0
    for camera in expected["cameras"]:
        camera["watch"]["roll_deg"] = 0.0
    saved = tomllib.loads(settings_path().read_text(encoding="utf-8"))["sites"][0]
    cameras = zip(saved.pop("cameras"), expected.pop("cameras"), strict=True)
    for now, before in ((saved, expected), *cameras):
        assert {key: now[key] for key in before} == before
    assert (wide.name, wide.site.auto, wide.site.limits.top_deg, wide.site.watch.pan_deg) == ("wide", False, 70, 25)


def test_a_limit_that_is_set_on_one_camera_is_that_cameras_alone():
    settings_path().write_text(SAMPLE_2, encoding="utf-8")
    mast, wide = load_settings().setups

    save_settings(load_settings().with_setup(replace(wide, site=replace(wide.site, limits=None, auto=True))))

    sites = [setup.site for setup in load_settings().setups]
    assert [(site.limits, site.auto) for site in sites] == [(mast.site.limits, True), (None, True)]


def test_a_cues_password_stays_out_of_the_settings():
    cue = "adsb+http://me:hunter2@receiver.invalid/aircraft.json"
    settings_path().write_text(SAMPLE_2.replace("auto = false", f'cues = ["{cue}"]'), encoding="utf-8")

    save_settings(load_settings())

    assert "hunter2" not in settings_path().read_text(encoding="utf-8")
    assert load_settings().sites[0].cues == (cue,)


@pytest.mark.parametrize(
    ("options", "told"),
    [
        (LaunchOptions(ptz="visca+udp://127.0.0.1", site="North gate"), "has several cameras"),
        (LaunchOptions(site="North gate", camera_name="roof"), "Choose from 'mast', 'wide'"),
        (LaunchOptions(site="north"), "Choose from 'North gate'"),
    ],
)
def test_a_site_that_cannot_be_run_is_refused_with_the_reason(options, told):
    settings_path().write_text(SAMPLE_2, encoding="utf-8")

    with pytest.raises(BadInput, match=told):
        options.for_command()


@pytest.mark.parametrize(
    ("right", "wrong", "told"),
    [
        ("theme =", "them =", "line 3: them: there is no such key"),
        ('"night"', '"nite"', "line 3: theme"),
        ("north_deg", "nort_deg", "line 14: nort_deg"),
        ("47.5", "nan", "line 14: north_deg"),
        ("51.5", "515", "line 15: latitude_deg"),
        ("top_deg = 5.0", 'top_deg = "5"', "line 17: top_deg"),
        ("tilt_deg", "tlit_deg", "line 24: tlit_deg"),
        ("fov_deg = 60.0", "fov_deg = 0.0", "line 11: site: the watch position's fov_deg"),
        ("top_deg = 5.0", "top_deg = -5.0", "line 11: site: a top_deg"),
        ('sensitivity = "high"', 'profile = "fast"', "line 13: profile"),
        ("graphs = false", "graphs = no", "line 4"),
        ("format = 1", "format = 3", "newer Evader"),
    ],
)
def test_a_typo_is_named_with_its_line(right, wrong, told):
    settings_path().write_text(SAMPLE.replace(right, wrong), encoding="utf-8")

    with pytest.raises(BadInput, match=told):
        load_settings()


@pytest.mark.parametrize(
    ("right", "wrong", "told"),
    [
        ("height_m", "hieght_m", "line 17: hieght_m: there is no such key"),
        ("delay_s = 0.2", "delay_s = 200", "line 29: delay_s"),
        ('"wide"', '"mast"', "line 4: sites: each camera needs a name of its own"),
        ("fov_deg = 90.0", "fov_deg = 0.0", "line 21: cameras: the watch position's fov_deg"),
        ("auto = false", "north_deg = 0.0", "line 7: north_deg: there is no such key"),
    ],
)
def test_a_typo_among_cameras_is_named_with_its_line(right, wrong, told):
    settings_path().write_text(SAMPLE_2.replace(right, wrong), encoding="utf-8")

    with pytest.raises(BadInput, match=told):
        load_settings()


def test_a_site_comes_back_whole_while_its_passwords_stay_out_of_the_settings(evader_home):
    save_settings(Settings().with_setup(GATE))

    assert load_settings().setups == [GATE]
    assert "hunter" not in settings_path().read_text(encoding="utf-8") + repr(load_settings()) + repr(GATE)
    assert sorted(path.name for path in evader_home.iterdir()) == ["logins.toml", "settings.toml"]
    assert os.name == "nt" or stat.S_IMODE((evader_home / "logins.toml").stat().st_mode) == 0o600


def test_the_start_is_the_named_source_else_the_last_site_else_the_simulator():
    settings = Settings().with_setup(GATE)

    assert LaunchOptions().for_window(Settings()) == PRACTICE
    assert LaunchOptions().for_window(settings) == GATE
    assert LaunchOptions(GATE.source).for_window(settings).site.limits == GATE.site.limits
    assert LaunchOptions("clip.mp4").for_window(settings) == CameraSetup("clip.mp4")


@pytest.mark.parametrize("folder", [".", "cameras"])
def test_a_calibration_is_found_by_its_bare_name(evader_home, folder):
    save_calibration(STANDARD, evader_home / folder / "mast.toml")

    assert config_for(CameraSetup("0", calibration="mast.toml")).camera == STANDARD
