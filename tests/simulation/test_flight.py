import json

import pytest

from tests.processes import evader
from workers.evaluation.simulation_run import PointingScorer, SimulationRun
from workers.evaluation.stand_in import SensorFaults
from workers.model.geometry import Pose
from workers.model.messages.operator import Stop
from workers.simulation.camera import SimulatedCamera
from workers.simulation.paths import place, waypoints
from workers.simulation.scenarios import make_camera
from workers.simulation.scene import Flier, Scene


def test_frames_count_from_the_drones_entry_and_not_while_it_is_hidden():
    outside, centre = place(90, 0, 60), place(0, 0, 60)
    path = waypoints((1, outside), (2, centre), (7, centre), (8, outside))
    camera, scorer = SimulatedCamera(Scene((Flier(path, hidden_s=((4, 6),)),), Pose())), PointingScorer()
    for second in range(10):
        scorer.add(camera.truth(second), following=second >= 3)

    score = scorer.score()

    assert (score.frames, score.counted_frames, score.first_followed_s) == (10, 6, 3)
    assert (score.in_view, score.median_error_deg, score.p95_error_deg) == pytest.approx((4 / 6, 0, 90))
    assert score.median_width == pytest.approx(0.6 / 60 / 1.1547, rel=1e-3)


def test_a_flight_is_repeatable_and_a_stopped_camera_scores_worse():
    def fly(*messages):
        with SimulationRun(make_camera("crossing", 1), sensor=SensorFaults()) as flight:
            flight.run(2)
            flight.send(*messages)
            return flight.run(6)

    followed = fly()

    assert followed == fly()
    assert followed.in_view == 1
    assert fly(Stop()).in_view < 0.8


def test_simulate_finds_and_follows_a_drone_from_the_pixels():
    result = evader("simulate", "jink", "--seconds", 6, "--delay-ms", 150, "--json")
    figures = json.loads(result.stdout.splitlines()[-1])

    assert (figures["delay_ms"], figures["frames"], figures["in_view"]) == (150, 180, 1)
    assert figures["median_error_deg"] < 1
    assert figures["median_width"] > 0.02


def test_with_no_drone_there_are_no_figures():
    result = evader("simulate", "empty", "--seconds", 0.5, "--size", "320x180", "--json")

    assert "No drone came into view" in result.stdout
    assert json.loads(result.stdout.splitlines()[-1])["in_view"] is None


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("jinx", "jinx"),
        ("jink --size 641x360", "641x360"),
        ("jink --seconds nan", "--seconds"),
        ("jink --serve morse", "morse"),
        ("rover --profile paper", "paper"),
        ("rover --yard moon", "moon"),
        ("rover --delay-ms 100", "its own camera"),
    ],
)
def test_bad_input_gets_one_sentence(arguments, cause):
    result = evader("simulate", *arguments.split())

    assert result.returncode == 2
    assert cause in result.stderr
    assert len(result.stderr.splitlines()) == 1
