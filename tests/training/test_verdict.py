import json
from random import Random

import numpy as np
import pytest

pytest.importorskip("torch")

from tests.processes import evader
from tests.training.drawings import add_drone, save, sky
from workers.tracking.classify.evidence import TrackFeatures
from workers.tracking.classify.verdict import TERMS, Classifier, load_classifier
from workers.training.examples import DRONE, OTHER
from workers.training.verdict import NOTHING, TrackRecord, cross_validated, fit, score_verdict

BLANK = TrackFeatures(20.0, *[0.0] * (len(TERMS) - 1))._replace(moved=1.0)


def chance(log_odds):
    return 1 / (1 + np.exp(-log_odds))


def records(count):
    """The judge's log odds are the truth. Flutter is a little commoner in these drones, which is an accident."""
    random, made = Random(0), []
    for number in range(count):
        flier, drone = random.gauss(0, 3), random.gauss(0, 3)
        kind = NOTHING if random.random() > chance(flier) else DRONE if random.random() < chance(drone) else OTHER
        features = BLANK._replace(judge_flier=flier, judge_drone=drone, flutter=random.gauss(0.3 * (kind == DRONE), 1))
        made.append(TrackRecord(f"scene {number // 10}", kind, [features]))
    return made


def test_the_fit_gives_true_probabilities_and_no_weight_of_the_wrong_sign():
    weights = fit(records(2000))

    verdict = Classifier(weights)(BLANK._replace(judge_flier=2.0, judge_drone=1.0))
    assert (verdict.flier, verdict.drone) == pytest.approx((chance(2), chance(2) * chance(1)), abs=0.05)
    assert max(weights.drone["flutter"]) <= 0


def test_every_track_is_scored_once_by_a_fit_without_its_scene():
    made = records(300)

    chances = cross_validated(made)

    assert sorted(id(record) for record, _ in chances) == sorted(map(id, made))
    assert score_verdict(chances).log_loss < 0.45


def test_a_verdict_is_fitted_from_pictures_and_then_loads(tmp_path):
    rows = ["file,label,x,y,w,h"]
    for seed in range(40):
        box = add_drone(picture := sky(seed=seed), (60 + 3 * seed, 70 + seed), seed=seed)
        rows.append(f"{save(tmp_path / f'{seed}a.png', picture).name},drone,{box.x},{box.y},{box.w},{box.h}")
    (tmp_path / "labels.csv").write_text("\n".join(rows))

    done = evader("train", tmp_path / "labels.csv", "--network", "verdict", "--fresh", "--out", tmp_path / "model")

    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads((tmp_path / "model/training.json").read_text())["networks"]["verdict"]["after"]["drones"] >= 3
    assert load_classifier(tmp_path / "model")(BLANK) != load_classifier()(BLANK)
