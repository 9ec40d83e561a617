import shutil

import numpy as np
import pytest

import resources
from tests.training.drawings import add_drone, sky
from workers.detection.network import DETECTORS, Network, load_networks, providers
from workers.detection.outputs import from_cells
from workers.model.errors import BadInput


@pytest.mark.parametrize("role", DETECTORS)
def test_each_picture_of_a_batch_gets_its_own_boxes_whatever_its_size(role):
    pictures = [sky((203, 117)) for _ in range(3)]
    first, last = add_drone(pictures[0], (50, 40)), add_drone(pictures[2], (170, 90))

    found = load_networks()[role].detect(pictures, 0.3)

    assert first.overlap(found[0][0].box) > 0.4
    assert found[1] == []
    assert last.overlap(found[2][0].box) > 0.4


def test_neighbouring_cells_with_the_same_score_give_one_detection():
    output = np.zeros((6, 4, 4), np.float32)
    output[:2] = -9
    output[0, 1, 1:3], output[2, 1, 1:3] = 2, (0.5, -0.5)

    assert [one.box.centre for one in from_cells(output, 0.5)] == [(16, 12)]


def test_accelerators_come_first_and_the_cloud_is_never_used():
    installed = ["AzureExecutionProvider", "CPUExecutionProvider", "CUDAExecutionProvider"]

    assert providers(installed) == ["CUDAExecutionProvider", "CPUExecutionProvider"]


def test_the_default_networks_weigh_under_ten_megabytes():
    assert sum(resources.path(f"models/{role}.onnx").stat().st_size for role in ("scan", "verify", "sequence")) < 10e6


def test_one_file_does_all_the_detecting_and_a_folder_replaces_only_what_it_holds(tmp_path):
    shutil.copy(resources.path("models/paper.onnx"), tmp_path / "verify.onnx")
    blank = np.zeros((1, 4, 32, 32), np.float32)

    def with_anchors(model):
        return [role for role in DETECTORS if load_networks(model)[role].run(blank).ndim == 3]

    assert with_anchors(tmp_path) == ["verify", "paper"]
    assert with_anchors(tmp_path / "verify.onnx") == ["scan", "verify", "paper"]


@pytest.mark.parametrize(
    ("content", "words"), [(None, "does not exist"), (b"", "not an ONNX"), (b"text", "not an ONNX")]
)
def test_a_file_that_is_no_model_is_refused_before_any_picture(tmp_path, content, words):
    if content is not None:
        (tmp_path / "mine.onnx").write_bytes(content)

    with pytest.raises(BadInput, match=words):
        load_networks(tmp_path / "mine.onnx")


def constant_model(path, answer, shape=(1, 3, 640, 640), names=None):
    """Gives `answer` times the first channel's first pixel, which is 1 only for a red picture as RGB from 0 to 1."""
    onnx = pytest.importorskip("onnx")
    make, answer = onnx.helper, np.asarray(answer, np.float32)
    constants = {"answer": answer, "flat": np.array([-1]), "first": np.array(0)}
    graph = make.make_graph(
        [
            make.make_node("Reshape", ["images", "flat"], ["pixels"]),
            make.make_node("Gather", ["pixels", "first"], ["red"]),
            make.make_node("Mul", ["answer", "red"], ["output0"]),
        ],
        "test",
        [make.make_tensor_value_info("images", onnx.TensorProto.FLOAT, shape)],
        [make.make_tensor_value_info("output0", onnx.TensorProto.FLOAT, answer.shape)],
        [onnx.numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = make.make_model(graph, ir_version=9, opset_imports=[make.make_opsetid("", 17)])
    make.set_model_props(model, {"names": str(dict(enumerate(names)))} if names else {})
    onnx.save(model, path)
    return path


VERSION_8 = np.transpose([[100, 50, 40, 20, 0, 0.9, 0], [101, 50, 40, 20, 0, 0.8, 0], [300, 200, 10, 10, 0.7, 0, 0.9]])
VERSION_5 = [[100, 50, 40, 20, 0.9, 0, 1, 0], [300, 200, 10, 10, 0.7, 1, 0, 0]]
SUPPRESSED = [[80, 40, 120, 60, 0.9, 1], [295, 195, 305, 205, 0.7, 0], [0, 0, 9, 9, 0.9, 2]]


@pytest.mark.parametrize("answer", [VERSION_8, VERSION_5, SUPPRESSED])
def test_an_ultralytics_export_gives_boxes_in_the_pictures_own_pixels(tmp_path, answer):
    network = Network(constant_model(tmp_path / "best.onnx", [answer], names=["Bird", "UAV", "car"]))

    drone, bird = network.detect([np.full((720, 1280, 3), (0, 0, 255), np.uint8)], 0.25)[0]

    assert (drone.box.centre, drone.box.w, drone.drone) == ((200, 100), 80, pytest.approx(0.9))
    assert (bird.box.centre, bird.drone, bird.other) == ((600, 400), 0, pytest.approx(0.7))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"answer": np.zeros((1, 1000)), "shape": (1, 3, 224, 224)}, r"\[1, 1000\]"),
        ({"answer": np.zeros((1, 10)), "shape": (1, 1, 28, 28)}, r"\[1, 1, 28, 28\]"),
        ({"answer": np.zeros((1, 6, 50)), "names": ["person", "car"]}, "none of its classes is a drone"),
        ({"answer": np.zeros((1, 37, 50)), "names": ["drone"]}, "does not fit its 1 classes"),
    ],
)
def test_a_model_of_the_wrong_shape_is_refused_with_the_reason(tmp_path, options, words):
    with pytest.raises(BadInput, match=words):
        Network(constant_model(tmp_path / "other.onnx", **options))


def test_a_detector_and_the_sequence_network_cannot_take_each_others_place(tmp_path):
    shutil.copy(resources.path("models/scan.onnx"), tmp_path / "sequence.onnx")

    with pytest.raises(BadInput, match="not a sequence network"):
        load_networks(tmp_path)
    with pytest.raises(BadInput, match="not a detector"):
        load_networks(resources.path("models/sequence.onnx"))
