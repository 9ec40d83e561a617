import os
import stat
from pathlib import Path

import pytest
from msgspec.structs import replace

from evader_gui.models.app_state import AppState
from evader_gui.models.launch_options import PRACTICE, LaunchOptions, choose_place
from evader_gui.models.login import Login
from workers.config.settings import Place, Settings, load_settings, save_settings, settings_path
from workers.model.errors import BadInput
from workers.model.geometry import Pose, Sector
from workers.model.site import Site

SAMPLE = Path(__file__).with_name("settings-1.toml").read_text(encoding="utf-8")
GATE = Place(
    "rtsp://admin:hunter%402@camera.invalid/a",
    "onvif://camera.invalid?password=hunter2",
    site=Site(name='Gate "7" <b>é', limits=Sector(-90, 90, 0, 60)),
)


@pytest.mark.parametrize("saved", [SAMPLE, "\ufeff" + SAMPLE.replace("\n", "\r\n")], ids=["clean", "from Notepad"])
def test_a_file_of_the_first_format_opens(saved):
    settings_path().write_bytes(saved.encode())

    settings = load_settings()

    site = settings.place(settings.last_site).site
    assert (settings.theme, settings.graphs, site.north_deg) == ("night", False, 47.5)
    assert (site.watch, site.ignored) == (Pose(10, 20, 60), (Sector(170, -170, 0, 5),))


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
        ("format = 1", "format = 2", "newer Evader"),
    ],
)
def test_a_typo_is_named_with_its_line(right, wrong, told):
    settings_path().write_text(SAMPLE.replace(right, wrong), encoding="utf-8")

    with pytest.raises(BadInput, match=told):
        load_settings()


def test_a_site_comes_back_whole_while_its_passwords_stay_out_of_the_settings(evader_home):
    save_settings(Settings().with_place(GATE))

    assert load_settings().place(GATE.site.name) == GATE
    assert "hunter" not in settings_path().read_text(encoding="utf-8") + repr(load_settings())
    assert sorted(path.name for path in evader_home.iterdir()) == ["logins.toml", "settings.toml"]
    assert os.name == "nt" or stat.S_IMODE((evader_home / "logins.toml").stat().st_mode) == 0o600


def test_settings_from_another_laptop_ask_for_the_password(evader_home):
    save_settings(Settings().with_place(GATE))
    (evader_home / "logins.toml").unlink()

    with pytest.raises(BadInput, match="password"):
        AppState(Settings()).begin(LaunchOptions())


def test_a_file_that_was_broken_meanwhile_is_not_overwritten():
    state = AppState(Settings())
    settings_path().write_text("theme = ")

    with pytest.raises(BadInput):
        state.change_settings(lambda settings: replace(settings, graphs=False))

    assert settings_path().read_text() == "theme = "
    assert not state.settings.graphs


def test_the_start_is_the_named_source_else_the_last_site_else_the_simulator():
    settings = Settings().with_place(GATE)

    assert choose_place(LaunchOptions(), Settings()) == PRACTICE
    assert choose_place(LaunchOptions(), settings) == GATE
    assert choose_place(LaunchOptions(GATE.source), settings).site.limits == GATE.site.limits
    assert choose_place(LaunchOptions("clip.mp4"), settings) == Place("clip.mp4")


@pytest.mark.parametrize("whole", [GATE.source, GATE.ptz, "sim://jink?seed=3", "C:\\me@work\\clip.mp4", "0"])
def test_an_address_is_shown_without_its_secrets_and_joined_again(whole):
    login = Login.split(whole)

    assert "hunter" not in login.address + repr(login)
    assert login.join() == whole
