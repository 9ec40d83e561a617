"""Moves weights between ONNX files and torch, so that any model Evader wrote can be trained further."""

import warnings
from copy import deepcopy
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from workers.detection.network import SEQUENCE_SHAPE, Network
from workers.model.errors import BadInput
from workers.model.messages.detection import VIEW_PX
from workers.training.judge import Judge
from workers.training.networks import Sequencer, Unit

OPSET = 17
NUMBERED = "convolution "  # quantising reorders the nodes, so their names keep the order
EXPORT_TOLERANCE = 0.03


def blank(network: nn.Module) -> Tensor:
    """The least input that the network takes."""
    shapes: dict[type, tuple[int, ...]] = {Sequencer: SEQUENCE_SHAPE, Judge: (3, VIEW_PX, VIEW_PX)}
    return torch.zeros(2, *shapes.get(type(network), (4, 64, 64)))


def _layers_in_running_order(network: nn.Module) -> list[tuple[nn.Conv2d, nn.BatchNorm2d | None]]:
    norms = {unit.convolution: unit.norm for unit in network.modules() if isinstance(unit, Unit)}
    order: list[nn.Conv2d] = []
    layers = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d)]
    hooks = [layer.register_forward_pre_hook(lambda layer, _: order.append(layer)) for layer in layers]
    with torch.no_grad():
        network.eval()(blank(network))
    for hook in hooks:
        hook.remove()
    return [(layer, norms.get(layer)) for layer in order]


def _convolutions(path: Path) -> list[tuple[Tensor, Tensor]]:
    """The filters and biases of each convolution in the file, whether stored as floats or as integers."""
    graph = onnx.load(path).graph
    values = {tensor.name: numpy_helper.to_array(tensor).astype(np.float32) for tensor in graph.initializer}
    found: dict[int, tuple[Tensor, Tensor]] = {}
    for node in graph.node:
        if node.op_type in ("Cast", "Identity") and node.input[0] in values:
            values[node.output[0]] = values[node.input[0]]
        elif node.op_type == "DequantizeLinear" and node.input[0] in values:
            values[node.output[0]] = (values[node.input[0]].T * values[node.input[1]]).T
        elif node.op_type == "Conv" and len(node.input) == 3 and all(name in values for name in node.input[1:]):
            place = int(node.name.removeprefix(NUMBERED)) if node.name.startswith(NUMBERED) else len(found)
            found[place] = torch.tensor(values[node.input[1]]), torch.tensor(values[node.input[2]])
    return [found[place] for place in sorted(found)]


@torch.no_grad()
def load(network: nn.Module, path: Path, pictures: Tensor) -> None:
    """Make the network compute what the file does.

    The file has its batch normalisation folded away. It is unfolded with the statistics of `pictures`, so that
    training starts from the same answers whether or not those statistics then follow the batches.
    """
    if isinstance(network, Judge):
        return network.load(path)
    layers, stored = _layers_in_running_order(network), _convolutions(path)
    if stored and (added := layers[0][0].in_channels - stored[0][0].shape[1]) > 0:  # it has yet to learn from change
        stored[0] = functional.pad(stored[0][0], (0, 0, 0, 0, 0, added)), stored[0][1]
    if [layer.weight.shape for layer, _ in layers] != [filters.shape for filters, _ in stored]:
        raise BadInput(f"{path} is not one of Evader's own networks for that job, so it cannot be trained.")
    hooks = []
    for (layer, norm), (filters, bias) in zip(layers, stored, strict=True):
        if norm is None:
            layer.load_state_dict({"weight": filters, "bias": bias})
            continue
        length = filters.flatten(1).norm(dim=1).clamp(min=1e-8)
        layer.weight.copy_(filters / length.view(-1, 1, 1, 1))
        norm.load_state_dict({"weight": length, "bias": bias}, strict=False)
        hooks.append(norm.register_forward_pre_hook(_unfold))
    network(pictures)
    for hook in hooks:
        hook.remove()


def _unfold(norm: nn.BatchNorm2d, inputs: tuple[Tensor]) -> None:
    variance, mean = torch.var_mean(inputs[0], dim=(0, 2, 3))
    norm.running_mean, norm.running_var = mean, variance
    norm.bias.add_(norm.weight * mean)
    norm.weight.mul_((variance + norm.eps).sqrt())


def export(network: nn.Module, path: Path) -> None:
    """Write the network as ONNX for any batch and picture size, with its filters stored as 16-bit floats."""
    network, sample = deepcopy(network).cpu().eval(), blank(network)
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        pictures = {0: "n", 2: "height", 3: "width"}
        axes = {
            1: {"grey": {0: "n"}, "out": {0: "n"}},
            2: {"bgr": {0: "n"}, "out": {0: "n"}},
            3: {"bgr": pictures, "out": {0: "n", 1: "anchors"}},
            4: {"bgr": pictures, "out": {0: "n", 2: "rows", 3: "columns"}},
        }[network(sample).dim()]
        torch.onnx.export(
            network,
            (sample,),
            path,
            input_names=list(axes)[:1],
            output_names=["out"],
            dynamic_axes=axes,
            opset_version=OPSET,
            dynamo=False,
        )
    model = onnx.load(path)
    for place, node in enumerate(node for node in model.graph.node if node.op_type == "Conv"):
        node.MergeFrom(onnx.NodeProto(name=f"{NUMBERED}{place}"))
    for filters in model.graph.initializer:
        if len(filters.dims) == 4:
            name, stored = filters.name, f"{filters.name}.float16"
            filters.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(filters).astype(np.float16), stored))
            model.graph.node.insert(0, helper.make_node("Cast", [stored], [name], to=onnx.TensorProto.FLOAT))
    onnx.save(model, path)


def check_export(network: nn.Module, stored: Network, pictures: Tensor) -> float:
    """Return the largest difference between the scores of the file and of torch. Raise if it is more than rounding."""
    with torch.no_grad():
        expected = deepcopy(network).cpu().eval()(pictures)
    given = torch.from_numpy(stored.run(pictures.contiguous().numpy()))
    difference = (given.sigmoid() - expected.sigmoid()).abs()
    worst = float(
        difference[{1: np.s_[:], 2: np.s_[:], 3: np.s_[..., :2], 4: np.s_[:, :2]}[given.dim()]].max()
    )  # not the boxes
    if not worst < EXPORT_TOLERANCE:
        raise BadInput(f"The exported model's scores differ from torch's by {worst:.3f}, so it was not kept.")
    return worst
