"""From whatever a decoder gives to the one picture format that Evader uses."""

import threading
from typing import cast

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from workers.model.errors import BadInput
from workers.model.frame import LARGEST, MAX_PIXELS, Frame

MIN_SIDE_PX = 32


class _Converter(threading.local):
    """Setting a converter up costs more than using it, and it cannot be shared between threads."""

    def __init__(self) -> None:
        self.reformat = VideoReformatter().reformat


_converter = _Converter()


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        most = "{} x {}".format(*LARGEST)
        raise BadInput(f"The picture is {width} x {height}; the most that Evader takes is as many pixels as {most}.")
    if min(width, height) < MIN_SIDE_PX:
        raise BadInput(f"The picture is {width} x {height}; each side must be at least {MIN_SIDE_PX} pixels.")


def to_frame(decoded: av.VideoFrame, number: int, time_s: float) -> Frame:
    """Upright, and without a copy where the decoder's format is already right. An odd last row or column is cut."""
    check_size(decoded.width, decoded.height)
    turns = round(decoded.rotation / 90) % 4
    if decoded.format.name != "yuv420p" or decoded.color_range == ColorRange.JPEG:
        decoded = _converter.reformat(
            decoded, format="yuv420p", src_color_range=decoded.color_range, dst_color_range=ColorRange.MPEG
        )
    planes = []
    for plane, step in zip(decoded.planes, (1, 2, 2), strict=True):
        rows = np.frombuffer(cast(memoryview, plane), np.uint8).reshape(-1, plane.line_size)
        pixels = rows[: (decoded.height & ~1) // step, : (decoded.width & ~1) // step]
        planes.append(np.ascontiguousarray(np.rot90(pixels, turns)) if turns else pixels)
    return Frame(number, time_s, *planes)
