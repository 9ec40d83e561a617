from contextlib import closing

import pytest
from msgspec.structs import replace

from evader_gui.models.app_state import AppState
from evader_gui.models.setup.login import Login
from workers.config.folders import settings_path
from workers.config.launch_options import LaunchOptions
from workers.config.settings import Settings, save_settings
from workers.config.sites import CameraSetup
from workers.model.errors import BadInput
from workers.model.geometry import Pose, Sector
from workers.model.messages.operator import GoHome, Stop
from workers.model.site import Site
from workers.runtime.station import Station

GATE = CameraSetup(
    "rtsp://admin:hunter%402@camera.invalid/a",
    "onvif://camera.invalid?password=hunter2",
    site=Site(name='Gate "7" <b>é', limits=Sector(-90, 90, 0, 60)),
)


def test_settings_from_another_laptop_ask_for_the_password(evader_home):
    save_settings(Settings().with_setup(GATE))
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


@pytest.mark.parametrize(("unattended", "command"), [(False, Stop()), (True, GoHome())])
def test_a_saved_site_waits_to_be_asked_unless_it_is_unattended(monkeypatch, unattended, command):
    settings = Settings().with_setup(CameraSetup("sim://empty", site=Site(name="Roof", watch=Pose(8, 5, 60))))
    save_settings(replace(settings, last_site=None, sites=(replace(settings.sites[0], unattended=unattended),)))
    sent, state = [], AppState(Settings())
    monkeypatch.setattr(Station, "start", lambda _: None)
    monkeypatch.setattr(Station, "send", lambda _, message: sent.append(message))

    with closing(state):
        state.begin(LaunchOptions(site="Roof"))

    assert (sent, state.tripod_in_doubt) == ([command], not unattended)


@pytest.mark.parametrize("whole", [GATE.source, GATE.ptz, "sim://jink?seed=3", "C:\\me@work\\clip.mp4", "0"])
def test_an_address_is_shown_without_its_secrets_and_joined_again(whole):
    login = Login.split(whole)

    assert "hunter" not in login.address + repr(login)
    assert login.join() == whole
