import json

import numpy as np
import pytest

import resources
from workers.model.errors import BadInput
from workers.model.messages.detection import Detection
from workers.tracking.classify.evidence import Evidence
from workers.tracking.classify.motion import MotionFeatures, Step
from workers.tracking.classify.verdict import load_classifier
from workers.tracking.lifecycle import CONFIRMED_FROM, CONFIRMED_SMALL_FROM, RETRACTED_UNDER
from workers.tracking.locate.spots import Spot


def seen(size_px, verify, judge, looks=8, evidence=None):
    evidence = evidence or Evidence(0.0)
    for _ in range(looks):
        evidence.add_look(Detection(None, *verify), size_px)
        evidence.add_view(Detection(None, *judge), size_px)
    return evidence


def verdict_on(evidence, company=0):
    return load_classifier()(evidence.features(2.0, 10, company))


def test_a_plain_drone_is_confirmed_unless_the_judge_sees_nothing_or_another_flier():
    def drone(judge):
        return verdict_on(seen(40, (0.7, 0.1), judge)).drone

    assert drone((0.99, 0.005)) > CONFIRMED_FROM["low"]
    assert drone((0.005, 0.005)) < CONFIRMED_FROM["high"]
    assert drone((0.005, 0.99)) < CONFIRMED_FROM["high"]


def test_a_point_of_light_is_not_named_by_its_looks_alone():
    assert verdict_on(seen(4, (0.6, 0.4), (0.8, 0.19))).drone < CONFIRMED_SMALL_FROM["high"]


def test_what_a_close_look_showed_outlasts_many_from_afar():
    evidence = seen(48, (0.8, 0.05), (0.99, 0.005))

    assert verdict_on(seen(6, (0.1, 0.6), (0.2, 0.7), 60, evidence)).drone > RETRACTED_UNDER


def test_company_never_speaks_for_a_drone():
    for size_px in 4, 8, 16:
        alone, flock = (verdict_on(seen(size_px, (0.5, 0.3), (0.7, 0.29)), company) for company in (0, 4))

        assert flock.drone / flock.flier <= alone.drone / alone.flier


def test_a_model_folder_may_bring_its_own_verdict(tmp_path):
    (tmp_path / "verdict.json").write_text(json.dumps({"sizes_px": [9], "flier": {"constant": [9]}, "drone": {}}))

    assert load_classifier(tmp_path)(Evidence(0.0).features(0.0, 20, 0)).drone == pytest.approx(0.5, abs=0.001)


@pytest.mark.parametrize("damage", [lambda text: text[:90], lambda text: text.replace("4.0,", "", 1)])
def test_a_damaged_verdict_is_named(tmp_path, damage):
    (tmp_path / "verdict.json").write_text(damage(resources.path("models/verdict.json").read_text()))

    with pytest.raises(BadInput, match=r"verdict\.json is not a verdict"):
        load_classifier(tmp_path)


def test_a_box_pulled_to_and_fro_on_one_spot_has_not_moved():
    motion = MotionFeatures()

    for number in range(60):
        motion.add(Step(number / 30, 1 / 30, 1 + 0j, 1 + 0j, 1.0, True, True, True), 8)

    assert not motion.moved


def test_the_manner_of_flight_is_the_same_at_five_frames_a_second_as_at_thirty():
    def manner(fps):
        motion, places = MotionFeatures(), 20 * np.exp(0.5j * np.arange(6 * fps) / fps)
        for number, step in enumerate(np.diff(places).tolist()):
            motion.add_shape(number / fps, Spot(0j, 4, 3, 30, 9))
            motion.add(Step(number / fps, 1 / fps, step, step, abs(places[number] - 20), True, True, True), 4)
        return motion.manner

    assert manner(30).watched == 1
    assert manner(5) == pytest.approx(manner(30), abs=0.05)
