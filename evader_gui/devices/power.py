"""The battery, and keeping the laptop awake."""

import threading

import psutil
from wakepy import keep

from evader_gui.models.station.health import Battery

READ_EVERY_S = 2.0


def read_battery() -> Battery | None:
    """None on a machine that has no battery."""
    try:
        state = psutil.sensors_battery()
    except OSError:
        return None
    if state is None:
        return None
    return Battery(state.percent, state.power_plugged is not False, state.secsleft if state.secsleft > 0 else None)


class Power:
    """Works in a thread, because the desktop's services and the battery's controller can be slow to answer."""

    def __init__(self) -> None:
        self.battery: Battery | None = None
        self.awake = False
        self._closed = threading.Event()
        threading.Thread(target=self._run, name="power", daemon=True).start()

    def _run(self) -> None:
        with keep.presenting(on_fail="pass") as mode:
            self.awake = bool(mode.active)
            self.battery = read_battery()
            while not self._closed.wait(READ_EVERY_S):
                self.battery = read_battery()

    def close(self) -> None:
        self._closed.set()
