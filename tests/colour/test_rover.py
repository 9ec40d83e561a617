import json

import cv2
import pytest

from tests.processes import evader
from workers.evaluation.meanshift.experiments import COLOUR, THESIS, chase, held_crossing
from workers.model.files import SIGNATURE
from workers.model.geometry import Box
from workers.simulation.rover.arena import LIGHTINGS, Arena, FloorPose
from workers.simulation.rover.live import RoverCamera
from workers.simulation.rover.steering import TURN_DPS_PER_PX, PdTurn, RangeSteering, ThesisSteering


def seen_at(range_m):
    return Arena(LIGHTINGS["standard"]).view(FloorPose(0, 0), FloorPose(0, range_m, 90), 0, 0.0)


def test_the_turn_is_the_error_plus_five_times_its_slope_over_three_frames():
    turn = PdTurn()
    rates = [turn.towards(Box.around((240 + error_px, 180), 10, 10)) for error_px in (100, 10, 14, 30)]

    assert rates[-1] == pytest.approx(TURN_DPS_PER_PX * (30 + 5 * 10))


def test_few_red_pixels_drive_the_robot_forward_and_none_start_a_search():
    frame, kernel = seen_at(6)
    steering = ThesisSteering(frame, kernel)
    gone = steering.steer(frame, Box(0, 300, 90, 50), 0)

    assert steering.steer(frame, kernel, 0).speed_mps == 0
    assert steering.steer(seen_at(10)[0], kernel, 0).speed_mps > 1
    assert gone.speed_mps == 0 != gone.turn_dps


@pytest.mark.parametrize("range_m", [4, 10])
def test_range_comes_from_the_kernels_size(range_m):
    assert RangeSteering(*seen_at(6)).range_m(seen_at(range_m)[1]) == pytest.approx(range_m, rel=0.1)


def test_the_thesis_tracker_holds_a_slow_target_and_loses_a_fast_near_one():
    slow, fast = (held_crossing("standard", 2, wheel_speed, range(2)) for wheel_speed in (0.75, 2.0))

    assert slow[THESIS] == 1 > fast[THESIS]
    assert slow[COLOUR] == 1 == fast[COLOUR]


@pytest.mark.parametrize("setting", [*LIGHTINGS, "similar"])
def test_colour_holds_in_every_yard(setting):
    assert held_crossing(setting, 8, 1.0, range(3))[COLOUR] >= 0.9


def test_the_follower_keeps_the_target_in_view_at_its_range():
    score = chase(COLOUR, seed=1, seconds=30)

    assert score.in_view == score.held == 1
    assert score.median_range_m == pytest.approx(6, abs=1.5)


def test_the_rover_serves_as_a_video_source():
    camera = RoverCamera()
    first, second = camera.frame(7, 1.0), camera.frame(8, 1.2)

    assert (camera.fps, second.number, second.time_s, second.size) == (6, 8, 1.2, (480, 360))
    assert (first.y != second.y).any()


def test_simulate_drives_the_rover():
    result = evader("simulate", "rover", "--profile", "meanshift", "--yard", "snow", "--seconds", 2, "--json")
    figures = json.loads(result.stdout.splitlines()[-1])

    assert (figures["profile"], figures["frames"], figures["in_view"]) == ("meanshift", 12, 1)


def test_evaluate_writes_the_tables_and_the_plot(tmp_path):
    (tmp_path / "meanshift.md").write_text(f"an older run\n<!-- {SIGNATURE} -->\n")
    result = evader(
        "evaluate", "meanshift", "--out", tmp_path, "--seeds", 1, "--seconds", 2, "--crossings", 1, "--json"
    )
    figures, page = json.loads(result.stdout.splitlines()[-1]), (tmp_path / "meanshift.md").read_text()

    assert [len(row) for row in figures["speeds"]] == [7] * 5
    assert min(cell[COLOUR] for row in figures["speeds"] for cell in row) >= 0.95
    assert page.startswith("Assumed") and "published" in page
    assert cv2.imread(str(tmp_path / "meanshift.png")).std() > 10
