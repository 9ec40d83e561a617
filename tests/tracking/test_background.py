import cv2
import numpy as np
import pytest

from tests.tracking.rig import SIZE, frame_of, view, with_drone, with_text
from workers.model.geometry import Box
from workers.tracking.background import Background
from workers.tracking.picture import STILL, GreyPyramid


def motions(pictures, rests=False):
    background = Background(rests)
    return [background.step(frame_of(number, picture).y) for number, picture in enumerate(pictures)][1:]


@pytest.mark.parametrize("pan_px", [0.0, 0.3, 4.5, 17.0])
def test_a_pan_is_measured_to_a_fraction_of_a_pixel(pan_px):
    for motion in motions(view(pan_px * number, horizon=120) for number in range(8)):
        assert (motion.dx, motion.dy) == pytest.approx((-pan_px, 0), abs=0.2)


def test_a_view_at_rest_shows_a_jolt_at_once_and_loses_nothing_of_a_creep():
    pans_px = [0.0] * 7 + [3.0 + 0.04 * number for number in range(41)]

    shifts_px = [-motion.dx for motion in motions((view(pan_px, horizon=120) for pan_px in pans_px), rests=True)]

    assert shifts_px[2:5] == [0, 0, 0]
    assert shifts_px[6] == pytest.approx(3, abs=0.2)
    assert sum(shifts_px) == pytest.approx(pans_px[-1], abs=0.4)


def test_zoom_and_roll_are_measured():
    turned = cv2.warpAffine(view(horizon=0), cv2.getRotationMatrix2D((159.5, 119.5), -1.0, 1.03), SIZE)

    (motion,) = motions([view(horizon=0), turned])

    assert (motion.scale, motion.turn_deg, motion.dx) == pytest.approx((1.03, 1.0, 0.0), abs=0.1, rel=0)
    assert motion.scale == pytest.approx(1.03, abs=0.003)


def test_burned_in_text_does_not_hide_a_pan():
    for motion in motions(with_text(view(5 * number)) for number in range(8)):
        assert motion.dx == pytest.approx(-5, abs=0.3)


@pytest.mark.parametrize("decorate", [np.asarray, with_text])
def test_blank_sky_gives_no_motion_even_with_text_on_it(decorate):
    assert motions(decorate(view(horizon=400)) for _ in range(5)) == [None] * 4


def test_a_drone_that_fills_the_sky_is_not_taken_for_scenery():
    background = Background()
    for number in range(5):
        picture = with_drone(view(horizon=400), (150 + 3 * number, 120), width=200)
        avoid = [Box.around((147 + 3 * number, 120), 200, 120)]
        assert background.measure(GreyPyramid(frame_of(number, picture).y), avoid=avoid) is None


def test_an_untracked_drone_in_blank_sky_cannot_gainsay_the_forecast():
    greys = [GreyPyramid(frame_of(n, with_drone(view(horizon=400), (130 + 8 * n, 120), width=150)).y) for n in range(4)]

    def warps(foreseen):
        background = Background()
        return [background.measure(grey, foreseen) for grey in greys]

    assert warps(None)[1][0, 2] == pytest.approx(8, abs=1)
    assert warps(STILL) == [None] * 4
