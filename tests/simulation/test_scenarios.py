import numpy as np
import pytest

from workers.model.errors import BadInput
from workers.simulation.paths import dart, waypoints
from workers.simulation.scenarios import SCENARIOS, make_camera, make_scene


@pytest.mark.parametrize("seed", range(4))
def test_jink_keeps_to_its_range_speed_and_acceleration(seed):
    path, step_s = make_scene("jink", seed).fliers[0].path, 0.1
    places = np.array([path(time_s) for time_s in np.arange(0, 200, step_s)])
    ranges, speeds, pushes = (np.linalg.norm(np.diff(places, n, axis=0), axis=1) / step_s**n for n in range(3))

    assert np.median(ranges) == pytest.approx(60, abs=4)
    assert 8 < speeds.max() <= 10
    assert pushes.max() == pytest.approx(5)
    assert np.median(pushes) > 4  # it is turning for most of the time


@pytest.mark.parametrize("name", ["hover", "jink", "crossing", "airborne"])
def test_the_drone_starts_in_view_and_large_enough_to_find(name):
    targets = [make_camera(name, seed).truth(0).target for seed in range(20)]

    assert all(target.in_view and target.box.w > 9 for target in targets)


@pytest.mark.parametrize("size", [(640, 360), (1920, 1080)])
def test_among_birds_the_drone_enters_at_three_pixels(size):
    for seed in range(10):
        camera = make_camera("birds", seed, size=size)

        assert not camera.truth(1.5).target.in_view
        assert camera.truth(2.5).target.in_view
        assert camera.truth(2.5).target.box.w == pytest.approx(3)


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_scenario_goes_on_and_depends_on_its_seed_alone(name):
    skipped, watched = make_camera(name, 3, size=(320, 180)), make_camera(name, 3, size=(320, 180))
    watched.truth(700.0)

    assert np.array_equal(skipped.frame(9, 600.0).y, watched.frame(9, 600.0).y)
    assert all(20 < sight.range_m < 300 for sight in skipped.truth(600.0).sights)
    assert (skipped.truth(600.0).target is None) == (name in ("flock", "empty"))


def test_scripted_paths_do_as_they_are_told():
    darting, routed = dart((0, 0, 100), 2.0, (15, 0, 0)), waypoints((1, (0, 0, 10)), (3, (4, 2, 10)))

    assert [darting(time_s)[0] for time_s in (2, 3, 6)] == pytest.approx([0, 2.5, 37.5])
    assert [routed(time_s)[0] for time_s in (0, 2, 9)] == [0, 2, 4]


def test_an_unknown_scenario_is_refused_with_the_choices():
    with pytest.raises(BadInput, match=r"jinx.*jink.*rover"):
        make_camera("jinx")
