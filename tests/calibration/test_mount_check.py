import cv2
import numpy as np
import pytest

from workers.calibration.mount_check import UNRECOGNISED, MountCheckStage
from workers.model.frame import Frame, RecentFrames
from workers.model.geometry import Pose
from workers.model.messages.control import ControlStatus, Mode
from workers.model.messages.health import MountStatus
from workers.model.messages.operator import TrustMount, UseSite
from workers.model.site import Site
from workers.simulation.camera import SimulatedCamera
from workers.simulation.scenarios import backdrop
from workers.simulation.scene import Scene

WATCH = Pose(0.0, 8.0, 60.0)
SITE = Site(north_deg=40.0, watch=WATCH)
DAY_S = 86_400


def view(pan_deg=0.0, tilt_deg=0.0, seed=1, light=1.0):
    """What the camera sees when its mount has been turned by these angles."""
    scene = Scene((), Pose(pan_deg, WATCH.tilt_deg + tilt_deg), backdrop(seed))
    return (SimulatedCamera(scene, size=(640, 360), seed=seed).frame(0, 1.0).bgr() * light).astype(np.uint8)


class Watch:
    """One start of the station. The camera believes that it is at the watch position."""

    def __init__(self, path, utc_s=0.0):
        self.frames, self.now_s, self.fault = RecentFrames(), 0.0, ""
        self.stage = MountCheckStage(SITE, self.frames, path, lambda: utc_s)

    def send(self, message):
        for said in self.stage.step(self.now_s, [message]):
            self.fault = said.fault if isinstance(said, MountStatus) else self.fault

    def see(self, picture, seconds=60, mode=Mode.WATCHING):
        for _ in range(seconds // 10):
            self.now_s += 10
            self.frames.put(Frame.from_bgr(0, self.now_s, picture(self.now_s) if callable(picture) else picture))
            self.send(ControlStatus(self.now_s, mode, 0, pose=WATCH))
        return self.fault


@pytest.fixture
def next_day(tmp_path):
    Watch(tmp_path / "views").see(view(), 400)
    return Watch(tmp_path / "views", DAY_S)


@pytest.mark.parametrize(
    ("pan_deg", "tilt_deg", "words"), [(3, 0, "about 3°"), (0, -2, "about 2°"), (-15, 0, "about 15°")]
)
def test_a_mount_that_was_turned_during_a_power_cut_is_noticed(next_day, pan_deg, tilt_deg, words):
    assert words in next_day.see(view(pan_deg, tilt_deg, light=0.7))
    assert next_day.see(view(), 320) == ""


def test_a_view_that_has_nothing_of_the_old_one_is_noticed(next_day):
    assert next_day.see(view(seed=0), 200) == UNRECOGNISED


def test_dimmer_light_a_little_play_fog_darkness_and_the_operators_steering_are_no_movement(next_day):
    for picture in view(0.5, light=0.6), np.full((360, 640, 3), 200, np.uint8), view(light=0.03):
        assert next_day.see(picture, 450) == ""
    assert next_day.see(view(10), 450, Mode.MANUAL) == ""


def test_clouds_that_fill_the_view_and_drift_are_no_movement(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (45, 500, 3), np.uint8)
    sky = cv2.resize(noise, None, fx=8, fy=8, interpolation=cv2.INTER_CUBIC)

    assert Watch(tmp_path / "views").see(lambda now_s: sky[:, int(2 * now_s) :][:, :640], 600) == ""


@pytest.mark.parametrize("answer", [TrustMount(), UseSite(Site(north_deg=45.0, watch=WATCH))])
def test_the_new_view_is_accepted_on_the_operators_word_or_when_north_is_set_again(next_day, answer):
    assert next_day.see(view(5))

    next_day.send(answer)

    assert next_day.see(view(5), 400) == ""
    assert next_day.see(view(), 400)
