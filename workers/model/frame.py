"""A decoded picture. It stays in YUV, and readers convert only the part that they need."""

from collections import OrderedDict
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from workers.model.geometry import Box, Size

LARGEST = 8192, 4320
MAX_PIXELS = LARGEST[0] * LARGEST[1]
# From BT.709's U and V to what BT.601 adds to Y, and to its own U and V. All are counted from 128.
_TO_BT601 = np.array([[0.099312, 0.191700], [0.989854, -0.110653], [-0.072453, 0.983398]])
_TO_BT601 = np.column_stack([_TO_BT601, 128 * (1 - _TO_BT601.sum(axis=1))])


@dataclass(frozen=True, slots=True)
class Frame:
    """YUV 4:2:0 in video range, with even sides and square pixels. The luma plane `y` serves as the grey picture."""

    number: int
    time_s: float  # arrival on the station's clock; for a clip tracked offline, its time in the clip
    y: np.ndarray
    u: np.ndarray
    v: np.ndarray
    bt709: bool = False  # the planes' colour matrix, as in most HD video; otherwise BT.601

    @classmethod
    def from_bgr(cls, number: int, time_s: float, picture: np.ndarray) -> Frame:
        height, width = picture.shape[0] & ~1, picture.shape[1] & ~1
        packed = cv2.cvtColor(picture[:height, :width], cv2.COLOR_BGR2YUV_I420)
        return cls(number, time_s, *planes_of(packed.reshape(-1), (width, height)))

    @property
    def size(self) -> Size:
        return self.y.shape[1], self.y.shape[0]

    def aligned(self, region: Box) -> Box:
        """`region` moved inside the picture (and cut, if larger) and put on even pixels: what `bgr` converts."""
        width, height = self.size
        w, h = (max(2, min(2 * round(side / 2), most)) for side, most in ((region.w, width), (region.h, height)))
        x, y = (max(0, min(2 * round(at / 2), most)) for at, most in ((region.x, width - w), (region.y, height - h)))
        return Box(x, y, w, h)

    def i420(self, region: Box | None = None, size: Size | None = None) -> np.ndarray:
        """The aligned `region`, resized to the even `size`, in BT.601 and packed as OpenCV and PyAV take it."""
        box = self.aligned(region or Box(0, 0, *self.size))
        x, y, w, h = int(box.x), int(box.y), int(box.w), int(box.h)
        width, height = size or (w, h)
        packed = np.empty(width * height * 3 // 2, np.uint8)
        for plane, out, step in zip(
            (self.y, self.u, self.v), planes_of(packed, (width, height)), (1, 2, 2), strict=True
        ):
            _resize_into(out, plane[y // step : (y + h) // step, x // step : (x + w) // step])
        if self.bt709:
            _convert_to_bt601(*planes_of(packed, (width, height)))
        return packed.reshape(-1, width)

    def luma(self, region: Box, size: Size) -> np.ndarray:
        """An aligned region's, resized just as `i420` does it."""
        x, y, out = int(region.x), int(region.y), np.empty(size[::-1], np.uint8)
        _resize_into(out, self.y[y : y + int(region.h), x : x + int(region.w)])
        return out

    def bgr(self, region: Box | None = None, size: Size | None = None) -> np.ndarray:
        return cv2.cvtColor(self.i420(region, size), cv2.COLOR_YUV2BGR_I420)


def planes_of(packed: np.ndarray, size: Size) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Views of the three planes in a flat I420 buffer."""
    width, height = size
    u, v = packed[width * height : width * height * 3 // 2].reshape(2, height // 2, width // 2)
    return packed[: width * height].reshape(height, width), u, v


def _convert_to_bt601(y: np.ndarray, u: np.ndarray, v: np.ndarray) -> None:
    """In place. OpenCV converts from no other matrix."""
    change = np.empty_like(u)
    cv2.split(cv2.transform(cv2.merge([u, v]), _TO_BT601), [change, u, v])
    cv2.addWeighted(y, 1, cv2.resize(change, y.shape[::-1]), 1, -128, dst=y)


def _resize_into(out: np.ndarray, plane: np.ndarray) -> None:
    # Exact halving is fast and keeps small things; INTER_AREA at other ratios is many times slower.
    while plane.shape[1] >= 2 * out.shape[1] and plane.shape[0] >= 2 * out.shape[0]:
        plane = cv2.resize(plane, (plane.shape[1] // 2, plane.shape[0] // 2))
    if plane.shape == out.shape:
        out[:] = plane
    else:
        cv2.resize(plane, out.shape[::-1], dst=out)


class Frames(Protocol):
    """The last few frames. Readers must not change them."""

    def put(self, frame: Frame) -> None: ...

    def get(self, number: int) -> Frame | None:
        """None once that frame has been overwritten."""


class RecentFrames:
    """`Frames` for stages that share a process."""

    def __init__(self, kept: int = 8) -> None:
        self._kept = kept
        self._frames: OrderedDict[int, Frame] = OrderedDict()

    def put(self, frame: Frame) -> None:
        self._frames[frame.number] = frame
        if len(self._frames) > self._kept:
            self._frames.popitem(last=False)

    def get(self, number: int) -> Frame | None:
        return self._frames.get(number)
