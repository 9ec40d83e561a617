import json
import shutil
import sys
from contextlib import closing
from itertools import pairwise

import cv2
import numpy as np
import pytest

pytest.importorskip("torch")

import torch

import resources
from tests.processes import evader
from tests.training.drawings import add_drone, save, sky
from workers.detection.inputs import as_batch
from workers.detection.network import DETECTORS, JudgeNetwork, Network
from workers.model.errors import BadInput
from workers.training import weights
from workers.training.config import TrainingConfig, TrainingReporter
from workers.training.examples import DRONE, REJECTED, Example, label_rows
from workers.training.job import run_job
from workers.training.losses import complete_iou_loss
from workers.training.networks import ARCHITECTURES, Unit
from workers.training.optimiser import Learner
from workers.training.samplers.crops import CropSampler, stack
from workers.training.samplers.feed import Feed, tensors
from workers.training.samplers.views import ViewSampler
from workers.training.synthesis.cutouts import tighten_and_lift
from workers.training.synthesis.drawn import draw_fliers
from workers.training.trainer import Trainer

CPU = torch.device("cpu")
QUIET = TrainingReporter(print, pytest.fail, lambda *_: None)


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)
    torch.manual_seed(0)


def drawn(seed):
    picture = sky(seed=seed)
    return picture, add_drone(picture, (60 + 6 * seed, 70 + 2 * seed), seed=seed)


