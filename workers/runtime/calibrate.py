"""Calibrates through a station of its own, by the same message that the window's button sends."""

import dataclasses
import time
from collections.abc import Callable

import msgspec

from workers.model.errors import BadInput
from workers.model.messages.control import CalibrationStatus, ControlStatus
from workers.model.messages.operator import Calibrate
from workers.runtime.camera_lock import STEERED_ELSEWHERE
from workers.runtime.station import Station
from workers.runtime.station_config import StationConfig

SILENCE_S = 30.0


def run_calibration(
    config: StationConfig, on_progress: Callable[[CalibrationStatus], object] = lambda _: None
) -> CalibrationStatus:
    """The last status, which holds a calibration unless calibration failed."""
    # The limits and the sun still hold, but the camera stays where it was aimed.
    site = msgspec.structs.replace(config.site, auto=False, watch=None, patrol=None)
    with Station(dataclasses.replace(config, site=site)) as station:
        if station.only_watches:
            raise BadInput(f"{STEERED_ELSEWHERE}. Close it, or calibrate there.")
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
