"""Tests video and control apart, then together, and says what to try."""

import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from workers.capture.faults import no_keyframe
from workers.control.drivers.registry import ControlAddress, check_address, open_driver
from workers.model.camera import Axis
from workers.model.driver import LinkState
from workers.model.geometry import wrap_deg
from workers.model.messages.video import VideoStatus
from workers.model.secret import mask, redact
from workers.runtime.diagnosis.probes import ControlProbe, VideoProbe
from workers.runtime.sources import resolve
from workers.runtime.station_config import StationConfig

PATIENCE_S = 6.0
SLOW_START_S = 25.0  # for a camera that has not yet answered, or sent its first keyframe
_ENOUGH_FRAMES = 15
_LEAST_FPS = 10.0
_LISTEN_S = 1.0
_SILENT_S = 2.5
_NUDGE_DPS, _NUDGE_S, _SETTLE_S = 5.0, 0.5, 0.8
_MOVED_DEG, _MOVED_WIDTHS = 0.15, 0.004

_CONTROL_ADVICE = {
    "visca+udp": "Check the port (often 1259). Sony cameras need VISCA over IP (visca+sony), some others TCP.",
    "visca+sony": "Check that VISCA over IP is on, and that no other controller is running. Or try visca+udp://.",
    "visca+tcp": "Check the port (often 5678), and close any other controller.",
    "visca+serial": "Check the device, the cable, and the options baud (9600 or 38400) and address (1 to 7).",
    "pelco+serial": "Check the device, the options baud (often 2400 or 9600) and address, and swap the two wires.",
    "pelco+tcp": "Check the serial bridge's port and baud rate, and the option address.",
    "mavlink+udp": "Check the port. If the vehicle or a router sends to this computer, use mavlink+udpin://.",
    "mavlink+udpin": "Check that the vehicle sends to this address and port, and that no other program has the port.",
    "mavlink+tcp": "Check the port (often 5760), and close any other program that uses it.",
    "mavlink+serial": "Check the device and the option baud (often 57600 or 115200).",
    "onvif": "Check the port, that ONVIF is on, and that the user is an ONVIF user with PTZ rights.",
    "siyi": "Check that this computer has an address on the gimbal's network.",
}


@dataclass(frozen=True, slots=True)
class Finding:
    topic: str
    level: Literal["ok", "note", "fault"]
    text: str
    advice: str = ""
    certificate: str = ""  # the fingerprint of one that the operator could choose to trust
    stream: str = field(default="", repr=False)  # the video's address as the camera gives it, secrets and all


def examine(source: str | None, ptz: str | None, move: bool = True) -> Generator[Finding]:
    """With `move`, the camera pans a few degrees to the right and back."""
    plan = resolve(StationConfig(source, ptz)) if source is not None else None
    ptz = plan.ptz if plan else ptz
    target = None if ptz is None else check_address(ptz)
    with ExitStack() as stack:
        video = stack.enter_context(closing(VideoProbe(plan))) if plan else None
        if video and plan:
            yield from _check_video(video, plan.source)
        if target and ptz:
            control = ControlProbe(stack.enter_context(closing(open_driver(ptz))))
            yield from _check_control(control, target)
            if control.up and move:
                yield _check_motion(control, video if video and video.times_s else None, target)
            if control.up:
                yield _check_stopping(control, target, move)


def _check_video(video: VideoProbe, source: str) -> Iterator[Finding]:
    started_s = time.monotonic()

    def hopeful() -> bool:
        status = video.status or VideoStatus(started_s, False)
        patience_s = SLOW_START_S if status.waiting else PATIENCE_S
        return not (status.ended or status.certificate) and time.monotonic() - started_s < patience_s

    while not video.times_s and hopeful():
        time.sleep(0.05)
    end_s = time.monotonic() + PATIENCE_S
    while 0 < len(video.times_s) < _ENOUGH_FRAMES and time.monotonic() < end_s:
        time.sleep(0.05)
    times_s, status = video.times_s[:], video.status or VideoStatus(started_s, False)
    if len(times_s) < 2 or (status.text and not status.connected):
        text = status.text or f"No moving picture from {redact(source)}."
        yield Finding("video", "fault", text, status.advice, status.certificate)
        return
    fps = (len(times_s) - 1) / max(times_s[-1] - times_s[0], 1e-3)
    text = "Video is arriving: {} x {} at {:.0f} frames a second.".format(*video.size, fps)
    if fps < _LEAST_FPS:
        yield Finding("video", "note", text, "That is too slow to follow well. Raise the camera's frame rate.")
    else:
        yield Finding("video", "ok", text)
    if video.awaited:
        keyframe = no_keyframe()
        why, advice = ("a keyframe", keyframe.advice) if keyframe.reason in video.awaited.text else ("the camera", "")
        text = f"The first picture took {times_s[0] - started_s:.0f} s, waiting for {why}. So will each reconnection."
        yield Finding("start", "note", text, advice)


