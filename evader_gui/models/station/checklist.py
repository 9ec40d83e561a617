"""What to check before watching. A failure says what to try."""

from dataclasses import dataclass

from evader_gui.models.app_state import AppState
from evader_gui.models.station.client import StationClient
from workers.alerts import health
from workers.alerts.health import Level
from workers.control.safety.limits import LimitReason
from workers.model.overlay import utc_text

Verdict = tuple[Level, str]
NOTHING_OPEN: Verdict = Level.WARN, "No camera is open."
TITLES = ("Video", "Control", "Calibration", "Clock", "Disk", "Power", "Alarm sound")


@dataclass(frozen=True, slots=True)
class Laptop:
    battery: health.Battery | None = None
    awake: bool = False
    has_sound: bool = False
    sound_tested: bool = False


def checklist(state: AppState, laptop: Laptop, now_s: float, utc_s: float) -> dict[str, Verdict]:
    live = state.live
    verdicts = (
        video_verdict(live, now_s) if live else (Level.BAD, "No camera is open. Choose one under Camera."),
        control_verdict(live, now_s) if live else NOTHING_OPEN,
        _calibration(live) if live else NOTHING_OPEN,
        _clock(bool(live and live.setup.site.clock_checked), utc_s),
        _disk(state) if live else NOTHING_OPEN,
        _power(laptop),
        _sound(laptop, state.alarms.muted_for_s(now_s) > 0),
    )
    return dict(zip(TITLES, verdicts, strict=True))


def video_verdict(live: StationClient, now_s: float) -> Verdict:
    why = live.watch.video.explanation if live.watch.video else ""
    if not why and (newest := live.watch.newest) and live.watch.flowing(now_s):
        return Level.GOOD, f"Arriving at {newest.width} x {newest.height}{', simulated' if live.simulated else ''}."
    if live.watch.ended:
        return Level.WARN, why or "The file has ended."
    return Level.BAD, why or "Nothing is arriving yet."


def control_verdict(live: StationClient, now_s: float) -> Verdict:
    if live.abilities is None:
        return Level.WARN, "There is no control address, so Evader watches but cannot steer."
    lead = "Video is arriving but the camera" if live.watch.flowing(now_s) else "The camera"
    status = live.watch.control
    if status and status.link_up and not status.link_confirmed:
        return Level.WARN, f"{lead} has never answered. Some never do: try the arrow keys, then check the control port."
    if health.link(live.watch, now_s, True).level is not Level.PLAIN:
        return Level.BAD, f"{lead} does not answer commands: check the control port."
    if status and status.limited in (LimitReason.STUCK, LimitReason.UNANSWERED):
        return Level.BAD, f"{lead} ignores commands: check the control port and the camera's address number."
    if live.simulated:
        return Level.GOOD, "Linked to the simulated camera."
    if live.abilities.bounded:
        return Level.GOOD, "Linked. This camera stops by itself if its cable is pulled."
    return Level.WARN, "Linked. This camera keeps turning if its cable is pulled while it moves: secure the cable."


def _calibration(live: StationClient) -> Verdict:
    if not live.steerable:
        return Level.PLAIN, "Not needed without control."
    if status := live.watch.calibration:
        return (Level.GOOD if status.calibration else Level.BAD if status.finished else Level.WARN), status.text
    if live.camera and live.camera.calibrated:
        return Level.GOOD, f"Calibrated. Delay {live.camera.delay_s * 1000:.0f} ms."
    return Level.WARN, "Not calibrated, so following is cautious. Point at detailed scenery and press Calibrate."


def _clock(checked: bool, utc_s: float) -> Verdict:
    if checked:
        return Level.GOOD, f"{utc_text(utc_s, 'seconds')}, checked."
    return Level.WARN, f"{utc_text(utc_s, 'seconds')}. Compare it with a phone or GPS."


def _disk(state: AppState) -> Verdict:
    space, writing = (state.readouts.get(name, health.Readout()) for name in ("disk", "recording"))
    if fault := writing.fault or space.fault:
        return Level.BAD, f"{fault} Free some space, or choose another folder under File."
    if writing.level is Level.WARN:
        return Level.WARN, "Nothing is being recorded now."
    return Level.GOOD, f"Recording, with room for {space.text}."


def _power(laptop: Laptop) -> Verdict:
    readout, on_mains = health.power(laptop.battery), laptop.battery is None or laptop.battery.plugged
    supply = "On mains." if on_mains else f"On battery, {readout.text} left."
    if readout.fault:
        return Level.BAD, f"{supply} Plug the laptop in."
    if not laptop.awake:
        return Level.WARN, f"{supply} Evader cannot keep this system awake: turn off sleep and the screen lock."
    return Level.GOOD, f"{supply} Sleep and the screen lock are held off."


def _sound(laptop: Laptop, muted: bool) -> Verdict:
    if not laptop.has_sound:
        return Level.BAD, "There is no sound device, so alarms are only shown. Connect one and press Test sound."
    if muted:
        return Level.WARN, "Muted. Q ends that."
    if laptop.sound_tested:
        return Level.GOOD, "Played. If you heard nothing, turn the volume up."
    return Level.WARN, "Not tried yet."
