import math

import numpy as np
import pytest
from msgspec.structs import replace

from workers.calibration.siting import Landmark, fit_site
from workers.evaluation.site.trials import positions
from workers.evaluation.stand_in import SensorFaults
from workers.model.errors import BadInput
from workers.model.geodesy import Place, Stand, place_of
from workers.model.geometry import Pose
from workers.model.site import Site
from workers.simulation.paths import place
from workers.targeting.site.rays import Ray, triangulate

TRUE = Site(latitude_deg=47.5, longitude_deg=8.5, height_m=452, north_deg=301, mount_pitch_deg=1.5, mount_roll_deg=-1)
HERE = Place(47.5, 8.5, 452)


def ray(origin_m, point_m):
    way = np.subtract(point_m, origin_m)
    return Ray(np.array(origin_m, float), way / math.hypot(*way), np.zeros(3), math.radians(0.1), 0.0, (0.0, 0.01))


def landmarks(*spots):
    return [Landmark(HERE.moved(place(*spot)), Stand.of(TRUE).towards(place(*spot))) for spot in spots]


def test_the_range_error_is_that_of_the_baseline():
    fix = triangulate([ray((-25, 0, 0), (0, 0, 300)), ray((25, 0, 0), (0, 0, 300))])

    assert fix.point_m == pytest.approx([0, 0, 300], abs=0.01)
    assert fix.error_m(np.array([0, 0, 1])) / 2 == pytest.approx(2**0.5 * 300**2 * math.radians(0.1) / 50, rel=0.03)


@pytest.mark.parametrize(
    ("other_m", "its_aim_m"),
    [((2, 0, 0), (0, 0, 300)), ((0, 0, -50), (0, 0, 300)), ((50, 0, 0), (100, 0, 300))],
    ids=["too close", "in line", "crossing behind"],
)
def test_poor_geometry_gives_no_position(other_m, its_aim_m):
    assert triangulate([ray((0, 0, 0), (0, 0, 300)), ray(other_m, its_aim_m)]) is None


def test_two_drones_at_300_m_are_paired_rightly_and_placed_within_their_errors():
    found = positions(seed=1, drones=2, sensor=SensorFaults())

    assert len(found) > 30
    assert not any(each.mispaired for each in found)
    assert np.mean([each.miss_m <= each.stated_m < 40 for each in found]) >= 0.9


def test_two_landmarks_give_north_and_the_lean():
    found = fit_site(
        Site(latitude_deg=47.5, longitude_deg=8.5, height_m=452), landmarks((0, 2, 900), (80, 4, 700)), False
    )

    site = found.site
    assert (site.north_deg, site.mount_pitch_deg, site.mount_roll_deg) == pytest.approx((301, 1.5, -1), abs=0.03)
    assert 0.05 < site.aim_error_deg < 0.4
    assert "Its position is good to" in found.text


def test_three_landmarks_give_the_position_too():
    site = fit_site(Site(), landmarks((10, 2, 400), (120, 5, 250), (250, 1, 600)), fixed=False).site

    assert math.hypot(*HERE.offset_to(place_of(site))) < site.place_error_m < 10
    assert site.north_deg == pytest.approx(301, abs=0.1)


def test_a_fixed_cameras_field_of_view_is_corrected():
    true, typed, size = Pose(0, 10, 66), Pose(0, 10, 60), (1920, 1080)
    marks = landmarks((275, 3, 900), (300, 8, 1200), (328, 2, 800))
    seen = [mark._replace(bearing=typed.bearing_of(true.pixel_of(mark.bearing, size), size)) for mark in marks]

    assert fit_site(replace(TRUE, watch=typed), seen, fixed=True).site.watch.fov_deg == pytest.approx(66, abs=0.1)


def test_landmarks_that_prove_nothing_are_refused():
    good = landmarks((0, 2, 900), (80, 4, 700), (200, 1, 500))
    swapped = [good[0]._replace(place=good[1].place), good[1]._replace(place=good[0].place), good[2]]
    for site, marks, why in (
        (Site(), good[:2], "at least three"),
        (TRUE, swapped, "No position fits"),
        (Site(), landmarks((0, 2, 900), (1, 2, 905), (2, 2, 900)), "further apart"),
    ):
        with pytest.raises(BadInput, match=why):
            fit_site(site, marks, fixed=False)
