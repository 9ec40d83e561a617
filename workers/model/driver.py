"""The one interface behind which real and simulated cameras are steered."""

from typing import Protocol

from msgspec import Struct

DRIVE_LIFE_S = 0.5


class Drive(Struct, frozen=True, array_like=True):
    """Signed speed steps: 0 is still, 1 the slowest. Positive is right, up and in, on an upright camera."""

    pan: int = 0
    tilt: int = 0
    zoom: int = 0

    @property
    def moving(self) -> bool:
        return bool(self.pan or self.tilt or self.zoom)


class Capabilities(Struct, frozen=True):
    pan_steps: int  # the fastest step; a protocol with continuous speeds offers many
    tilt_steps: int
    zoom_steps: int  # 0 with no zoom
    command_interval_s: float = 0.0  # the least time between two commands
    feedback: bool = False  # it may send Readings
    bounded: bool = False  # the camera stops by itself when commands cease
    focus: bool = False


class Sent(Struct, frozen=True):
    """From `time_s` on, this is what the camera has been told, on all three axes. Repeats are reported too."""

    time_s: float
    drive: Drive


class Reading(Struct, frozen=True):
    """The camera's own report, with the signs of Drive. Its degrees are nominal: calibration finds their true size."""

    time_s: float  # best guess at when it was true
    pan_deg: float | None = None
    tilt_deg: float | None = None
    zoom: float | None = None  # position from 0 (wide) to 1


class Carrier(Struct, frozen=True):
    """Telemetry of a moving mount. With it, Readings and Drives are relative to the carrier's body."""

    time_s: float
    yaw_deg: float
    pitch_deg: float
    roll_deg: float
    latitude_deg: float | None = None
    longitude_deg: float | None = None
    altitude_m: float | None = None
    # A stabilised gimbal cancels its vehicle's pitch and roll. Those above are then 0, and the vehicle's own are here.
    vehicle_pitch_deg: float | None = None
    vehicle_roll_deg: float | None = None


class LinkState(Struct, frozen=True):
    """Given when the control link comes or goes."""

    up: bool
    text: str = ""  # why not, with no password in it
    stream: str = ""  # the video address that the camera offers, if any
    confirmed: bool = True  # False while up to a camera that has never answered: it may be mute, or switched off


DriverEvent = Sent | Reading | Carrier | LinkState


class Driver(Protocol):
    """No method blocks or raises for a link's faults. A driver reconnects for ever, and stops the camera first."""

    @property
    def capabilities(self) -> Capabilities: ...

    def drive(self, drive: Drive, now_s: float) -> None:
        """Replace the wish. It lapses into a stop after DRIVE_LIFE_S; repeating it costs nothing on the wire."""

    def stop(self, now_s: float) -> None:
        """Stop all three axes, ahead of anything waiting, and repeat that."""

    def lock_focus(self, locked: bool) -> None: ...

    def poll(self, now_s: float) -> list[DriverEvent]:
        """Send what is due and read what has come. Call it after `drive`, and about 100 times a second."""

    def handover(self) -> str:
        """What a second driver needs, beside the address, to stop this camera at once."""

    def close(self) -> None:
        """Stop the camera and let go of it. This alone may take a moment."""
