"""What the networks are shown. Training and the station both make it here, so that the two cannot differ."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from workers.model.frame import Frame, Frames
from workers.model.geometry import Box, Size, clamp
from workers.model.messages.detection import VIEW_PX, EarlierFrame

STRIDE_PX = 32
NO_CHANGE = 128

VIEWED_LENGTH_PX = 64  # a longer object has detail to spare
_ACROSS = [(index + 0.5) / VIEW_PX * 2 - 1 for index in range(VIEW_PX)]
_OFFSETS = [0.75 * at + 2 * at**5 for at in _ACROSS]  # of a view's rows and columns, in lengths of the object
VIEW_LENGTHS = 5.5


def with_change(picture: np.ndarray, luma: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """BGR with a fourth channel: how the luma differs from an earlier one, whose camera motion was taken out."""
    change = cv2.addWeighted(luma, 1, earlier, -1, NO_CHANGE)
    return cv2.insertChannel(change, cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA), 3)


@dataclass(frozen=True, slots=True)
class FramePair:
    frame: Frame
    earlier: Frame | None
    back: np.ndarray  # the homography from `frame` to `earlier`

    @classmethod
    def of(cls, frame: Frame, earlier: EarlierFrame | None, frames: Frames) -> FramePair:
        if earlier is None:
            return cls(frame, None, np.eye(3))
        return cls(frame, frames.get(earlier.number), cv2.invert(np.array(earlier.warp, float).reshape(3, 3))[1])

    def with_change(self, region: Box, size: Size) -> np.ndarray:
        """An aligned region. What the earlier frame did not show has not changed."""
        packed = self.frame.i420(region, size)
        picture, luma = cv2.cvtColor(packed, cv2.COLOR_YUV2BGR_I420), packed[: size[1]]
        if self.earlier is None:
            return with_change(picture, luma, luma)
        centre: np.ndarray = cv2.perspectiveTransform(np.array([[region.centre]], float), self.back)
        x, y = (clamp(at, -1e5, 1e5) for at in centre[0, 0].tolist())
        was = self.earlier.aligned(Box.around((x, y), region.w, region.h))
        onto = cv2.invert(_to_frame(was, size))[1] @ self.back @ _to_frame(region, size)
        flags, before = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, self.earlier.luma(was, size)
        carried = cv2.warpPerspective(before, onto, size, luma.copy(), flags, cv2.BORDER_TRANSPARENT)
        return with_change(picture, luma, carried)


def _to_frame(region: Box, size: Size) -> np.ndarray:
    """From the array indices of a resized region."""
    across, down = region.w / size[0], region.h / size[1]
    return np.array([[across, 0, region.x + across / 2], [0, down, region.y + down / 2], [0, 0, 1]])


def as_batch(pictures: Sequence[np.ndarray], channels: int = 4) -> np.ndarray:
    """NCHW floats, with the last row and column repeated up to a multiple of the stride. A still has no change."""
    height, width = pictures[0].shape[:2]
    shape = len(pictures), channels, height + -height % STRIDE_PX, width + -width % STRIDE_PX
    batch = np.empty(shape, np.float32)
    for planes, picture in zip(batch, pictures, strict=True):
        for plane, values in zip(planes, (*cv2.split(picture), NO_CHANGE), strict=False):
            plane[:height, :width] = values
    if height % STRIDE_PX or width % STRIDE_PX:
        batch[:, :, :height, width:] = batch[:, :, :height, width - 1 : width]
        batch[:, :, height:] = batch[:, :, height - 1 : height]
    return batch


def view_of(picture: np.ndarray, box: Box) -> np.ndarray:
    """The judge's view: the object fills the middle half, and its surroundings are squeezed into the rim.

    So one small picture shows both its build, and whether it hangs from a wing or lies on a road.
    """
    (x, y), length = box.centre, box.length
    if length > 1.3 * VIEWED_LENGTH_PX:
        left, top = (
            max(0, min(int(at - length * VIEW_LENGTHS / 2), side - 1))
            for at, side in zip((x, y), picture.shape[1::-1], strict=True)
        )
        part = picture[top : top + int(length * VIEW_LENGTHS), left : left + int(length * VIEW_LENGTHS)]
        scale = VIEWED_LENGTH_PX / length
        size = max(1, round(part.shape[1] * scale)), max(1, round(part.shape[0] * scale))
        picture = cv2.resize(part, size, interpolation=cv2.INTER_AREA)
        x, y, length = (x - left) * scale, (y - top) * scale, VIEWED_LENGTH_PX
    across, down = (np.array([at - 0.5 + offset * length for offset in _OFFSETS], np.float32) for at in (x, y))
    columns, rows = np.meshgrid(across, down)
    return cv2.remap(picture, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def view_in(frame: Frame, box: Box) -> np.ndarray:
    """As `view_of`, converting no more of the frame than it needs."""
    region = frame.aligned(Box.around(box.centre, *[VIEW_LENGTHS * box.length + 4] * 2))
    scale = min(1.0, VIEWED_LENGTH_PX / box.length)
    width, height = (max(2, 2 * round(side * scale / 2)) for side in (region.w, region.h))
    across, down = width / region.w, height / region.h
    within = Box((box.x - region.x) * across, (box.y - region.y) * down, box.w * across, box.h * down)
    return view_of(frame.bgr(region, (width, height)), within)
