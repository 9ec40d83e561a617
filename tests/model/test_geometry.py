import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workers.model.frame import Frame
from workers.model.geometry import Bearing, Box, Pose, Sector

SIZE = (1920, 1080)


@settings(derandomize=True, deadline=None)
@given(
    st.builds(Pose, st.floats(-360, 360), st.floats(-89, 89), st.floats(1, 90), st.floats(-180, 180)),
    st.tuples(st.floats(0, 1920), st.floats(0, 1080)),
)
def test_a_pixel_s_bearing_leads_back_to_that_pixel(pose, point):
    assert pose.pixel_of(pose.bearing_of(point, SIZE), SIZE) == pytest.approx(point, abs=1e-3)


def test_right_and_up_in_the_picture_are_right_and_up_in_the_world():
    pose = Pose(pan_deg=170, fov_deg=60)

    assert pose.bearing_of((1920, 540), SIZE).pan_deg == pytest.approx(-160)
    assert pose.bearing_of((960, 0), SIZE).tilt_deg == pytest.approx(18, abs=0.1)
    assert pose.pixel_of(Bearing(-10, 0), SIZE) is None


def test_a_sector_may_span_the_seam():
    sector = Sector(170, -170, 0, 30)

    assert [sector.contains(Bearing(pan, 10)) for pan in (175, -175, 0)] == [True, True, False]


def test_a_crop_has_the_pixels_of_the_whole_picture_and_stays_inside_it():
    frame = Frame.from_bgr(0, 0.0, np.random.default_rng(0).integers(0, 255, (120, 160, 3), np.uint8))

    assert frame.aligned(Box(141, -9, 40, 30)) == Box(120, 0, 40, 30)
    assert np.array_equal(frame.bgr(Box(141, -9, 40, 30)), frame.bgr()[:30, 120:])
    assert frame.bgr(Box(-50, -50, 900, 900), (32, 24)).shape == (24, 32, 3)
