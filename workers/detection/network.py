"""Loads ONNX detectors and runs them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

import resources
from workers.detection.outputs import CELL_PX, anchor_corners, from_anchors, from_cells
from workers.detection.ultralytics import Ultralytics
from workers.model.errors import BadInput
from workers.model.messages.detection import SEQUENCE_FRAMES, SEQUENCE_SIDE_PX, Detection

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import; the switch in the API comes too late

import onnxruntime

DETECTORS = ("scan", "verify", "paper")
ROLES = (*DETECTORS, "sequence")
SEQUENCE_SHAPE = SEQUENCE_FRAMES, SEQUENCE_SIDE_PX, SEQUENCE_SIDE_PX
STRIDE_PX = 32

# Named one by one, because the runtime also lists a provider that sends pictures to Azure.
ACCELERATORS = ("CUDA", "MIGraphX", "ROCM", "Dml", "OpenVINO", "QNN", "VitisAI", "CoreML")


def providers(installed: Sequence[str]) -> list[str]:
    return [name for kind in (*ACCELERATORS, "CPU") if (name := f"{kind}ExecutionProvider") in installed]


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(". ")


def _open(path: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # failures arrive as exceptions
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # spinning starves the other processes
    if not path.is_file():
        raise BadInput(f"The model {path} does not exist.")
    try:
        return onnxruntime.InferenceSession(path, options, providers(onnxruntime.get_available_providers()))
    except Exception as error:  # the runtime's errors share no narrower base
        reason = _first_line(error).rpartition("failed:")[2].strip()
        raise BadInput(f"{path} is not an ONNX model that can be loaded ({reason}).") from None


class Network:
    """One of Evader's own detectors or an Ultralytics export. Anything else is refused on loading."""

    KIND = "detector"

    def __init__(self, path: Path, threads: int = 1) -> None:
        self._session = _open(path, threads)
        self.foreign: Ultralytics | None = None
        try:
            self._recognise()
        except Exception as error:  # as above, from the trial run
            raise BadInput(f"{path} is not a {self.KIND} that Evader can use: {_first_line(error)}.") from None

    def _recognise(self) -> None:
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].shape[1] != 3:
            shapes = " and ".join(str(each.shape) for each in inputs)
            raise ValueError(f"its input has the shape {shapes}, not [batch, 3, height, width]")
        self._input = inputs[0].name
        self._input_type = np.float16 if inputs[0].type == "tensor(float16)" else np.float32
        metadata = self._session.get_modelmeta().custom_metadata_map
        if "names" in metadata:
            self.foreign = Ultralytics(self.run, inputs[0].shape, metadata)
            self.foreign.detect([np.zeros((64, 96, 3), np.uint8)], 0.5)
            return
        if self._input != "bgr" or any(isinstance(inputs[0].shape[axis], int) for axis in (0, 2, 3)):
            raise ValueError(
                f"it has neither Ultralytics' class names nor an input 'bgr' of free size (its input {self._input!r} "
                f"has the shape {inputs[0].shape}, its output {self._session.get_outputs()[0].shape})"
            )
        shape = self.run(np.zeros((1, 3, 64, 96), np.float32)).shape
        if shape not in ((1, 6, 64 // CELL_PX, 96 // CELL_PX), (1, len(anchor_corners(64, 96)), 6)):
            raise ValueError(f"its output has the shape {list(shape)}, not six values for each cell or anchor")

    def run(self, batch: np.ndarray) -> np.ndarray:
        """The raw output for NCHW pictures."""
        return self._session.run(None, {self._input: batch.astype(self._input_type, copy=False)})[0]

    def detect(self, pictures: Sequence[np.ndarray], floor: float) -> list[list[Detection]]:
        """For each BGR picture, all of one size: what scores at least `floor` as a drone or as another flier."""
        if self.foreign:
            return self.foreign.detect(pictures, floor)
        if not len(pictures):
            return []
        batch = as_batch(pictures)
        outputs = self.run(batch)
        if outputs.ndim == 4:
            found = [from_cells(output, floor) for output in outputs]
        else:
            found = [from_anchors(output, batch.shape[2], batch.shape[3], floor) for output in outputs]
        height, width = pictures[0].shape[:2]
        if (height, width) == batch.shape[2:]:
            return found
        return [[one for one in each if one.box.centre[0] < width and one.box.centre[1] < height] for each in found]


class SequenceNetwork(Network):
    """Judges one small object from how it looked in the last few frames. `run` gives the log odds of a drone."""

    KIND = "sequence network"

    def _recognise(self) -> None:
        self._input, self._input_type = "grey", np.float32
        if [each.name for each in self._session.get_inputs()] != [self._input]:
            raise ValueError("it has no input 'grey'")
        if (shape := self.run(np.zeros((2, *SEQUENCE_SHAPE))).shape) != (2,):
            raise ValueError(f"its output has the shape {list(shape)}, not one value for each sequence")


def open_network(role: str, path: Path, threads: int = 1) -> Network:
    return (Network if role in DETECTORS else SequenceNetwork)(path, threads)


def as_batch(pictures: Sequence[np.ndarray]) -> np.ndarray:
    """NCHW floats, with the last row and column repeated up to a multiple of the stride."""
    height, width = pictures[0].shape[:2]
    batch = np.empty((len(pictures), 3, height + -height % STRIDE_PX, width + -width % STRIDE_PX), np.float32)
    for planes, picture in zip(batch, pictures, strict=True):
        for plane, colour in zip(planes, cv2.split(picture), strict=True):
            plane[:height, :width] = colour
    if height % STRIDE_PX or width % STRIDE_PX:
        batch[:, :, :height, width:] = batch[:, :, :height, width - 1 : width]
        batch[:, :, height:] = batch[:, :, height - 1 : height]
    return batch


def model_paths(model: Path | None) -> dict[str, Path]:
    """The file for each role. One file does all the detecting; a folder replaces the networks that it holds."""
    shipped = {role: resources.path(f"models/{role}.onnx") for role in ROLES}
    if model is None:
        return shipped
    if not model.is_dir():
        return shipped | dict.fromkeys(DETECTORS, model)
    held = {role: path for role in ROLES if (path := model / f"{role}.onnx").exists()}
    if not held:
        raise BadInput(f"The folder {model} holds no scan.onnx, verify.onnx, paper.onnx or sequence.onnx.")
    return shipped | held


class _Networks(Mapping[str, Network]):
    def __init__(self, paths: dict[str, Path], threads: int) -> None:
        self._paths, self._threads = paths, threads
        self._loaded: dict[Path, Network] = {}

    def __getitem__(self, role: str) -> Network:
        path = self._paths[role]
        if path not in self._loaded:
            self._loaded[path] = open_network(role, path, self._threads)
        return self._loaded[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


def load_networks(model: Path | None = None, threads: int = 1) -> Mapping[str, Network]:
    """Shipped networks load when first used. The user's own load now, so that a bad one is refused at the start."""
    paths = model_paths(model)
    networks = _Networks(paths, threads)
    for role, _ in paths.items() - model_paths(None).items():
        networks[role]
    return networks
