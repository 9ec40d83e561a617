import pytest

from evader_gui.models.app_state import AppState
from evader_gui.window import MainWindow
from tests.window.rig import Operator
from workers.config.settings import load_settings
from workers.evaluation.serve import Served


@pytest.fixture
def open_window(qapp, qtbot):
    """Opens it on a set-up, on a command line, or on nothing."""

    def opener(setup=None, options=None):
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
        return Operator(window)

    return opener


@pytest.fixture
def camera():
    """A camera on loopback with an empty sky: MJPEG video, VISCA control, and its true state to judge by."""
    with Served("empty", "visca+udp", size=(320, 180)) as served:
        yield served
