"""Calibrates through a station of its own, by the same message that the window's button sends."""

import time
from collections.abc import Callable

from workers.model.errors import BadInput
from workers.model.messages.control import CalibrationStatus, ControlStatus
from workers.model.messages.operator import Calibrate
from workers.model.site import Site
from workers.runtime.station import Station
from workers.runtime.station_config import StationConfig

SILENCE_S = 30.0


def run_calibration(
    source: str, ptz: str | None, on_progress: Callable[[CalibrationStatus], object] = lambda _: None
) -> CalibrationStatus:
    """The last status, which holds a calibration unless calibration failed."""
    with Station(StationConfig(source, ptz, site=Site(auto=False))) as station:
        asked, heard_s = False, time.monotonic()
        while time.monotonic() - heard_s < SILENCE_S:
            for message in station.receive(0.1):
                if isinstance(message, ControlStatus) and not asked:
                    station.send(Calibrate())
                    asked = True
                elif isinstance(message, CalibrationStatus):
                    if message.finished:
                        return message
                    on_progress(message)
                    heard_s = time.monotonic()
    raise BadInput("Calibration did not run, because the station's control did not answer.")
