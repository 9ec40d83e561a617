"""One camera's tracks as directions in the site's frame, which can be asked for at any recent moment."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from workers.model.geodesy import Stand
from workers.model.geometry import Pose
from workers.model.messages.tracking import Track, TrackStatus, TrackUpdate
from workers.targeting.site.rays import Ray

KEPT_S, FITTED_S = 3.0, 0.5
IN_SIGHT_S, SILENT_S = 0.5, 1.0
CENTRE_PX, CENTRE_SHARE, BLUR_PX = 0.7, 0.08, 4.0  # a box's centre is this unsure, and a dot's box this much too large
TIMING_S, UNKNOWN_TIMING_S = 0.025, 0.15
HEAD_RAD = math.radians(0.03)  # a PTZ's pose at rest
SWERVE_RAD_S2 = 0.05
MOST_RAYS = 8


class TrackId(NamedTuple):
    camera: str
    local: int  # the number that its camera's tracker gave it


class BearingTrack:
    def __init__(self, track: Track) -> None:
        self.track = track
        self._samples: deque[tuple[float, ...]] = deque()  # exposure, direction and its error
        self._size_rad = 0.0, 0.0

    @property
    def last_s(self) -> float:
        return self._samples[-1][0] if self._samples else -math.inf

    def update(self, track: Track) -> None:
        self.track = track

    def add(self, exposed_s: float, direction: np.ndarray, focal_px: float, pose_error_rad: float) -> None:
        length_px = self.track.box.length
        error_rad = math.hypot((CENTRE_PX + CENTRE_SHARE * length_px) / focal_px, pose_error_rad)
        self._samples.append((exposed_s, *direction.tolist(), error_rad))
        self._size_rad = max(0.0, length_px - BLUR_PX) / focal_px, length_px / focal_px
        while self._samples[0][0] < exposed_s - KEPT_S:
            self._samples.popleft()

    def ray(self, time_s: float, stand: Stand, timing_s: float) -> Ray:
        """A straight line through the samples round that moment."""
        nearest_s = min((sample[0] for sample in self._samples), key=lambda each: abs(each - time_s))
        rows = np.array([sample for sample in self._samples if abs(sample[0] - nearest_s) <= FITTED_S])
        weights = rows[:, 4] ** -2 / (rows[:, 4] ** -2).sum()
        mean = weights @ rows
        ages_s = rows[:, 0] - mean[0]
        rate = (weights * ages_s) @ (rows[:, 1:4] - mean[1:4]) / (weights @ ages_s**2 + 1e-4)
        direction = mean[1:4] + rate * (time_s - mean[0])
        swerve_rad = SWERVE_RAD_S2 * (time_s - nearest_s) ** 2
        error_rad = math.hypot(stand.aim_error_rad, mean[4], timing_s * math.hypot(*rate), swerve_rad)
        return Ray(stand.at_m, direction / math.hypot(*direction), rate, error_rad, stand.place_error_m, self._size_rad)


class CameraBearings:
    def __init__(self, name: str, stand: Stand, steered: bool) -> None:
        self.stand = stand
        self.tracks: dict[TrackId, BearingTrack] = {}
        self.exposed_s = self._arrived_s = -math.inf
        self.pose: Pose | None = None
        self.aspect = 9 / 16  # the picture's height over its width
        self._name, self._steered, self._timing_s = name, steered, UNKNOWN_TIMING_S

    def live(self, now_s: float) -> bool:
        return now_s - self._arrived_s < SILENT_S

    def see(self, update: TrackUpdate, pose: Pose, delay_s: float | None) -> None:
        exposed_s, focal_px = update.time_s - (delay_s or 0.0), pose.focal_px(update.size[0])
        since_s = max(update.time_s - self._arrived_s, 0.01)
        turning_rad_s = math.radians(pose.bearing.apart_deg(self.pose.bearing)) / since_s if self.pose else 0.0
        pose_error_rad = math.hypot(HEAD_RAD, turning_rad_s * TIMING_S) if self._steered else 0.0
        self.pose, self.exposed_s, self._arrived_s = pose, exposed_s, update.time_s
        self._timing_s = UNKNOWN_TIMING_S if delay_s is None else TIMING_S
        self.aspect = update.size[1] / update.size[0]
        known, self.tracks = self.tracks, {}
        for track in update.tracks:
            key = TrackId(self._name, track.number)
            bearings = self.tracks[key] = known.get(key) or BearingTrack(track)
            bearings.update(track)
            if track.observed and track.box.usable:
                direction = self.stand.to_world(pose.bearing_of(track.box.centre, update.size))
                bearings.add(exposed_s, direction, focal_px, pose_error_rad)

    def rays(self, time_s: float) -> dict[TrackId, Ray]:
        """Of the likeliest few tracks that are in sight."""
        in_sight = [
            (key, each)
            for key, each in self.tracks.items()
            if self.exposed_s - each.last_s < IN_SIGHT_S and each.track.status is not TrackStatus.IGNORED
        ]
        in_sight.sort(key=lambda entry: _interest(entry[1].track), reverse=True)
        return {key: each.ray(time_s, self.stand, self._timing_s) for key, each in in_sight[:MOST_RAYS]}


def _interest(track: Track) -> tuple[bool, bool, float]:
    return track.status is TrackStatus.CONFIRMED, track.worth_a_look, track.confidence
