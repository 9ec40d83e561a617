"""Loads ONNX detectors and runs them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

import resources
from workers.detection.inputs import as_batch
from workers.detection.outputs import CELL_PX, anchor_corners, from_anchors, from_cells
from workers.detection.ultralytics import Ultralytics
from workers.model.errors import BadInput
from workers.model.messages.detection import SEQUENCE_FRAMES, SEQUENCE_SIDE_PX, VIEW_PX, Detection

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import; the switch in the API comes too late

import onnxruntime

DETECTORS = ("scan", "verify", "paper")
ROLES = (*DETECTORS, "judge", "sequence")
SEQUENCE_SHAPE = SEQUENCE_FRAMES, SEQUENCE_SIDE_PX, SEQUENCE_SIDE_PX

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
        if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].shape[1] not in (3, 4):
            shapes = " and ".join(str(each.shape) for each in inputs)
            raise ValueError(f"its input has the shape {shapes}, not [batch, 3, height, width]")
        self._input, self.channels = inputs[0].name, inputs[0].shape[1]  # a fourth is the change since an earlier frame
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
        shape = self.run(np.zeros((1, self.channels, 64, 96), np.float32)).shape
        if shape not in ((1, 6, 64 // CELL_PX, 96 // CELL_PX), (1, len(anchor_corners(64, 96)), 6)):
            raise ValueError(f"its output has the shape {list(shape)}, not six values for each cell or anchor")

    def run(self, batch: np.ndarray) -> np.ndarray:
        """The raw output for NCHW pictures."""
        return self._session.run(None, {self._input: batch[:, : self.channels].astype(self._input_type, copy=False)})[0]

    def detect(self, pictures: Sequence[np.ndarray], floor: float) -> list[list[Detection]]:
        """For each BGR picture, all of one size: what scores at least `floor` as a drone or as another flier."""
        if self.foreign:
            return self.foreign.detect([picture[..., :3] for picture in pictures], floor)
        if not len(pictures):
            return []
        batch = as_batch(pictures, self.channels)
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
        self._input, self._input_type, self.channels = "grey", np.float32, SEQUENCE_FRAMES
        if [each.name for each in self._session.get_inputs()] != [self._input]:
            raise ValueError("it has no input 'grey'")
        if (shape := self.run(np.zeros((2, *SEQUENCE_SHAPE))).shape) != (2,):
            raise ValueError(f"its output has the shape {list(shape)}, not one value for each sequence")


class JudgeNetwork(Network):
    """Names what one view shows. `run` gives the logits of nothing, a drone, and another flier."""

    KIND = "judge"

    def _recognise(self) -> None:
        self._input, self._input_type, self.channels = "bgr", np.float32, 3
        if (shape := self.run(np.zeros((1, 3, VIEW_PX, VIEW_PX))).shape) != (1, 3):
            raise ValueError(f"its output has the shape {list(shape)}, not three values for each view")


def judge(network: Network, view: np.ndarray) -> tuple[float, float]:
    """The chances of a drone and of another flier. Views go singly, since a batch would share its integer range."""
    logits = network.run(view.transpose(2, 0, 1)[None])[0].astype(float)
    odds = np.exp(logits - logits.max())
    return float(odds[1] / odds.sum()), float(odds[2] / odds.sum())


def open_network(role: str, path: Path, threads: int = 1) -> Network:
    return {"judge": JudgeNetwork, "sequence": SequenceNetwork}.get(role, Network)(path, threads)


def model_paths(model: Path | None) -> dict[str, Path]:
    """The file for each role. One file does all the detecting; a folder replaces the networks that it holds."""
    shipped = {role: resources.path(f"models/{role}.onnx") for role in ROLES}
    if model is None:
        return shipped
    if not model.is_dir():
        return shipped | dict.fromkeys(DETECTORS, model)
    held = {role: path for role in ROLES if (path := model / f"{role}.onnx").exists()}
    if not held and not (model / "verdict.json").exists():
        raise BadInput(f"The folder {model} holds none of {', '.join(f'{role}.onnx' for role in ROLES)}.")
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
