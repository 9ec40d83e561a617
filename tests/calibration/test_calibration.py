import dataclasses
import subprocess
import sys

import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from workers.calibration.scenery_tracker import Shot
from workers.calibration.survey import survey_turning
from workers.calibration.turns import Optics, fit_optics
from workers.control.drivers.registry import preset_for
from workers.evaluation.pointing.calibration import ANY_VISCA, calibrate_in_flight, fov_error, run_to_its_end
from workers.evaluation.simulation_run import SimulationRun
from workers.evaluation.stand_in import SensorFaults
from workers.model.frame import Frame
from workers.model.geometry import Pose
from workers.model.messages.control import CalibrationStatus, Mode
from workers.model.messages.operator import Calibrate, Steer, Stop
from workers.simulation.camera import SimulatedCamera
from workers.simulation.hardware import CAPABILITIES, random_calibration
from workers.simulation.scenarios import make_scene
from workers.simulation.scene import Scene

SIZE = (480, 270)


class Captioned(SimulatedCamera):
    def frame(self, number, now_s):
        frame = super().frame(number, now_s)
        cv2.putText(frame.y, "CAM 1  2025-06-21 17:30", (10, 24), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 235, 2)
        return frame


class Blank(SimulatedCamera):
    def frame(self, number, now_s):
        sky = np.linspace(150, 200, SIZE[1])[:, None, None] + np.random.default_rng(number).normal(
            0, 2, (*SIZE[::-1], 3)
        )
        return Frame.from_bgr(number, now_s, sky.astype(np.uint8))


def outcomes(steps):
    return [said for step in steps for said in step.messages if isinstance(said, CalibrationStatus) and said.finished]


@pytest.mark.parametrize(
    ("seed", "delay_s", "feedback", "kind"), [(2, 0.45, True, Captioned), (3, 0.08, False, SimulatedCamera)]
)
def test_a_hidden_camera_is_measured_in_under_a_minute_and_left_where_it_was(seed, delay_s, feedback, kind):
    truth = random_calibration(seed, delay_s)
    scene = dataclasses.replace(make_scene("empty", seed), start=Pose(5, 10, 25))
    camera = kind(scene, truth, SIZE, seed=seed, capabilities=replace(CAPABILITIES, feedback=feedback))

    status, seconds = run_to_its_end(camera)

    found = status.calibration
    assert found, status.text
    assert seconds < 60
    assert (found.delay_s, found.lag_s) == pytest.approx((truth.delay_s, truth.lag_s), abs=0.025)
    assert fov_error(found, truth) < 0.05
    assert dict(found.pan.speeds)[3] == pytest.approx(dict(truth.pan.speeds)[3], rel=0.05)
    assert found.tilt.reading_scale == pytest.approx(truth.tilt.reading_scale if feedback else 1, rel=0.03)
    assert status.text.startswith(f"Delay {1000 * found.delay_s:.0f} ms. Can follow")
    assert "rough" not in status.text
    assert camera.pose(seconds + 1).bearing.apart_deg(scene.start.bearing) < 1.5


def test_frames_that_come_in_bursts_make_a_calibration_rough(monkeypatch):
    class Surveyed(Exception):
        pass

    def survey_under_load(record, *rest):
        shots, rng = record.footage.shots, np.random.default_rng(1)
        late_s = np.repeat(rng.exponential(0.04, len(shots)), 4)[: len(shots)]
        times_s = np.maximum.accumulate([shot.time_s for shot in shots] + late_s) + 1e-6 * np.arange(len(shots))
        shots[:] = [dataclasses.replace(shot, time_s=time_s) for shot, time_s in zip(shots, times_s, strict=True)]
        raise Surveyed(survey_turning(record, *rest))

    monkeypatch.setattr("workers.calibration.routine.survey_turning", survey_under_load)
    with pytest.raises(Surveyed) as surveyed:
        calibrate_in_flight(random_calibration(0, 0.2), 0, (320, 180))

    assert surveyed.value.args[0].rough


def test_blank_sky_gets_a_request_for_a_better_view():
    status, seconds = run_to_its_end(Blank(Scene(), size=SIZE))

    assert status.calibration is None
    assert "Aim at buildings" in status.text
    assert seconds < 10


def test_a_camera_that_ignores_commands_is_reported_as_that():
    camera = SimulatedCamera(make_scene("empty"), size=SIZE)
    camera.head.jam(True, 0.0)

    status, _ = run_to_its_end(camera)

    assert "ignores pan commands" in status.text


@pytest.mark.parametrize("interruption", [Stop(), Steer(tilt=1), None])
def test_calibration_ends_at_a_key_or_when_the_video_does(interruption):
    camera = SimulatedCamera(make_scene("empty"), size=SIZE)
    with SimulationRun(camera, assumed=preset_for(ANY_VISCA)) as flight:
        flight.send(Calibrate())
        flight.run(1.7)
        assert flight.status.mode is Mode.CALIBRATING
        assert camera.head.drive.pan

        flight.send(*filter(None, [interruption]))
        (outcome,) = outcomes(flight.step(video=bool(interruption)) for _ in range(24))

        assert outcome.calibration is None
        assert not camera.head.drive.moving
        assert flight.status.mode is (Mode.MANUAL if interruption else Mode.WATCHING)


def test_with_no_video_nothing_moves_and_the_operator_is_told():
    with SimulationRun(SimulatedCamera(Scene()), sensor=SensorFaults()) as flight:
        flight.send(Calibrate())

        (outcome,) = outcomes(flight.step(video=False) for _ in range(330))

    assert "No video" in outcome.text
    assert flight.camera.pose(11) == flight.camera.pose(0)


def test_a_lens_with_barrel_distortion_does_not_spoil_the_field_of_view():
    lens, rng, shots = Optics(Optics.of(62).focal, distortion=0.25), np.random.default_rng(0), []
    for key, turn in enumerate([(0, 0.25, 0), (0, -0.3, 0), (0.15, 0, 0)]):
        before = rng.uniform((-0.5, -0.28), (0.5, 0.28), (150, 2))
        rays = lens.rays(before) @ cv2.Rodrigues(np.array(turn, float))[0]
        after = straight = lens.focal * rays[:, :2] / rays[:, 2:]
        for _ in range(30):
            after = straight / (1 + lens.distortion * np.square(after).sum(axis=1, keepdims=True))
        seen = (np.abs(after) < (0.5, 0.28)).all(axis=1)
        noise = rng.normal(0, 0.0004, (seen.sum(), 2))
        shots.append(Shot(key, key, before[seen], after[seen] + noise, np.zeros(2), 0.0))

    assert fit_optics(shots).fov_deg == pytest.approx(62, rel=0.02)


@pytest.mark.parametrize(
    ("source", "save", "words"),
    [("sim://empty", "missing/camera.toml", "cannot be written"), ("missing.mp4", "camera.toml", "missing.mp4")],
)
def test_the_command_refuses_bad_input_before_it_moves_anything(tmp_path, source, save, words):
    command = "from workers.cli.app import run_command_line; run_command_line()"
    arguments = "calibrate", "--source", source, "--save", str(tmp_path / save)

    done = subprocess.run([sys.executable, "-c", command, *arguments], capture_output=True, text=True, check=False)

    assert done.returncode == 2
    assert words in done.stderr
    assert list(tmp_path.iterdir()) == []
