"""The world behind the fliers: a photograph of everything round the camera, with thin cloud and fine detail added."""

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

import resources
from workers.model.geometry import Bearing, Pose, Size, clamp
from workers.simulation.texture import Texture, fractal, look_up, mesh_nodes, spread

Planes = tuple[np.ndarray, np.ndarray, np.ndarray]

_PHOTO_PX_PER_RAD = 6144 / math.tau
_GRAIN_REPEATS = (90, 45)  # in a turn of pan and a half turn of tilt
_DETAIL_FROM, _DETAIL_FULL = 3.0, 6.0  # picture pixels to one of the photograph's
_ROUGHNESS = np.interp(range(256), (16, 40, 100, 150), (2, 11, 20, 0)).astype(
    np.uint8
)  # by luma: land is the dark part
_LUMA_RANGE = 204  # of the 219 that video allows: a camera exposes for the sky
# By the sky's blue chroma, about 128: thin cloud is pale against blue, and grey against white.
_CLOUD_LIFT = np.interp(range(256), (129, 137), (128 - 40, 128 + 55)).astype(np.uint8)
# For a camera that moves, the photograph is laid on a floor under a dome.
_FLOOR_M, _DOME_M = 25.0, 1500.0


@dataclass(frozen=True, slots=True)
class Backdrop:
    panorama: str = "lake"
    heading_deg: float = 0.0  # the direction in the photograph of pan zero
    wisps: bool = True  # without them, blue sky is blank
    sun: Bearing | None = None


