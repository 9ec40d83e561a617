"""How an object has moved against the scenery."""

from dataclasses import dataclass

LEAST_TRAVEL_PX = 3.0
DRIFT = 0.05  # of the camera's own travel: what errors in its measured motion may add up to


@dataclass(slots=True)
class Flight:
    moved: bool = False
    _in_world: complex = 0j  # pixels from where it was first seen
    _in_picture: complex = 0j
    _camera_px: float = 0.0

    def add(self, time_s: float, in_world: complex, in_picture: complex, length_px: float) -> None:
        """One step, measured both against the scenery and against the picture's edges."""
        self._in_world += in_world
        self._in_picture += in_picture
        self._camera_px += abs(in_picture - in_world)
        least_px = max(LEAST_TRAVEL_PX, 0.7 * length_px)
        # Scenery is fixed to the world and burned-in text to the picture. Only a flier leaves both.
        self.moved |= abs(self._in_world) > least_px + DRIFT * self._camera_px and abs(self._in_picture) > least_px
