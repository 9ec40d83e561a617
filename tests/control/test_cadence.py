import pytest

from workers.control.safety.video_monitor import Cadence


def due_ms(*late_ms):
    """Of frames that arrive this late, after two seconds of punctual ones at 25 a second."""
    cadence, arrivals = Cadence(), enumerate([0] * 50 + list(late_ms))
    return [1000 * cadence.due_s(number, number / 25 + late / 1000) - 40 * number for number, late in arrivals][50:]


def test_frames_held_up_on_their_way_keep_the_times_that_they_were_due():
    assert due_ms(90, 52, 14, 0) == pytest.approx([0] * 4, abs=17)


def test_a_frame_that_the_camera_skipped_is_allowed_for_by_the_second_one_after_it():
    assert due_ms(40, 40, 40)[1:] == pytest.approx([40, 40], abs=1)
