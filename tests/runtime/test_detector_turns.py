from collections import Counter

import numpy as np
import pytest

from workers.detection.shared import SharedDetection
from workers.detection.stage import DetectionStage
from workers.model.frame import Frame, RecentFrames
from workers.model.messages.detection import DetectionRequest
from workers.model.stage import Role
from workers.runtime.detector_turns import DetectorTurns
from workers.runtime.processes import process_for
from workers.runtime.router import WorkerId
from workers.runtime.station_config import StationConfig

FIXED = ("east", "north", "west")
LOOK_S = 0.03


def answers(steered, asking):
    """Each camera asks again once it has its answer. A ring keeps a frame for one step only."""
    rings = {camera: RecentFrames(1) for camera in (*steered, *FIXED)}
    turns = DetectorTurns(
        lambda kept: SharedDetection({camera: DetectionStage(frames, {}) for camera, frames in kept.items()}),
        rings,
        set(steered),
    )
    given = []
    for step in range(120):
        for ring in rings.values():
            ring.put(Frame.from_bgr(step, 0.0, np.zeros((32, 32, 3), np.uint8)))
        said = turns.step(step * LOOK_S, [DetectionRequest(step, 0.0, (), camera_name=camera) for camera in asking])
        assert all(answer.found is not None for answer in said)
        asking = [answer.camera_name for answer in said]
        given += asking
    return given


def test_a_ptz_waits_for_one_fixed_camera_at_most_and_those_share_evenly():
    given = answers(["mast"], [*FIXED, "mast"])

    assert all("mast" in given[at : at + 2] for at in range(len(given) - 1))
    assert [Counter(given)[camera] for camera in FIXED] == pytest.approx([20] * 3, abs=4)


@pytest.mark.parametrize(("steered", "least", "most"), [(["mast"], 40, 60), ([], 120, 120)])
def test_fixed_cameras_leave_half_the_detector_free_only_beside_a_ptz(steered, least, most):
    assert least <= len(answers(steered, FIXED)) <= most


@pytest.mark.parametrize("ptz", ["visca+udp://127.0.0.1:1259", None])
def test_a_fixed_camera_gives_way_only_to_a_ptz_and_its_tracking_before_its_capture(ptz):
    plan = StationConfig("a.mp4", ptz, others=(StationConfig("b.mp4", camera_name="wide"),))

    def niceness(camera):
        return [process_for(WorkerId(camera, role), plan).niceness for role in (Role.CAPTURE, Role.TRACKING)]

    capture, tracking = niceness("wide")
    assert niceness("main") == [0, 0]
    assert 0 < capture < tracking if ptz else capture == tracking == 0