@pytest.fixture(scope="module")
def drones(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("drones"), ["file,label,x,y,w,h"]
    for seed in range(20):
        picture, box = drawn(seed)
        rows.append(f"{save(folder / f'{seed:02}.png', picture).name},drone,{box.x},{box.y},{box.w},{box.h}")
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture(scope="module")
def untrained(tmp_path_factory):
    path = tmp_path_factory.mktemp("untrained") / "scan.onnx"
    torch.manual_seed(0)
    weights.export(ARCHITECTURES["scan"](), path)
    return path


def test_a_few_seconds_of_training_lower_the_loss_and_give_a_model_that_detects(drones, untrained, tmp_path):
    out, (picture, truth) = tmp_path / "model", drawn(23)
    options = "--network", "scan", "--fresh", "--model", untrained, "--steps", 100, "--rate", 0.01, "--threads", 1

    trained = evader("train", drones, "--out", out, *options)
    detected = evader(
        "detect",
        save(tmp_path / "new.png", picture),
        "--model",
        out / "scan.onnx",
        "--out",
        tmp_path / "found.csv",
        "--min-confidence",
        0.1,
    )

    assert (trained.returncode, trained.stderr, detected.returncode) == (0, "", 0)
    losses = json.loads((out / "training.json").read_text())["losses"]["scan"]
    assert losses[-1] < losses[0] / 2
    x, y, w, h = map(float, (tmp_path / "found.csv").read_text().splitlines()[1].split(",")[2:6])
    assert truth.contains((x + w / 2, y + h / 2))
    assert sorted(path.name for path in out.iterdir()) == ["scan.onnx", "training.json"]


def test_a_model_that_scores_worse_is_not_kept_and_the_earlier_one_survives(drones, tmp_path):
    earlier = shutil.copy(resources.path("models/scan.onnx"), tmp_path / "scan.onnx")

    run_job([drones], [], TrainingConfig(tmp_path, ("scan",), steps=2, model=tmp_path, fresh=True, threads=1), QUIET)

    assert not json.loads((tmp_path / "training.json").read_text())["networks"]["scan"]["kept"]
    assert earlier.read_bytes() == resources.path("models/scan.onnx").read_bytes()
    with pytest.raises(BadInput, match=r"scan\.onnx exists"):
        run_job([drones], [], TrainingConfig(tmp_path), QUIET)


def test_an_interrupted_run_carries_on_from_where_it_stopped(drones, tmp_path):
    seen = []

    def interrupt_half_way(doing, done):
        seen.extend([done] * (doing == "Learning"))
        if (doing, done) == ("Learning", 0.5):
            raise KeyboardInterrupt

    def train(**options):
        config = TrainingConfig(tmp_path, ("scan",), steps=4, threads=1, **options)
        run_job([drones], [], config, TrainingReporter(print, pytest.fail, interrupt_half_way))

    with pytest.raises(KeyboardInterrupt):
        train()
    with pytest.raises(BadInput, match="--resume"):
        train()
    train(resume=True)

    assert seen == [0.25, 0.5, 0.75, 1]


@pytest.mark.parametrize("role", DETECTORS)
def test_shipped_weights_go_into_torch_learn_and_come_out_again(role, tmp_path):
    picture, box = drawn(1)
    example = Example(picture, label_rows([(DRONE, box.x, box.y, box.w, box.h)]), "", "")
    sampler = CropSampler([example], draw_fliers(5, 0), 0)
    pictures, labels = tensors(stack([sampler.crop(96) for _ in range(6)]), CPU)
    network, shipped = ARCHITECTURES[role](), resources.path(f"models/{role}.onnx")

    weights.load(network, shipped, pictures)
    loaded, stored = network(pictures).detach(), torch.from_numpy(Network(shipped).run(pictures.contiguous().numpy()))
    learner = Learner(network, CPU, keep_statistics=True)
    losses = [learner.step(pictures, labels, 0.0005)[0] for _ in range(5)]
    weights.export(network, tmp_path / "new.onnx")

    assert (loaded - stored).abs().mean() < 0.1  # a file in integers rounds every layer
    assert losses[-1] < losses[0]
    assert weights.check_export(network, Network(tmp_path / "new.onnx"), pictures) < 0.01
    assert Network(tmp_path / "new.onnx").run(as_batch([picture] * 2)).shape[0] == 2


def test_the_end_of_a_run_is_learned_with_the_statistics_that_are_exported(tmp_path):
    network, means = ARCHITECTURES["scan"](), []
    norm = network.head.blend.norm
    watching = TrainingReporter(print, pytest.fail, lambda *_: means.append(norm.running_mean.clone()))
    sampler = CropSampler([Example(sky(), label_rows([]), "sky", "")], draw_fliers(5, 0), 0)

    Trainer({"scan": Learner(network, CPU, False)}, {"scan": 0.002}, TrainingConfig(tmp_path, steps=6), None).run(
        Feed(sampler, CPU, 0, 0), watching
    )

    assert [torch.equal(before, after) for before, after in pairwise(means)] == [False, False, False, True, True]


def test_an_export_that_disagrees_with_torch_is_caught():
    pictures = torch.from_numpy(as_batch([drawn(1)[0]]))

    with pytest.raises(BadInput, match="differ from torch"):
        weights.check_export(ARCHITECTURES["scan"](), Network(resources.path("models/scan.onnx")), pictures)


@pytest.mark.parametrize("stride", [1, 2])
def test_fixed_depthwise_filters_pass_back_the_true_gradient(stride):
    unit, features = Unit(4, 4, 5, stride, groups=4), torch.randn(2, 4, 7, 6, requires_grad=True)

    (expected,) = torch.autograd.grad(unit(features).square().sum(), features)
    (fast,) = torch.autograd.grad(unit.requires_grad_(False)(features).square().sum(), features)

    torch.testing.assert_close(fast, expected, atol=1e-4, rtol=1e-3)


def test_the_box_loss_is_the_papers_first_equation():
    # Overlap 1/2, centres 1 apart, a diagonal of root 20, and shapes of 2:1 against 1:1.
    shape = 4 / np.pi**2 * (np.arctan(2) - np.arctan(1)) ** 2

    loss = complete_iou_loss(torch.tensor([0.0, 0, 2, 2]), torch.tensor([0.0, 0, 4, 2]))

    assert loss.item() == pytest.approx(0.5 + 1 / 20 + shape**2 / (0.5 + shape), abs=1e-5)


def test_a_loose_label_is_tightened_to_the_outline():
    picture = sky()
    cv2.rectangle(picture, (100, 80), (119, 87), (20, 20, 20), -1)
    example = Example(picture, label_rows([(DRONE, 85, 70, 44, 30)]), "", "")

    (sprite,) = tighten_and_lift([example])

    assert example.labels[0, 1:] == pytest.approx([110, 84, 20, 8], abs=1.1)
    assert sprite.pixels[..., 3].sum() / 255 == pytest.approx(160, rel=0.1)


def test_what_the_operator_rejected_is_shown_again_and_again():
    example = Example(sky((1200, 900)), label_rows([(REJECTED, 100, 100, 10, 10)]), "", "")
    sampler, wanted = CropSampler([example], draw_fliers(5, 0), 0), np.array([105, 105])

    crops = [sampler.crop(96) for _ in range(200)]

    assert sum(((place := crop.matrix @ wanted + crop.shift) > 0).all() and (place < 96).all() for crop in crops) > 35


def test_the_shipped_judge_goes_into_torch_and_learns():
    picture, box = drawn(1)
    crops = CropSampler(
        [Example(picture, label_rows([(DRONE, box.x, box.y, box.w, box.h)]), "", "")], draw_fliers(9, 0), 0
    )
    views, kinds = tensors(ViewSampler(crops, Network(resources.path("models/verify.onnx"))).batch(0), CPU)
    views, kinds, network = views[::8], kinds[::8], ARCHITECTURES["judge"]()

    weights.load(network, shipped := resources.path("models/judge.onnx"), views)
    loaded, stored = network(views).detach(), torch.from_numpy(JudgeNetwork(shipped).run(views.contiguous().numpy()))
    learner = Learner(network, CPU, keep_statistics=True)
    losses = [learner.step(views, (kinds + 1) % 3, 0.00005)[0] for _ in range(3)]

    assert (loaded.softmax(1) - stored.softmax(1)).abs().mean() < 0.06
    assert losses[-1] < losses[0]


@pytest.mark.skipif(sys.platform != "linux", reason="it needs fork")
def test_each_process_of_a_feed_makes_other_crops():
    sampler = CropSampler([Example(sky(), label_rows([]), "sky", "")], draw_fliers(5, 0), 0)

    with closing(Feed(sampler, CPU, 0, 2)) as feed:
        batches = []
        for _ in range(4):
            batches.append(pictures := feed.next()[0])
            feed.note_mistakes(np.zeros((len(pictures), 12, 12)))

    assert len({float(pictures[0, :, :96, :96].sum()) for pictures in batches}) == 4
