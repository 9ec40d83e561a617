"""From whatever a decoder gives to the one picture format that Evader uses."""

import threading
from fractions import Fraction
from typing import cast

import av
import cv2
import numpy as np
from av.rational import AVRational
from av.video.reformatter import ColorRange, VideoReformatter

from workers.model.errors import BadInput
from workers.model.frame import LARGEST, MAX_PIXELS, Frame
from workers.model.geometry import Size

MIN_SIDE_PX = 32
SQUARE = Fraction(1)
MOST_SQUEEZE = 4  # a pixel aspect ratio beyond this is a mistake in the stream
BT709 = 1  # as a frame's `colorspace`
BLACK, WHITE = 16, 235
LEAST_SPAN = 128.0  # in a sensor's counts: the noise of an empty sky must not be stretched to black and white
RELAXING = 0.03  # of the way to a narrower range, in each frame


class _Converter(threading.local):
    """Setting a converter up costs more than using it, and it cannot be shared between threads."""

    def __init__(self) -> None:
        self.reformat = VideoReformatter().reformat


_converter = _Converter()


class ContrastStretch:
    """Spreads the narrow band that a raw thermal camera uses over 8 bits.

    The band widens at once and narrows slowly, so that the picture does not flicker.
    """

    def __init__(self) -> None:
        self._band: tuple[float, float] | None = None

    def __call__(self, counts: np.ndarray) -> np.ndarray:
        low, high, *_ = cv2.minMaxLoc(cv2.medianBlur(counts, 3))  # a dead pixel must not set the band
        was_low, was_high = self._band or (low, high)
        low, high = min(low, was_low + RELAXING * (low - was_low)), max(high, was_high + RELAXING * (high - was_high))
        self._band = low, high
        gain = (WHITE - BLACK) / max(high - low, LEAST_SPAN)
        levels = (counts.astype(np.float32) - (low + high) / 2) * gain + (BLACK + WHITE) / 2
        return levels.clip(BLACK, WHITE).round().astype(np.uint8)


def is_raw_thermal(decoded: av.VideoFrame) -> bool:
    return decoded.format.name.startswith(("gray12", "gray14", "gray16"))


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        most = "{} x {}".format(*LARGEST)
        raise BadInput(f"The picture is {width} x {height}; the most that Evader takes is as many pixels as {most}.")
    if min(width, height) < MIN_SIDE_PX:
        raise BadInput(f"The picture is {width} x {height}; each side must be at least {MIN_SIDE_PX} pixels.")


def pixel_aspect_of(declared: AVRational) -> Fraction:
    """A pixel's width over its height. One that is unknown, absurd or within 1% of square counts as square."""
    ratio = Fraction(declared.numerator, declared.denominator) if declared else SQUARE
    return ratio if 1 / MOST_SQUEEZE <= ratio <= MOST_SQUEEZE and abs(ratio - 1) > 0.01 else SQUARE


def square_size(size: Size, pixel_aspect: Fraction) -> Size:
    """One side is stretched and neither shrunk, since a distant drone has no pixels to spare."""
    width, height = size
    if pixel_aspect > 1:
        return 2 * round(width * pixel_aspect / 2), height
    return (width, 2 * round(height / pixel_aspect / 2)) if pixel_aspect < 1 else size


def with_square_pixels(decoded: av.VideoFrame, pixel_aspect: Fraction) -> av.VideoFrame:
    if pixel_aspect == SQUARE:
        return decoded
    width, height = square_size((decoded.width, decoded.height), pixel_aspect)
    check_size(width, height)
    return _converter.reformat(decoded, width, height)


def to_frame(
    decoded: av.VideoFrame,
    number: int,
    time_s: float,
    pixel_aspect: Fraction = SQUARE,
    stretch: ContrastStretch | None = None,
) -> Frame:
    """Upright, with square pixels, and without a copy where the decoder's format is already right.

    An odd last row or column is cut. Give every frame of one stream the same `stretch`.
    """
    check_size(decoded.width, decoded.height)
    turns = round(decoded.rotation / 90) % 4
    if is_raw_thermal(decoded):
        decoded = _stretched(decoded, stretch or ContrastStretch())
    elif decoded.format.name != "yuv420p" or decoded.color_range == ColorRange.JPEG:
        decoded = _converter.reformat(
            decoded, format="yuv420p", src_color_range=decoded.color_range, dst_color_range=ColorRange.MPEG
        )
    decoded = with_square_pixels(decoded, pixel_aspect)
    planes = []
    for plane, step in zip(decoded.planes, (1, 2, 2), strict=True):
        rows = np.frombuffer(cast(memoryview, plane), np.uint8).reshape(-1, plane.line_size)
        pixels = rows[: (decoded.height & ~1) // step, : (decoded.width & ~1) // step]
        planes.append(np.ascontiguousarray(np.rot90(pixels, turns)) if turns else pixels)
    y, u, v = planes
    return Frame(number, time_s, y, u, v, bt709=decoded.colorspace == BT709)


def _stretched(decoded: av.VideoFrame, stretch: ContrastStretch) -> av.VideoFrame:
    [plane], order = decoded.planes, ">" if decoded.format.is_big_endian else "<"
    rows = np.frombuffer(cast(memoryview, plane), f"{order}u2").reshape(-1, plane.line_size // 2)
    luma = stretch(rows[: decoded.height & ~1, : decoded.width & ~1].astype(np.uint16))
    return av.VideoFrame.from_ndarray(np.vstack([luma, np.full_like(luma[::2], 128)]), "yuv420p")
