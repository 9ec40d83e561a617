"""The operator's hand on the simulated camera, on the virtual clock, judged by its true state."""

import pytest
from msgspec.structs import replace

from evader_gui.models.input.actions import ACTIONS
from evader_gui.models.input.steering import STILL, SteeringInput
from workers.evaluation.simulation_run import SimulationRun
from workers.evaluation.stand_in import SensorFaults
from workers.model.geometry import Pose
from workers.model.messages.control import Mode
from workers.model.messages.operator import STEER_LIFE_S, HandBack, Steer
from workers.model.site import Site
from workers.simulation.camera import SimulatedCamera
from workers.simulation.hardware import STANDARD
from workers.simulation.scenarios import make_camera
from workers.simulation.scene import Scene

COARSE = replace(
    STANDARD, pan=replace(STANDARD.pan, speeds=tuple((s, max(1.75, dps)) for s, dps in STANDARD.pan.speeds))
)


def hold(flight, name, seconds):
    steering = SteeringInput()
    steering.hold(name, ACTIONS[name].axes)
    for _ in range(round(seconds * flight.camera.fps)):
        flight.send(*filter(None, [steering.due(flight.now_s)]))
        yield flight.step()
    steering.release(name)
    flight.send(steering.due(flight.now_s))


@pytest.mark.parametrize("fov_deg", [60, 13.2, 3.3], ids=["1x", "5x", "20x"])
@pytest.mark.parametrize("calibration", [STANDARD, COARSE], ids=["usual", "no slower than 1.75 dps"])
def test_a_tap_moves_the_view_by_a_few_hundredths_of_its_width(calibration, fov_deg):
    camera = SimulatedCamera(Scene((), start=Pose(0, 0, fov_deg)), calibration, (640, 360))
    with SimulationRun(camera, Site(auto=False), sensor=SensorFaults()) as flight:
        flight.run(1.0)
        list(hold(flight, "right", 0.1))
        flight.run(1.5)

        pose = camera.truth(flight.now_s).pose
        assert 0.01 <= pose.pan_deg / pose.fov_deg <= 0.05


def test_steering_away_ends_following_at_once_and_for_good():
    camera = make_camera("hover")
    with SimulationRun(camera, sensor=SensorFaults()) as flight:
        flight.run(3.0)
        assert flight.status.mode is Mode.FOLLOWING

        steps = list(hold(flight, "left", 0.3))
        assert {step.status.mode for step in steps[2:]} == {Mode.MANUAL}
        flight.run(1.0)
        left_at = camera.truth(flight.now_s).pose.bearing
        assert not any(camera.head.drive.moving for _ in flight.steps(60))
        assert camera.truth(flight.now_s).pose.bearing.apart_deg(left_at) < 0.01

        flight.send(HandBack(flight.report.followed))
        flight.run(4.0)
        assert camera.truth(flight.now_s).target.error_deg < 0.5


def test_a_held_key_is_renewed_before_it_lapses_and_ended_once():
    steering = SteeringInput()
    steering.hold("up", (0, 1, 0))
    steering.hold("right", (1, 0, 0))
    sent_s = [tick / 100 for tick in range(100) if steering.due(tick / 100) == Steer(1, 1, 0)]
    steering.release_all()

    assert sent_s[0] == 0
    assert len(sent_s) >= 2 / STEER_LIFE_S
    assert [steering.due(1.0), steering.due(2.0)] == [STILL, None]


def test_a_spun_wheel_zooms_for_a_moment_only():
    steering = SteeringInput()
    steering.turn_wheel(-40, 0.0)

    assert [steering.due(0.0), steering.due(1.0)] == [Steer(zoom=-1), STILL]
