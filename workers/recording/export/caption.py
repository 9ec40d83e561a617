"""Draws an overlay on a BGR picture."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import pairwise

import cv2
import numpy as np

from workers.model.geometry import Box
from workers.model.messages.tracking import TrackStatus
from workers.model.overlay import UNKNOWN, Overlay, OverlayBox

Colour = tuple[int, int, int]
BLACK, WHITE, YELLOW, GREY = (0, 0, 0), (255, 255, 255), (0, 230, 255), (170, 170, 170)
WEIGHT = 450
BAND_ROWS = 3
BAND_COLUMNS = 52  # the width of the picture, in heights of the band's text


def draw(picture: np.ndarray, overlay: Overlay) -> np.ndarray:
    """The outlines and their labels, in place. The picture may be a scaled copy of the overlay's frame."""
    height, width = picture.shape[:2]
    scale = width / overlay.size[0] if overlay.size and overlay.size[0] else 1.0
    unit = max(1, round(width / 900))
    for outline in overlay.outlines:
        box = outline.frame_box(5 * unit / scale)
        box = Box(box.x * scale, box.y * scale, box.w * scale, box.h * scale)
        if box.overlap(Box(0, 0, width, height)) > 0:
            _draw_outline(picture, outline, box, unit, overlay.is_labelled(outline))
    return picture


def caption_lines(overlay: Overlay, *remarks: str) -> list[str]:
    followed = overlay.followed
    position = f"{followed.name} {'seen' if followed.seen else 'predicted'}" if followed else ""
    mode = overlay.mode_text if overlay.mode else f"mode {UNKNOWN}"
    utc = f"UTC {UNKNOWN}" if overlay.utc_s is None else overlay.utc_text
    rows = (
        (utc, *remarks, f"site {overlay.site or UNKNOWN}"),
        (
            f"{overlay.direction_of} bearing {overlay.bearing_text}",
            f"elevation {overlay.elevation_text}",
            f"zoom {overlay.zoom_text}",
            "rough: not calibrated" if overlay.rough and overlay.direction else "",
        ),
        (mode, overlay.control_text, position, overlay.detail_text),
    )
    return ["  |  ".join(" ".join(item.split()) for item in row if item) for row in rows]


def with_band(picture: np.ndarray, lines: Sequence[str]) -> np.ndarray:
    """The picture above a band of text, which so hides nothing."""
    width = picture.shape[1]
    text_px = max(8, width // BAND_COLUMNS)
    row_px = 2 * round(0.7 * text_px)
    band = np.zeros((BAND_ROWS * row_px + 2 * (text_px // 4), width, 3), np.uint8)
    for row, line in enumerate(lines, 1):
        _put(band, line, (text_px // 2, row * row_px - text_px // 6), text_px, WHITE)
    return np.vstack((picture, band))


def _draw_outline(picture: np.ndarray, outline: OverlayBox, box: Box, unit: int, labelled: bool) -> None:
    height, width = picture.shape[:2]
    left, right = (round(min(max(x, -9 * unit), width + 9 * unit)) for x in (box.x, box.x + box.w))
    top, bottom = (round(min(max(y, -9 * unit), height + 9 * unit)) for y in (box.y, box.y + box.h))
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)], np.int32)
    strokes = [corners] if outline.seen else _dashes(corners, 5 * unit)
    colour = YELLOW if outline.followed else GREY if outline.status is TrackStatus.IGNORED else WHITE
    weight = unit * (2 if outline.followed else 1)
    cv2.polylines(picture, strokes, False, BLACK, weight + 2 * unit)
    cv2.polylines(picture, strokes, False, colour, weight)
    if not labelled:
        return
    text_px = 11 + 4 * unit
    text_width = cv2.getTextSize((0, 0), outline.label, (0, 0), _font(), text_px, WEIGHT)[2]
    x = max(0, min(left, width - text_width - 4))
    y = top - text_px - 4 - 3 * unit if top > text_px + 4 + 3 * unit else bottom + 3 * unit
    cv2.rectangle(picture, (x, y), (x + text_width + 4, y + text_px + 3), BLACK, cv2.FILLED)
    _put(picture, outline.label, (x + 2, y + text_px - 1), text_px, colour)


def _dashes(corners: np.ndarray, dash_px: int) -> list[np.ndarray]:
    dashes = []
    for start, end in pairwise(corners):
        count = max(2, round(float(np.abs(end - start).max()) / dash_px / 3))
        points = np.linspace(start, end, 2 * count).round().astype(np.int32)
        dashes += list(points.reshape(count, 2, 2))
    return dashes


def _put(picture: np.ndarray, text: str, origin: tuple[int, int], text_px: int, colour: Colour) -> None:
    cv2.putText(
        picture, text, origin, colour, _font(frozenset(sign for sign in text if sign > "\xff")), text_px, WEIGHT
    )


@cache
def _font(signs: frozenset[str] = frozenset()) -> cv2.FontFace:
    """OpenCV's own, unless `signs` go beyond Latin-1: then whichever of the system's has the most of them."""
    if not signs:
        return cv2.FontFace("sans")
    from matplotlib import font_manager, ft2font

    def merit(font: font_manager.FontEntry) -> tuple[int, bool, bool]:
        known = set()
        with suppress(OSError, RuntimeError):
            known = set(map(chr, ft2font.FT2Font(font.fname).get_charmap()))
        plain = font.style == "normal" and font.weight in (400, "normal") and "Mono" not in font.name
        return len(known & (signs | {"0", "a"})) * ("Last Resort" not in font.name), plain, "Sans" in font.name

    return cv2.FontFace(max(sorted(font_manager.fontManager.ttflist, key=lambda font: font.fname), key=merit).fname)