@lru_cache(maxsize=2)
def _photograph(name: str) -> tuple[Texture, Texture]:
    """Luma; and at half the size both chromas and how surely each place is sky."""
    path = resources.path(f"panoramas/{name}.jpg")
    encoded = np.fromfile(path, np.uint8)
    grey, colour = (
        np.asarray(cv2.imdecode(encoded, how)) for how in (cv2.IMREAD_GRAYSCALE, cv2.IMREAD_REDUCED_COLOR_2)
    )
    cv2.convertScaleAbs(grey, grey, _LUMA_RANGE / 255, 16)
    _, v, u = cv2.split(cv2.cvtColor(colour, cv2.COLOR_BGR2YCrCb))
    sky = cv2.threshold(cv2.extractChannel(colour, 0), 140, 255, cv2.THRESH_BINARY)[1]
    sky[len(sky) // 2 :] = 0
    sky = cv2.blur(cv2.erode(sky, np.ones((7, 7), np.uint8)), (7, 7))
    return Texture(grey), Texture(cv2.merge([u, v, sky]))


@lru_cache(maxsize=1)
def _added_detail() -> tuple[Texture, Texture]:
    """Grain about 128 for land, and the opacity of thin cloud."""
    grain = 128 + 42 * fractal(1024, (0.8, 1.1, 1.1, 0.7, 0.3), seed=1)
    cloud = fractal(2048, (1, 0.85, 0.7, 0.58, 0.48, 0.38, 0.28, 0.18, 0.08), seed=2)
    return Texture(grain.clip(0, 255).astype(np.uint8)), Texture((cloud * 50 + 30).clip(0, 255).astype(np.uint8))


class Scenery:
    def __init__(self, backdrop: Backdrop, size: Size) -> None:
        self._backdrop, self._size = backdrop, size
        self._luma, self._colour = _photograph(backdrop.panorama)
        self._grain, self._cloud = _added_detail()
        x, y = mesh_nodes(size)
        self._nodes = np.stack(np.broadcast_arrays(x - size[0] / 2, size[1] / 2 - y[:, None], 1.0), axis=-1)
        self._last: tuple[object, Planes] | None = None  # a camera on watch stands still for hours

    def render(self, pose: Pose, position_m: np.ndarray, smear_px: tuple[float, float]) -> Planes:
        """Y, U and V as seen from `position_m`, smeared by the camera's movement during the exposure."""
        view = pose, position_m.tolist(), smear_box(*smear_px)
        if self._last is None or self._last[0] != view:
            self._last = view, self._render(pose, position_m, smear_px)
        y, u, v = self._last[1]
        return y.copy(), u.copy(), v.copy()

    def _render(self, pose: Pose, position_m: np.ndarray, smear_px: tuple[float, float]) -> Planes:
        width, height = self._size
        focal_px = pose.focal_px(width)
        rays = self._nodes * (1, 1, focal_px) @ pose.axes()
        rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
        x, y = self._in_photograph(_from_origin(rays, position_m) if position_m.any() else rays, pose.pan_deg)
        lift, u, v = self._sky_and_colour(x, y, rays)
        if (magnified := focal_px / _PHOTO_PX_PER_RAD) < _DETAIL_FROM:
            luma = smeared(self._luma.sample(x, y, 1), *smear_px)
        else:
            detail = clamp((magnified - _DETAIL_FROM) / (_DETAIL_FULL - _DETAIL_FROM), 0, 1)
            half = smeared(self._detailed(x, y, detail), smear_px[0] / 2, smear_px[1] / 2)
            luma = cv2.pyrUp(half)
        luma = cv2.addWeighted(luma[:height, :width], 1, cv2.pyrUp(cv2.pyrUp(lift))[:height, :width], 1, -128)
        u, v = (cv2.pyrUp(plane)[: height // 2, : width // 2] for plane in (u, v))
        return luma, u, v

    def _in_photograph(self, rays: np.ndarray, pan_deg: float) -> tuple[np.ndarray, np.ndarray]:
        right, up, ahead = np.moveaxis(rays, -1, 0)
        # Counted from the camera's own pan, so that the seam is always behind it.
        aside = (np.arctan2(right, ahead) / math.tau - pan_deg / 360 + 0.5) % 1 - 0.5
        down = 0.5 - np.arctan2(up, np.hypot(right, ahead)) / math.pi
        return aside + 0.5 + (pan_deg + self._backdrop.heading_deg) / 360, down.clip(0.003, 0.997)

    def _sky_and_colour(self, x: np.ndarray, y: np.ndarray, rays: np.ndarray) -> Planes:
        """At a quarter of the size: what cloud and sun add to the luma (about 128), and the chromas."""
        u, v, sky = cv2.split(self._colour.sample(x, y, 4))
        right, up, ahead = np.moveaxis(rays, -1, 0)
        reach = 1.5 / (np.abs(up) + 0.25)  # a layer overhead, foreshortened towards the horizon
        cover = cv2.multiply(self._cloud.sample(right * reach, ahead * reach, 4), sky, scale=self._backdrop.wisps / 255)
        lift = _towards_grey(cv2.LUT(u, _CLOUD_LIFT), 255 - cover)
        if self._backdrop.sun is not None:
            apart_deg = np.degrees(np.arccos((rays @ self._backdrop.sun.vector).clip(-1, 1)))
            glare = cv2.convertScaleAbs(spread(255 / (1 + (apart_deg / 4) ** 2), 4))
            lift, cover = cv2.addWeighted(lift, 1, glare, 0.5, 0), cv2.max(cover, glare)
        return lift, _towards_grey(u, cover), _towards_grey(v, cover)

    def _detailed(self, x: np.ndarray, y: np.ndarray, strength: float) -> np.ndarray:
        """Half-size luma. Grain is as strong as the photograph's local contrast, and stays near its local range.

        That breaks a soft edge into a sharp, ragged one like foliage, and leaves smooth sky and water smooth.
        """
        photo, photo_x, photo_y = self._luma.window(x, y, 2)
        near, mean = np.ones((3, 3), np.uint8), cv2.blur(photo, (3, 3))
        darkest, lightest = (cv2.blur(extreme(photo, near), (3, 3)) for extreme in (cv2.erode, cv2.dilate))
        roughness = cv2.convertScaleAbs(cv2.LUT(mean, _ROUGHNESS), alpha=strength)
        darkest, lightest = cv2.subtract(darkest, roughness), cv2.add(lightest, roughness)
        crisp = cv2.addWeighted(photo, 1 + 2 * strength, mean, -2 * strength, 0)
        layers = cv2.merge([crisp, cv2.subtract(lightest, darkest), darkest, lightest])
        if strength < 1:
            base, contrast, low, high = cv2.split(look_up(layers, photo_x, photo_y, 2))
        else:  # the photograph is so magnified that a smaller look-up loses nothing
            small = cv2.split(look_up(layers, photo_x, photo_y, 4))
            base, contrast, low, high = (cv2.resize(layer, None, fx=2, fy=2) for layer in small)
        grain = self._grain.sample(x * _GRAIN_REPEATS[0], y * _GRAIN_REPEATS[1], 2)
        lighter = cv2.multiply(grain, contrast, scale=strength / 160, dtype=cv2.CV_16S)
        offset = cv2.addWeighted(base, 1, contrast, -strength * 128 / 160, 0, dtype=cv2.CV_16S)
        return cv2.min(cv2.max(cv2.add(offset, lighter, dtype=cv2.CV_8U), low), high)


def _towards_grey(plane: np.ndarray, share: np.ndarray) -> np.ndarray:
    return cv2.addWeighted(cv2.multiply(plane, 255 - share, scale=1 / 255), 1, share, 128 / 255, 0)


def _from_origin(rays: np.ndarray, position_m: np.ndarray) -> np.ndarray:
    """Where rays from `position_m` meet the floor or the dome. Near ground then slides past the far shore."""
    to_floor_m = (_FLOOR_M + position_m[1]) / np.maximum(-rays[..., 1:2], 1e-6)
    return position_m + rays * np.minimum(to_floor_m, _DOME_M)


def smeared(picture: np.ndarray, dx_px: float, dy_px: float) -> np.ndarray:
    box = smear_box(dx_px, dy_px)
    return picture if box == (1, 1) else cv2.blur(picture, box)


def smear_box(dx_px: float, dy_px: float) -> Size:
    """Odd, so that smearing moves nothing."""
    return 2 * int(min(abs(dx_px), 98) / 2) + 1, 2 * int(min(abs(dy_px), 98) / 2) + 1
