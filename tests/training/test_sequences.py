import json

import numpy as np
import pytest

pytest.importorskip("torch")

import resources
from tests.processes import evader
from tests.training.drawings import add_drone, save, sky
from workers.detection.network import SequenceNetwork, load_networks
from workers.model.errors import BadInput
from workers.recording.write.encode import Mp4Writer
from workers.training import weights
from workers.training.config import TrainingConfig, TrainingReporter
from workers.training.examples import DRONE, Example, label_rows
from workers.training.job import run_job
from workers.training.networks import Sequencer
from workers.training.samplers.feed import tensors
from workers.training.samplers.flights import FRAMES, SIDE_PX, cut_flights, draw_flights
from workers.training.samplers.sequences import SequenceSampler
from workers.training.scoring import score_sequences

QUIET = TrainingReporter(print, pytest.fail, lambda *_: None)


def filmed(number):
    picture = sky()
    return picture, add_drone(picture, (40 + 1.3 * number, 80), width_px=14)


def loosely_labelled(numbers, fps=30):
    for number in numbers:
        picture, box = filmed(number)
        label = DRONE, box.x - 9, box.y - 4, box.w + 14, box.h + 12
        yield Example(picture, label_rows([label]), "", "clip", time_s=number / fps)


def test_a_loose_label_gives_a_flight_centred_on_the_flier_itself():
    (flight,) = cut_flights(loosely_labelled(range(FRAMES + 5)))

    darkness = np.maximum(np.median(flight.picture) - 20 - flight.picture, 0)
    rows, columns = np.indices((SIDE_PX, SIDE_PX))[..., None]
    for axis in (rows, columns):
        assert (darkness * axis).sum(axis=(0, 1)) / darkness.sum(axis=(0, 1)) == pytest.approx(SIDE_PX / 2 - 0.5, abs=1)


def test_flights_span_the_same_time_at_any_frame_rate_and_never_a_gap():
    assert len(list(cut_flights(loosely_labelled(range(2 * FRAMES), fps=60)))) == 1
    assert not list(cut_flights(loosely_labelled([*range(FRAMES - 1), *range(FRAMES + 9, 2 * FRAMES)])))


def test_the_shipped_network_tells_drawn_drones_from_birds_and_loads_into_torch():
    sampler, path = SequenceSampler(draw_flights(40, 99), 99), resources.path("models/sequence.onnx")
    batches, network = [sampler.batch(step) for step in range(8)], Sequencer()
    sample = tensors(batches[0], "cpu")[0]

    weights.load(network, path, sample)

    assert score_sequences(SequenceNetwork(path), batches).average_precision > 0.8
    assert weights.check_export(network, SequenceNetwork(path), sample) < 0.01


def test_it_trains_on_a_labelled_clip_and_the_result_replaces_only_that_network(tmp_path):
    rows, start = ["frame,label,x,y,w,h"], tmp_path / "start"
    with Mp4Writer(tmp_path / "clip.mp4", 1) as clip:
        for number in range(5 * FRAMES):
            picture, box = filmed(number)
            clip.write(picture, number / 30)
            rows.append(f"{number},drone,{box.x},{box.y},{box.w},{box.h}")
    (tmp_path / "clip.csv").write_text("\n".join(rows))
    start.mkdir()
    weights.export(Sequencer(), start / "sequence.onnx")
    options = "--network", "sequence", "--fresh", "--model", start, "--steps", 60, "--threads", 1

    trained = evader("train", tmp_path / "clip.mp4", "--out", tmp_path / "model", *options)

    assert (trained.returncode, trained.stderr) == (0, "")
    result = json.loads((tmp_path / "model" / "training.json").read_text())["networks"]["sequence"]
    assert result["after"]["average_precision"] > 0.7
    assert [path.name for path in (tmp_path / "model").glob("*.onnx")] == ["sequence.onnx"]
    assert isinstance(load_networks(tmp_path / "model")["sequence"], SequenceNetwork)


def test_still_pictures_and_a_shared_run_are_refused_in_words(tmp_path):
    save(tmp_path / "stills" / "one.png", sky())
    with pytest.raises(BadInput, match="learns from clips"):
        run_job([], [tmp_path / "stills"], TrainingConfig(tmp_path / "out", ("sequence",)), QUIET)
    with pytest.raises(BadInput, match="a run of its own"):
        run_job([], [tmp_path / "stills"], TrainingConfig(tmp_path / "out", ("scan", "sequence")), QUIET)
