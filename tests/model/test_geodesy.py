import numpy as np
import pytest

from workers.model.geodesy import Place, Stand, geoid_m
from workers.model.geometry import Bearing
from workers.model.site import Site


@pytest.mark.parametrize(
    ("latitude_deg", "longitude_deg", "by_proj_m"),
    [(47.5, 8.5, 47.42), (4.75, 78.75, -106.99), (-33.9, 151.2, 22.30), (10, 179.9, 12.78)],
)
def test_sea_level_agrees_with_proj(latitude_deg, longitude_deg, by_proj_m):
    assert geoid_m(latitude_deg, longitude_deg) == pytest.approx(by_proj_m, abs=0.06)


def test_an_offset_is_east_up_and_north():
    assert Place(0, 0, 0).offset_to(Place(0.002, 0.001, 30)) == pytest.approx([111.3, 30, 221.1], abs=0.1)


def test_a_mount_that_leans_back_looks_up_ahead_and_down_behind():
    stand = Stand.of(Site(latitude_deg=47.5, longitude_deg=8.5, height_m=450, north_deg=90, mount_pitch_deg=2))

    assert stand.compass(Bearing(0, 0)).apart_deg(Bearing(90, 2)) < 1e-6
    assert stand.compass(Bearing(180, 0)).apart_deg(Bearing(270, -2)) < 1e-6
    assert stand.towards(np.array([100.0, 0, 0])).apart_deg(Bearing(0, -2)) < 1e-6
