"""USB cameras and capture cards: finding one by its name or number, and choosing its mode."""

import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import parse_qsl, quote, unquote

import av
import av.logging
import msgspec
from av.container import InputContainer
from av.device import DeviceInfo

from workers.capture.faults import VideoFault
from workers.model.address import scheme_of
from workers.model.errors import BadInput
from workers.model.geometry import Size
from workers.model.secret import redact

ENOUGH_FPS, BEST_FPS = 24.0, 30.0
BEST_PIXELS = 1920 * 1080  # what a laptop tracks in real time


class Wanted(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What may follow the `?` of a usb:// address."""

    size: Annotated[str, msgspec.Meta(pattern=r"^(\d+x\d+)?$")] = ""
    fps: Annotated[float, msgspec.Meta(ge=0, le=1000)] = 0.0
    format: str = ""


@dataclass(frozen=True, slots=True)
class CaptureMode:
    size: Size
    fps: float | None = None  # the highest; Linux does not say
    format: str = ""
    compressed: bool = False

    @property
    def size_text(self) -> str:
        return "{}x{}".format(*self.size)


def is_device(source: str) -> bool:
    return source.isdecimal() or scheme_of(source.strip()) == "usb"


def parse_device(source: str) -> tuple[str, Wanted]:
    """The name or number, and the mode that was asked for."""
    name, _, query = source.strip().rpartition("://")[2].partition("?")
    if not name:
        raise BadInput(f"{redact(source)} names no camera. {_choices(cameras())}")
    try:
        return unquote(name), msgspec.convert(dict(parse_qsl(query, True)), Wanted, strict=False)
    except msgspec.ValidationError:
        raise BadInput(f"{redact(source)} has a bad option. Try ?size=1280x720&fps=30&format=mjpeg.") from None


def _backend() -> str:
    return {"win32": "dshow", "darwin": "avfoundation"}.get(sys.platform, "v4l2")


def cameras() -> list[DeviceInfo]:
    try:
        found = av.enumerate_input_devices(_backend())
    except av.FFmpegError:
        return []
    # V4L2 lists nothing but video, and does not say so. macOS lists its screens too.
    filming = (each for each in found if "video" in each.media_types or not each.media_types)
    return [each for each in filming if not each.description.startswith("Capture screen")]


def addresses(found: Sequence[DeviceInfo]) -> list[str]:
    """By name, which stays the same when a camera is plugged in again, unless two share it."""
    names = [each.description for each in found]
    unique = (each.description if names.count(each.description) == 1 else each.name for each in found)
    return ["usb://" + re.sub(r"[%?@]", lambda sign: quote(sign[0]), name) for name in unique]


def _choices(found: Sequence[DeviceInfo]) -> str:
    return f"There {'are' if found[1:] else 'is'}: {', '.join(addresses(found))}." if found else "None is plugged in."


def _find(name: str) -> str:
    """What FFmpeg opens."""
    backend, found = _backend(), cameras()
    if name.isdecimal() and backend == "v4l2":
        return f"/dev/video{name}"
    if name.isdecimal():
        matching = found[int(name) : int(name) + 1]
    else:
        exact = [each for each in found if name in (each.name, each.description)]
        matching = exact or [each for each in found if name.casefold() in each.description.casefold()]
    if not matching:
        raise VideoFault("there is no such camera", _choices(found))
    return {"dshow": "video={}", "avfoundation": "{}:none"}.get(backend, "{}").format(matching[0].name)


def _log_of_opening(url: str, options: Mapping[str, str]) -> str:
    """FFmpeg tells a device's modes only to its log."""
    level = av.logging.get_level()
    av.logging.set_level(av.logging.INFO)
    try:
        with av.logging.Capture() as lines, suppress(av.FFmpegError):
            av.open(url, format=_backend(), options=options).close()
    finally:
        av.logging.set_level(level)
    return "".join(text for _, _, text in lines)


def _modes(url: str) -> list[CaptureMode]:
    match _backend():
        case "dshow":
            line = r"(vcodec|pixel_format)=(\w+) +min s=\S+ fps=\S+ max s=(\d+)x(\d+) fps=([\d.]+)"
            rows = re.findall(line, _log_of_opening(url, {"list_options": "true"}))
            return [CaptureMode((int(w), int(h)), float(fps), name, kind == "vcodec") for kind, name, w, h, fps in rows]
        case "avfoundation":  # which lists its modes when it is asked for one that it lacks
            rows = re.findall(r"(\d+)x(\d+)@\[[\d.]+ ([\d.]+)\]fps", _log_of_opening(url, {"video_size": "2x2"}))
            return [CaptureMode((int(w), int(h)), float(fps)) for w, h, fps in rows]
    rows = re.findall(r"(Raw|Compressed) *: *(\w+) :.*:(.*)", _log_of_opening(url, {"list_formats": "all"}))
    return [
        CaptureMode((int(w), int(h)), None, name, kind == "Compressed")
        for kind, name, sizes in rows
        if name != "Unsupported"
        for w, h in re.findall(r" (\d+)x(\d+)", sizes)
    ]


def best_mode(modes: Sequence[CaptureMode], wanted: Wanted) -> CaptureMode:
    """The most pixels up to 1080p, at a rate that will do for following."""

    def fits(mode: CaptureMode) -> bool:
        quick = mode.fps is None or mode.fps > wanted.fps - 0.1
        return quick and wanted.size in ("", mode.size_text) and (wanted.format in ("", mode.format) or not mode.format)

    def merit(mode: CaptureMode) -> tuple[float, ...]:
        pixels, fps = mode.size[0] * mode.size[1], mode.fps or BEST_FPS
        # USB is often too slow for large raw pictures, and a camera's H.264 comes later than its MJPEG.
        cheap = mode.format == "mjpeg", "16" not in mode.format
        size = pixels if pixels <= BEST_PIXELS else -pixels
        return min(fps, ENOUGH_FPS), size, -abs(fps - (wanted.fps or BEST_FPS)), *cheap

    if not (fitting := list(filter(fits, modes))):
        offered = (f"{mode.size_text} {mode.format} {f'at {mode.fps:g}' if mode.fps else ''}" for mode in modes)
        listed = ", ".join(dict.fromkeys(" ".join(each.split()) for each in offered))
        raise VideoFault("it has no such mode", f"It offers {listed}.")
    return max(fitting, key=merit)


def _options(url: str, wanted: Wanted) -> dict[str, str]:
    backend, modes = _backend(), _modes(url)
    size, fps, name, compressed = wanted.size, wanted.fps or BEST_FPS, wanted.format, False
    if modes:
        mode = best_mode(modes, wanted)
        size, name, compressed = mode.size_text, mode.format or name, mode.compressed
        fps = mode.fps if mode.fps and abs(mode.fps - fps) < 0.1 else wanted.fps or mode.fps or fps
    options = {"video_size": size, "framerate": f"{fps:g}"}
    if backend == "v4l2":
        options["input_format"] = name
    elif not compressed:  # DirectShow then takes whatever has that size and rate
        options["pixel_format"] = name
    if backend == "dshow":
        options["rtbufsize"] = "64M"  # the default holds less than one raw 1080p picture
    return {key: value for key, value in options.items() if value}


def open_device(source: str) -> InputContainer:
    name, wanted = parse_device(source)
    url = _find(name)
    try:
        return av.open(url, format=_backend(), options=_options(url, wanted))
    except FileNotFoundError:
        raise VideoFault("there is no such camera", _choices(cameras())) from None
    except av.FFmpegError as error:
        advice = "Close any other program that uses it, and check that this user may use the camera."
        raise VideoFault(error.strerror or "it cannot be opened", advice) from None
