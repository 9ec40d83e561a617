"""What control says."""

import math
from bisect import bisect
from enum import StrEnum, auto
from typing import NamedTuple

from workers.model.camera import CameraCalibration
from workers.model.driver import Drive
from workers.model.geometry import Bearing, Pose, clamp, wrap_deg
from workers.model.stage import STATUS_READERS, Message, Role


class Mode(StrEnum):
    """Who is steering."""

    WATCHING = auto()
    CUED = auto()  # turning to where another camera or a broadcast says that something is
    LOOKING = auto()  # inspecting: zooming on a candidate to judge it
    FOLLOWING = auto()
    COASTING = auto()
    SEARCHING = auto()
    MANUAL = auto()
    CALIBRATING = auto()


class ControlStatus(Message, frozen=True):
    """Sent in the step that acts on a tracking report, and at least ten times a second without one."""

    TO = (Role.TARGETING, Role.RECORDING, Role.MOUNT, *STATUS_READERS)
    RETAINED = True

    time_s: float
    mode: Mode
    frame: int | None = None  # the frame acted on in this step, if any
    frame_time_s: float | None = None
    pose: Pose | None = None  # when the newest frame was exposed; None while that is unknown
    zoom: float | None = None  # times the widest view
    target: Bearing | None = None  # of the followed object in the newest frame, or where it was last seen
    target_seen_s: float | None = None
    error_deg: tuple[float, float] | None = None  # the target's offset from the centre: right, up
    drive: Drive | None = None  # the command in force
    link_up: bool | None = None  # None with no camera to steer
    limited: str = ""  # what holds the camera back, such as "pan at its speed limit"
    manual_zoom: bool = False
    sun_protection: bool = False
    link_confirmed: bool = True  # False while the camera has never answered: it may be mute, or switched off
    followed: int | None = None  # the track that `target` belongs to
    watch: Pose | None = None  # where the camera returns to
    delay_s: float | None = None  # of the video, as now estimated
    may_inspect: bool = False  # the camera is free to zoom on a candidate, if targeting names one


class PoseForecast(Message, frozen=True):
    """The pose that frames arriving at these times will show. Video is late, so control knows before they come.

    Each forecast revises the last: take a difference of poses from one forecast, never from two.
    """

    TO = (Role.TRACKING, Role.TARGETING)

    times_s: tuple[float, ...]  # rising, from before the newest frame to some way past it
    poses: tuple[Pose, ...]
    looks_closer: bool = False  # control will zoom in on a candidate that is too small to judge

    @property
    def usable(self) -> bool:
        return bool(self.poses) and all(
            math.isfinite(pose.pan_deg + pose.tilt_deg + pose.roll_deg) and 0 < pose.fov_deg < 180
            for pose in self.poses
        )

    def at(self, time_s: float) -> Pose:
        if len(self.poses) == 1:
            return self.poses[0]
        index = min(max(bisect(self.times_s, time_s), 1), len(self.poses) - 1)
        start_s, end_s = self.times_s[index - 1 : index + 1]
        a, b = self.poses[index - 1 : index + 1]
        share = clamp((time_s - start_s) / (end_s - start_s), 0.0, 1.0)
        return Pose(
            wrap_deg(a.pan_deg + share * wrap_deg(b.pan_deg - a.pan_deg)),
            a.tilt_deg + share * (b.tilt_deg - a.tilt_deg),
            a.fov_deg * (b.fov_deg / a.fov_deg) ** share,
            a.roll_deg + share * (b.roll_deg - a.roll_deg),
        )


class SearchEnded(Message, frozen=True):
    """The camera has searched for this track in vain."""

    TO = (Role.TARGETING, Role.RECORDING)

    track: int


class ReadingMark(NamedTuple):
    """What one reading of an uncalibrated camera was found to mean."""

    axis: int
    reading: float
    angle_deg: float
    gain: float  # reported degrees for each true one


class ReadingsLearned(Message, frozen=True):
    """Control's note to itself, for after a restart."""

    RETAINED = True

    overruled: tuple[int, ...] = ()  # the axes that moved while their readings never did
    marks: tuple[ReadingMark, ...] = ()


class CalibrationStatus(Message, frozen=True):
    TO = (Role.RECORDING, Role.WINDOW)

    time_s: float
    progress: float  # 0 to 1
    text: str
    finished: bool = False
    calibration: CameraCalibration | None = None  # given on success


class ControlAlive(Message, frozen=True):
    """Tells the guard, at least ten times a second, that control runs and how to reach the camera without it."""

    TO = (Role.GUARD,)

    time_s: float
    moving: bool
    handover: str = ""  # from Driver.handover