def _check_control(control: ControlProbe, target: ControlAddress) -> Iterator[Finding]:
    control.run(PATIENCE_S, until=lambda: control.up)
    control.run(_LISTEN_S if control.up else 0.0)
    shown, advice = target.address.shown, _CONTROL_ADVICE[target.address.scheme]
    state = control.state or LinkState(False, "The camera does not answer.")
    if not state.up:
        yield Finding("control", "fault", f"No control at {shown}. {state.text}", advice)
        return
    if state.confirmed:
        yield Finding("control", "ok", f"The camera answers at {shown}.")
    else:
        yield Finding("control", "note", f"Nothing answers at {shown}, but some cameras never do.", advice)
    if state.stream:
        yield Finding("stream", "ok", f"The camera offers video at {mask(state.stream)}", stream=state.stream)
    if control.pan_deg is None:
        advice = "Evader will steer by the picture alone, so calibrate it first."
        yield Finding("position", "note", "The camera does not report where it points.", advice)
    else:
        yield Finding("position", "ok", f"The camera reports its pan as {control.pan_deg:.1f} degrees.")


def _check_motion(control: ControlProbe, video: VideoProbe | None, target: ControlAddress) -> Finding:
    step = _nudge_step(target.calibration.pan)
    # One way may be barred by an end stop, so the way back counts too.
    (right_deg, right_widths), (left_deg, left_widths) = (_nudge(control, video, way * step) for way in (1, -1))
    turned, shifted = (
        max(map(abs, (right_deg or 0, left_deg or 0))),
        max(map(abs, (right_widths or 0, left_widths or 0))),
    )
    if shifted > _MOVED_WIDTHS and (right_widths or 0) < (left_widths or 0):
        advice = "It may be mounted upside down. Run `evader calibrate`, which finds that out."
        return Finding("motion", "note", "The camera obeys, but turns the view the opposite way.", advice)
    if shifted > _MOVED_WIDTHS:
        return Finding("motion", "ok", "The camera obeys, and the picture moves with it.")
    if turned > _MOVED_DEG and right_widths is not None:
        advice = "Check that --source and --ptz are the same camera, and that the video has not frozen."
        return Finding("motion", "fault", "The camera reports that it turns, but the picture stands still.", advice)
    if turned > _MOVED_DEG:
        return Finding("motion", "ok", "The camera obeys, by its own report.")
    advice = _CONTROL_ADVICE[target.address.scheme]
    if right_deg is None and right_widths is None:
        advice = "Give --source as well, and point the camera at scenery with some detail."
        return Finding("motion", "note", "Nothing shows whether the camera obeys.", advice)
    text = "Video is arriving but the camera ignores commands." if video else "The camera ignores commands."
    return Finding("motion", "fault", text, f"Check that it is not in standby or locked. {advice}")


def _check_stopping(control: ControlProbe, target: ControlAddress, move: bool) -> Finding:
    # Only ONVIF can ask a camera to end a move by itself.
    testable = move and target.address.scheme == "onvif"
    times_out = _times_out(control, _nudge_step(target.calibration.pan)) if testable else None
    if target.capabilities.bounded and times_out is False:
        text = "The address says bounded=1, but the camera kept turning when commands ceased."
        return Finding("stopping", "fault", text, "Take that option out.")
    if target.capabilities.bounded or times_out:
        advice = "" if target.capabilities.bounded else "Add bounded=1 to the address, and Evader will not warn of it."
        return Finding("stopping", "ok", "The camera stops by itself when commands cease.", advice)
    advice = "Evader stops it after any fault of its own, but cannot reach it through a pulled cable."
    return Finding("stopping", "note", "This camera may keep turning if its link is cut in mid-move.", advice)


def _times_out(control: ControlProbe, step: int) -> bool | None:
    """Start a move and fall silent; then see how long the way back takes. None if the camera's reports cannot tell."""
    start_deg = control.pan_deg
    if start_deg is None:
        return None

    def away_deg() -> float:
        return wrap_deg((control.pan_deg or 0.0) - start_deg)

    control.run(_NUDGE_S / 2, step)
    time.sleep(_SILENT_S)
    control.run(_SETTLE_S)
    reached_deg, turned_s = away_deg(), time.monotonic()
    if abs(reached_deg) < _MOVED_DEG:
        return None
    control.run(_SILENT_S + _NUDGE_S, -step, until=lambda: away_deg() * reached_deg <= 0)
    back_s = time.monotonic() - turned_s
    control.run(_SETTLE_S)
    return back_s < _SILENT_S - _NUDGE_S


def _nudge_step(axis: Axis) -> int:
    steps, speeds = np.array(axis.speeds).T
    return round(float(np.interp(_NUDGE_DPS, speeds, steps)))


def _nudge(control: ControlProbe, video: VideoProbe | None, step: int) -> tuple[float | None, float | None]:
    """How far the camera says that it turned, and how many widths the picture moved. None where nothing tells."""
    before_deg, first_shift = control.pan_deg, len(video.shifts) if video else 0
    control.run(_NUDGE_S, step)
    control.driver.stop(time.monotonic())
    control.run(_SETTLE_S)
    after_deg, shifts = control.pan_deg, video.shifts[first_shift:] if video else []
    turned_deg = None if before_deg is None or after_deg is None else wrap_deg(after_deg - before_deg)
    return turned_deg, sum(shifts) if len(shifts) >= _ENOUGH_FRAMES // 2 else None
