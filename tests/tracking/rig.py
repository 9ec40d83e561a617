"""Small drawn scenes, and the real tracker and detector in front of them on a virtual clock."""

from functools import cache

import cv2
import numpy as np

from workers.detection.network import load_networks
from workers.detection.stage import DetectionStage
from workers.model.frame import Frame, RecentFrames
from workers.model.geometry import Box
from workers.model.messages.health import Notice
from workers.model.messages.tracking import TrackingReport
from workers.model.messages.video import FrameReady
from workers.model.site import Site
from workers.model.stage import Role
from workers.runtime.lockstep import Lockstep
from workers.simulation import shapes
from workers.targeting.stage import TargetingStage
from workers.tracking.profiles import make_tracker

SIZE = (320, 240)
FPS = 30
MARGIN = 200
networks = cache(load_networks)


@cache
def scenery(horizon):
    """Blue sky over rough ground from `horizon` down, with a margin all round for the camera to turn into."""
    width, height = SIZE[0] + 2 * MARGIN, SIZE[1] + 2 * MARGIN
    rng = np.random.default_rng(3)
    rough = sum(cv2.resize(rng.normal(0, 16, (height // side, width // side)), (width, height)) for side in (3, 7, 20))
    world = np.empty((height, width, 3))
    world[:] = (225, 180, 140)
    world[MARGIN + horizon :] = (rough[..., None] + (70, 105, 90))[MARGIN + horizon :]
    return world.clip(0, 255).astype(np.uint8)


def view(pan_px=0.0, horizon=190):
    centre = MARGIN + pan_px + (SIZE[0] - 1) / 2, MARGIN + (SIZE[1] - 1) / 2
    return cv2.getRectSubPix(scenery(horizon), SIZE, centre)


def with_drone(picture, centre, width=28, grey=40):
    model = shapes.drone(np.random.default_rng(1), grey)
    return with_sprite(picture, shapes.draw(model, shapes.attitude(0, -20) @ shapes.attitude(30), width, centre=centre))


def with_sprite(picture, sprite):
    layer = cv2.warpAffine(sprite.pixels, np.array([[1.0, 0, sprite.x], [0, 1, sprite.y]]), picture.shape[1::-1])
    return (picture * (1 - layer[..., 3:] / 255) + layer[..., :3]).clip(0, 255).astype(np.uint8)


def with_dot(picture, centre, width=3.0):
    x, y = np.meshgrid(np.arange(picture.shape[1]) + 0.5, np.arange(picture.shape[0]) + 0.5)
    shade = 0.6 * np.exp(-((x - centre[0]) ** 2 + (y - centre[1]) ** 2) / (2 * (width / 3.5) ** 2))
    return (picture * (1 - shade[..., None])).astype(np.uint8)


def with_text(picture):
    for row, line in (
        (16, "CAM 1  2027-01-15  08:00:00  PAN 172.4"),
        (232, "ZOOM 12.0X  TILT 8.1  REC  AUTO  IRIS F2"),
    ):
        cv2.putText(picture, line, (4, row), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255, 255, 255))
    return picture


def frame_of(number, picture):
    frame = Frame.from_bgr(number, number / FPS, picture)
    noise = np.random.default_rng(number).integers(-2, 3, frame.y.shape)
    return Frame(number, frame.time_s, (frame.y + noise).clip(0, 255).astype(np.uint8), frame.u, frame.v)


def is_on(track, centre, within=3):
    return bool(track and track.observed and Box.around(centre, 2 * within, 2 * within).contains(track.box.centre))


class Watch:
    def __init__(self, **site):
        self.site, self.frames, self.number, self.said = Site(**site), RecentFrames(), 0, []
        detection, tracking = DetectionStage(self.frames, networks()), make_tracker(self.site, self.frames)
        self.lockstep = Lockstep(
            {Role.DETECTION: detection, Role.TRACKING: tracking, Role.TARGETING: TargetingStage(self.site)}
        )

    def show(self, picture, *commands):
        """The report on one more frame."""
        frame = frame_of(self.number, picture)
        self.frames.put(frame)
        self.number += 1
        said = self.lockstep.advance(frame.time_s, [*commands, FrameReady(frame.number, frame.time_s, *frame.size)])
        self.said += said
        return next((message for message in reversed(said) if isinstance(message, TrackingReport)), None)

    def play(self, seconds, picture_at):
        return [self.show(picture_at(self.number / FPS)) for _ in range(round(seconds * FPS))]

    def notices(self, tone):
        return [message for message in self.said if isinstance(message, Notice) and message.tone is tone]
