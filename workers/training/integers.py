"""Turns an exported network into one that computes in 8-bit integers, which CPUs run about twice as fast."""

import logging
from pathlib import Path

import numpy as np
import onnx


class _Sample:
    """The pictures by which the range of each layer's values is measured."""

    def __init__(self, pictures: np.ndarray):
        self._left = [{"bgr": pictures}]

    def get_next(self) -> dict[str, np.ndarray] | None:
        return self._left.pop() if self._left else None


def quantise(source: Path, target: Path, pictures: np.ndarray) -> None:
    """The first layer stays in floats because it is faster so, and the last because boxes need the precision."""
    from onnxruntime import quantization  # late, so that detection.network has first switched telemetry off

    model = onnx.load(source)
    _widen(model.graph)
    convolutions, rectifiers = (
        [node.name for node in model.graph.node if node.op_type == op] for op in ("Conv", "Relu")
    )
    logging.disable(logging.WARNING)  # it advises a preparation that would reorder the layers
    try:
        quantization.quantize_static(
            model,
            target,
            _Sample(pictures),
            op_types_to_quantize=["Conv", "Relu", "Add", "Resize"],
            nodes_to_exclude=[convolutions[0], rectifiers[0], convolutions[-1]],
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # with full-range weights, sums overflow on processors without VNNI
        )
    finally:
        logging.disable(logging.NOTSET)


def quantise_products(source: Path, target: Path) -> None:
    """For the judge, whose values range too widely for fixed scales: each view sets its own."""
    from onnxruntime import quantization

    logging.disable(logging.WARNING)
    try:
        quantization.quantize_dynamic(source, target, ["MatMul"], per_channel=True, reduce_range=True)
    finally:
        logging.disable(logging.NOTSET)


def _widen(graph: onnx.GraphProto) -> None:
    """Store as 32-bit floats the filters that the export stored as 16."""
    stored = {tensor.name: tensor for tensor in graph.initializer}
    for cast in [node for node in graph.node if node.op_type == "Cast" and node.input[0] in stored]:
        tensor = stored[cast.input[0]]
        tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor).astype("f"), cast.output[0]))
        graph.node.remove(cast)
