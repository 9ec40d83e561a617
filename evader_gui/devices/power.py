"""The battery, and keeping the laptop awake."""

import threading

from wakepy import keep

from workers.alerts.health import Battery, read_battery

READ_EVERY_S = 2.0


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
