import shutil
from pathlib import Path

import pytest

from evader_gui.models.app_state import AppState
from evader_gui.window import MainWindow
from tests.drivers.discovery_peer import DiscoveryPeer
from tests.window.rig import Operator
from tests.window.virtual import VirtualOperator, virtual_clock
from workers.capture import devices
from workers.config.launch_options import LaunchOptions
from workers.config.settings import Settings, load_settings, save_settings
from workers.config.sites import CameraSetup
from workers.control.drivers.onvif import discovery
from workers.evaluation.serve import Served


@pytest.fixture
def open_window(qapp, qtbot):
    """Opens it on a set-up, on a command line, or on nothing."""

    def opener(setup=None, options=None, kind=Operator):
        state = AppState(load_settings())
        if setup:
            state.open(setup)
        elif options:
            state.begin(options)
        window = MainWindow(qapp, state)
        qtbot.addWidget(window)
        window.resize(1366, 768)
        with qtbot.waitActive(window, timeout=60_000):
            window.show()
            window.activateWindow()
        return kind(window)

    return opener


@pytest.fixture
def open_site(open_window):
    """Saves a site whose camera is simulated, and opens the window on it, on a virtual clock."""

    def opener(source, site):
        save_settings(Settings().with_setup(CameraSetup(source, site=site)))
        return open_window(options=LaunchOptions(), kind=VirtualOperator)

    with virtual_clock():
        yield opener


@pytest.fixture
def camera():
    """A camera on loopback with an empty sky: MJPEG video, VISCA control, and its true state to judge by."""
    with Served("empty", "visca+udp", size=(320, 180)) as served:
        yield served


@pytest.fixture
def field():
    """The same, with ONVIF control and a hovering drone."""
    with Served("hover", "onvif", size=(640, 360)) as served:
        yield served


@pytest.fixture(autouse=True)
def network(monkeypatch):
    """A search for cameras reaches only this peer on loopback, and finds no USB camera."""
    with DiscoveryPeer() as peer:
        monkeypatch.setattr(discovery, "GROUP", peer.address)
        monkeypatch.setattr(discovery, "LISTEN_S", 1.0)
        monkeypatch.setattr(devices, "cameras", list)
        yield peer


@pytest.fixture
def session(tmp_path):
    return Path(shutil.copytree(Path(__file__).parents[1] / "recording/version-1", tmp_path / "session"))
