import numpy as np
import pytest

from tests.tracking.rig import view, with_drone
from workers.detection.inputs import NO_CHANGE, FramePair, view_in, view_of
from workers.model.frame import Frame, RecentFrames
from workers.model.geometry import Box
from workers.model.messages.detection import EarlierFrame

PAN_PX = 12
PANNED = EarlierFrame(0, (1, 0, -PAN_PX, 0, 1, 0, 0, 0, 1))


def change(earlier, region, size):
    frames = RecentFrames()
    frames.put(Frame.from_bgr(0, 0.0, with_drone(view(0, horizon=0), (130, 100), grey=230)))
    later = Frame.from_bgr(3, 0.1, with_drone(view(PAN_PX, horizon=0), (160, 100), grey=230))
    return np.abs(FramePair.of(later, earlier, frames).with_change(region, size)[..., 3].astype(int) - NO_CHANGE)


@pytest.mark.parametrize("step", [1, 2])
def test_under_a_panning_camera_only_the_drone_has_changed(step):
    changed = change(PANNED, Box(0, 0, 320, 240), (320 // step, 240 // step))

    rows, columns = np.nonzero(changed > 6)
    assert changed.max() > 60
    assert 85 < step * rows.min() < step * rows.max() < 115
    assert 100 < step * columns.min() < step * columns.max() < 180


@pytest.mark.parametrize("earlier", [None, EarlierFrame(1, PANNED.warp)])
def test_with_no_earlier_frame_nothing_has_changed(earlier):
    assert not change(earlier, Box(100, 60, 96, 96), (96, 96)).any()


@pytest.mark.parametrize("box", [Box(140, 90, 40, 20), Box(-5, 2, 30, 14), Box(60, 40, 200, 120)])
def test_the_station_shows_the_judge_what_training_does(box):
    frame = Frame.from_bgr(0, 0.0, with_drone(view(), box.centre, box.w))

    assert np.abs(view_in(frame, box).astype(int) - view_of(frame.bgr(), box)).mean() < 2
