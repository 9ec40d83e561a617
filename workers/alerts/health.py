"""How the station is doing, in words: the window's readouts, and the faults that they and alerts report."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum, auto

import psutil

from workers.alerts.status import SiteStatus, StationStatus
from workers.recording.write.store import RESERVE_BYTES

STARTING_S = 10.0
NO_VIDEO_S = 0.7
SILENT_S = 2.0
WRITE_SILENCE_S = 1.5
KEYFRAME_S = 12.0
WARNINGS_S = 10 * 60, 30 * 60
LAST_PERCENT = 5
BATTERY_EVERY_S = 10.0
NOTHING = "\N{EN DASH}"


class Level(StrEnum):
    PLAIN = auto()
    GOOD = auto()
    WARN = auto()
    BAD = auto()


@dataclass(frozen=True, slots=True)
class Readout:
    text: str = NOTHING
    level: Level = Level.PLAIN
    fault: str = ""  # the alarm that it calls for
    stage: str = ""  # a fault that gets worse is announced again at each stage


@dataclass(frozen=True, slots=True)
class Battery:
    percent: float
    plugged: bool
    left_s: float | None


def read_battery() -> Battery | None:
    """None on a machine that has no battery."""
    try:
        state = psutil.sensors_battery()
    except OSError:
        return None
    if state is None:
        return None
    return Battery(state.percent, state.power_plugged is not False, state.secsleft if state.secsleft > 0 else None)


def readouts(watch: StationStatus, now_s: float, steerable: bool, recording_wanted: bool) -> dict[str, Readout]:
    return {
        "picture": picture(watch, now_s),
        "search": search(watch, now_s),
        "link": link(watch, now_s, steerable),
        "recording": recording(watch, now_s, recording_wanted),
        "disk": disk(watch),
        "mount": Readout(fault=watch.mount_fault),
    }


def site_readouts(site: SiteStatus, camera: str, now_s: float, recording_wanted: bool) -> dict[str, Readout]:
    """Those of one camera, and under longer names those of the others. Each fault names its camera."""
    found = {}
    for name, status in site.cameras.items():
        for subject, readout in readouts(status, now_s, site.steerable[name], recording_wanted).items():
            shared = subject in ("recording", "disk")
            if name == camera or not shared:
                fault = site.named(readout.fault, name) if readout.fault and not shared else readout.fault
                found[subject if name == camera else f"{subject} of {name}"] = replace(readout, fault=fault)
    return found


class HealthMonitor:
    """For those who are not at the window."""

    def __init__(self, site: SiteStatus, recorded: bool) -> None:
        self.site, self.status, self._recorded = site, site.first, recorded
        self._power, self._power_s = Readout(), -math.inf

    def faults(self, now_s: float) -> dict[str, str]:
        if now_s - self._power_s > BATTERY_EVERY_S:
            self._power, self._power_s = power(read_battery()), now_s
        found = site_readouts(self.site, next(iter(self.site.cameras)), now_s, self._recorded) | {"power": self._power}
        return {name: readout.fault for name, readout in found.items() if readout.fault}

    def state_text(self, now_s: float) -> str:
        if picture(self.status, now_s).level is not Level.PLAIN:
            return "NO VIDEO"
        return self.status.control.mode.upper() if self.status.control else "STARTING"


def time_left_text(seconds: float) -> str:
    if seconds >= 100 * 3600:
        return "99+ h"
    return f"{seconds / 3600:.1f} h" if seconds >= 3600 else f"{seconds // 60:.0f} min"


def picture(watch: StationStatus, now_s: float) -> Readout:
    age_s, why = watch.picture_age_s(now_s), watch.video.explanation if watch.video else ""
    if watch.ended:
        return Readout("ENDED", Level.WARN, why)
    if age_s is None:
        late = now_s - watch.started_s > STARTING_S
        return Readout("WAITING", Level.WARN, f"No video yet. {why}".strip() if late else "")
    if watch.video and age_s < 2 * watch.video.interval_s:
        return Readout("TOO SLOW", Level.BAD, why)
    if watch.flowing(now_s):
        return Readout(f"{age_s:.1f} s")
    return Readout(f"{age_s:.1f} s", Level.BAD, f"Video lost. {why}".strip() if age_s > NO_VIDEO_S else "")


def search(watch: StationStatus, now_s: float) -> Readout:
    """How long ago a frame was searched, so that an empty sky looks different from a dead detector."""
    if watch.report is None:
        age_s = now_s - watch.started_s - STARTING_S
    elif watch.report.searched_s is None:
        return Readout()  # a profile that has no detector
    else:
        age_s = max(0.0, now_s - watch.report.searched_s)
    if watch.flowing(now_s) and min(age_s, now_s - watch.flowing_since_s) > SILENT_S:
        return Readout("STALLED", Level.BAD, "The detector has stalled: nothing is being searched.")
    return Readout(f"{age_s:.1f} s" if watch.report and age_s < 100 else NOTHING)


def link(watch: StationStatus, now_s: float, steerable: bool) -> Readout:
    if not steerable:
        return Readout("NONE")
    if watch.control and watch.control.link_up and now_s - watch.control.time_s < SILENT_S:
        return Readout("OK") if watch.control.link_confirmed else Readout("UNHEARD", Level.WARN)
    if not watch.linked_once and now_s - watch.started_s < STARTING_S:
        return Readout("WAITING", Level.WARN)
    return Readout("DOWN", Level.BAD, "The control link is down: the camera cannot be steered.")


def recording(watch: StationStatus, now_s: float, wanted: bool) -> Readout:
    """It follows the recorder's real writes, never the operator's wish."""
    status = watch.recording
    if status is None or not wanted:
        late = wanted and now_s - watch.started_s > STARTING_S
        return unrecorded("The recorder has not started.") if late else Readout("NOT RECORDING", Level.WARN)
    if now_s - status.time_s > WRITE_SILENCE_S:
        return unrecorded("The recorder does not answer.")
    if status.standby:
        return Readout("STANDING BY")
    if status.text and status.time_s > watch.record_asked_s + WRITE_SILENCE_S:
        return unrecorded(status.text)
    if status.last_write_s is not None and now_s - status.last_write_s < WRITE_SILENCE_S:
        return Readout("RECORDING", Level.GOOD)
    # Writing can begin only at a keyframe, and with no video there is an alarm already.
    due_s = max(watch.flowing_since_s, watch.record_asked_s) + KEYFRAME_S
    if status.last_write_s is not None and status.last_write_s > due_s - KEYFRAME_S:
        due_s = status.last_write_s
    overdue = watch.flowing(now_s) and now_s > due_s
    return unrecorded("No video is reaching the disk.") if overdue else Readout("NOT RECORDING", Level.WARN)


def unrecorded(why: str) -> Readout:
    return Readout("NOT RECORDING", Level.BAD, f"NOT RECORDING. {why}")


def disk(watch: StationStatus) -> Readout:
    status = watch.recording
    if status is None or status.free_bytes is None:
        return Readout()
    if status.bytes_per_s <= 0:
        return Readout(f"{status.free_bytes / 1e9:.0f} GB")
    return _running_out(max(0, status.free_bytes - RESERVE_BYTES) / status.bytes_per_s, "disk space")


def power(battery: Battery | None) -> Readout:
    if battery is None or battery.plugged:
        return Readout("MAINS")
    if battery.percent <= LAST_PERCENT:
        return Readout(f"{battery.percent:.0f}%", Level.BAD, "The battery is nearly empty.", "last")
    return _running_out(battery.left_s, "battery") if battery.left_s else Readout(f"{battery.percent:.0f}%")


def _running_out(left_s: float, what: str) -> Readout:
    for limit_s, level in zip(WARNINGS_S, (Level.BAD, Level.WARN), strict=True):
        if left_s <= limit_s:
            return Readout(time_left_text(left_s), level, f"Under {limit_s // 60} minutes of {what} left.", level)
    return Readout(time_left_text(left_s))
