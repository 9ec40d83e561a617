"""Short, small forms of the trials of `evader evaluate tracking`, with the camera steered."""

import pytest

from workers.evaluation import tracking

SIZE = (640, 360)


def test_following_goes_on_through_a_thousand_broken_boxes():
    assert tracking.recovery_from_bad_boxes_s(0, SIZE) == 0


@pytest.mark.parametrize(("seed", "hidden_s"), [(0, 1), (1, 5)])
def test_a_drone_that_comes_back_is_followed_again(seed, hidden_s):
    assert tracking.return_s(seed, SIZE, hidden_s) <= 2


@pytest.mark.parametrize("behind", tracking.BEHIND)
def test_there_is_no_lock_on_nothing_and_no_box_swells(behind):
    assert tracking.lock_on_nothing_s(1, SIZE, behind, seconds=3) <= 0.5


@pytest.mark.parametrize("seed", [0, 3])
def test_a_larger_drone_that_crosses_does_not_steal_the_track(seed):
    assert not tracking.is_swapped(seed, SIZE)


def test_no_lock_begins_in_an_ignored_area():
    assert tracking.alarms_in_ignored_area(0, SIZE) == 0


def test_a_slow_detector_is_given_only_fresh_frames_and_the_drone_is_held():
    held, oldest_s = tracking.with_slow_detection(0, SIZE, seconds=7)

    assert held >= 0.95
    assert oldest_s < 0.1
