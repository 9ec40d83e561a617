"""A drone's own MAVLink telemetry."""

from workers.control.drivers.mavlink.wire import Codec, Message
from workers.cues.adsb import vehicle_cues
from workers.cues.claims import Arrival, checked
from workers.model.geodesy import Place
from workers.model.messages.situation import Cue

RADIO_DELAY_S = 0.15  # its times count from boot, and so do not give its age
ERROR_M = 5.0
FIX_3D = 3
LANDED_M = 1.0


class TelemetryReader:
    """With `takeoff_m`, heights count from there: receivers disagree about sea level by metres."""

    def __init__(self, takeoff_m: float | None = None) -> None:
        self._takeoff_m, self._codec = takeoff_m, Codec((0, 0))
        self._fixed: dict[int, bool] = {}  # by system, of which there are 256

    def feed(self, data: bytes, arrival: Arrival) -> list[Cue]:
        return [cue for message in self._codec.feed(data) for cue in self._read(message, arrival)]

    def _read(self, message: Message, arrival: Arrival) -> list[Cue]:
        system = message.get_srcSystem()
        match message.get_type():
            case "GPS_RAW_INT":
                self._fixed[system] = message.fix_type >= FIX_3D
            case "ADSB_VEHICLE":
                return vehicle_cues(message, arrival)
            case "GLOBAL_POSITION_INT" if self._fixed.get(system, True) and abs(message.relative_alt) > LANDED_M * 1000:
                above_m = message.relative_alt / 1000
                height_m = message.alt / 1000 if self._takeoff_m is None else self._takeoff_m + above_m
                place, name = Place(message.lat / 1e7, message.lon / 1e7, height_m), f"MAVLink {system}"
                velocity = message.vy / 100, -message.vz / 100, message.vx / 100
                return checked(Cue(name, name, arrival.time_s - RADIO_DELAY_S, place, ERROR_M, velocity))
        return []
