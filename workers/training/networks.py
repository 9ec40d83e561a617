"""The convolutional networks in torch. Detectors take BGR and change from 0 to 255, NCHW, in multiples of 32 px."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from workers.detection.inputs import NO_CHANGE
from workers.detection.outputs import ANCHOR_SIDES_PX
from workers.model.messages.detection import SEQUENCE_FRAMES
from workers.training.judge import Judge

CHANGE_SPREAD = 24.0
RARE_LOGIT = -5.0  # nearly every cell is background, so an untrained head starts by saying so


class _FixedDepthwise(torch.autograd.Function):
    """A depthwise convolution whose filters do not learn.

    On a CPU torch's own backward pass for these takes longer than the whole rest of the network. The gradient of the
    input is just another forward convolution, which is fast.
    """

    @staticmethod
    def forward(context: Any, features: Tensor, filters: Tensor, stride: int) -> Tensor:
        context.filters, context.stride, context.input_shape = filters, stride, features.shape
        return functional.conv2d(features, filters, None, stride, filters.shape[-1] // 2, groups=len(filters))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        gradient, filters = gradients[0], context.filters
        if context.stride > 1:
            spread = torch.empty(
                context.input_shape, dtype=gradient.dtype, device=gradient.device, memory_format=torch.channels_last
            ).zero_()
            spread[..., :: context.stride, :: context.stride] = gradient
            gradient = spread
        padding = filters.shape[-1] // 2
        return functional.conv2d(gradient, filters.flip(2, 3), None, 1, padding, groups=len(filters)), None, None


class Unit(nn.Module):
    """Convolution, batch normalisation and a rectifier. `leak` is its slope below zero: 1 makes the unit linear."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1, leak: float = 0, groups: int = 1):
        super().__init__()
        self.convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, groups=groups, bias=False)
        self.norm = nn.BatchNorm2d(outputs, momentum=0.03)
        self.leak = leak

    def forward(self, features: Tensor) -> Tensor:
        layer = self.convolution
        if layer.groups > 1 and features.requires_grad and not layer.weight.requires_grad:
            features = _FixedDepthwise.apply(features, layer.weight.to(features.dtype), layer.stride[0])
        else:
            features = layer(features)
        features = self.norm(features)
        if self.leak == 1:
            return features
        return functional.leaky_relu_(features, self.leak) if self.leak else features.relu_()


def _dense_stage(inputs: int, outputs: int, depth: int) -> list[Unit]:
    return [Unit(inputs, outputs, stride=2), *(Unit(outputs, outputs) for _ in range(depth - 1))]


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)


class CellHead(nn.Module):
    """Merges maps of stride 8, 16 and 32. For each 8 px cell: drone and other-flier logits, dx, dy, log w, log h."""

    def __init__(self, inputs: list[int], width: int, depth: int):
        super().__init__()
        self.narrow = nn.ModuleList(Unit(count, width, 1) for count in inputs)
        self.blend = Unit(width, width)
        self.refine = nn.Sequential(*(Unit(width, width) for _ in range(depth)))
        self.answer = nn.Conv2d(width, 6, 1)
        assert self.answer.bias is not None
        nn.init.constant_(self.answer.bias[:2], RARE_LOGIT)

    def forward(self, maps: list[Tensor]) -> Tensor:
        by_8, by_16, by_32 = [narrow(features) for narrow, features in zip(self.narrow, maps, strict=True)]
        return self.answer(self.refine(by_8 + _doubled(self.blend(by_16 + _doubled(by_32)))))


def _after_each(stages: nn.ModuleList, features: Tensor) -> list[Tensor]:
    return [features := stage(features) for stage in stages]


def _standardised(bgr: Tensor, mean: tuple[float, float, float], spread: float) -> Tensor:
    centre, scale = bgr.new_tensor([[*mean, NO_CHANGE], [*[1 / spread] * 3, 1 / CHANGE_SPREAD]])[..., None, None]
    return (bgr - centre) * scale


class Scan(nn.Module):
    """Sweeps whole frames: a few plain convolutions, most of them at low resolution."""

    def __init__(self) -> None:
        super().__init__()
        first = [Unit(4, 16, 6, 4), Unit(16, 16), *_dense_stage(16, 32, 2)]
        stages = first, _dense_stage(32, 64, 3), _dense_stage(64, 96, 3)
        self.stages = nn.ModuleList(nn.Sequential(*units) for units in stages)
        self.head = CellHead([32, 64, 96], width=32, depth=1)

    def forward(self, bgr: Tensor) -> Tensor:
        return self.head(_after_each(self.stages, _standardised(bgr, (128, 128, 128), 64)))


class Bottleneck(nn.Sequential):
    """MobileNetV4's block: widen, then narrow, with a depthwise filter before and between where its size is not 0."""

    def __init__(self, inputs: int, outputs: int, before: int, between: int, widening: int):
        wide, stride = inputs * widening, 1 if inputs == outputs else 2
        super().__init__(
            *([Unit(inputs, inputs, before, leak=1, groups=inputs)] if before else []),
            Unit(inputs, wide, 1),
            *([Unit(wide, wide, between, stride, groups=wide)] if between else []),
            Unit(wide, outputs, 1, leak=1),
        )
        self.residual = stride == 1

    def forward(self, features: Tensor) -> Tensor:
        change = super().forward(features)
        return features + change if self.residual else change


class Verify(nn.Module):
    """Judges crops. The trunk is MobileNetV4-Conv-S, whose ImageNet weights the shipped network descends from."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = Unit(4, 32, stride=2)
        by_8 = [Unit(32, 32, stride=2), Unit(32, 32, 1), Unit(32, 96, stride=2), Unit(96, 64, 1)]
        by_16 = [(64, 96, 5, 5, 3), *[(96, 96, 0, 3, 2)] * 4, (96, 96, 3, 0, 4)]
        by_32 = [(96, 128, 3, 3, 6), (128, 128, 5, 5, 4), (128, 128, 0, 5, 4), (128, 128, 0, 5, 3)]
        by_32 += [(128, 128, 0, 3, 4)] * 2
        deep = [nn.Sequential(*(Bottleneck(*shape) for shape in shapes)) for shapes in (by_16, by_32)]
        self.stages = nn.ModuleList([nn.Sequential(*by_8), *deep])
        self.head = CellHead([64, 96, 128], width=64, depth=2)

    def forward(self, bgr: Tensor) -> Tensor:
        return self.head(_after_each(self.stages, self.stem(_standardised(bgr, (103.5, 116.3, 123.7), 57.6))))

    def fix_general_filters(self) -> None:
        """Stop training the depthwise filters: they suit any picture, and cost most of a step."""
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d) and layer.groups > 1:
                layer.requires_grad_(False)


def _darknet(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> Unit:
    return Unit(inputs, outputs, kernel, stride, leak=0.1)


class CrossStage(nn.Module):
    """CSPDarknet's block. Returns the input of the next block, and this scale's map for the pyramid."""

    def __init__(self, width: int):
        super().__init__()
        self.enter = _darknet(width, width)
        self.first, self.second = _darknet(width // 2, width // 2), _darknet(width // 2, width // 2)
        self.join = _darknet(width, width, 1)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        whole = self.enter(features)
        part = self.first(whole.chunk(2, dim=1)[1])
        joined = self.join(torch.cat([self.second(part), part], dim=1))
        return functional.max_pool2d(torch.cat([whole, joined], dim=1), 2), joined


class Paper(nn.Module):
    """The paper's YOLOv4-tiny. For each anchor: background and drone logits, and four corner offsets in pixels."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(_darknet(3, 32, stride=2), _darknet(32, 64, stride=2))
        self.blocks = nn.ModuleList(CrossStage(width) for width in (64, 128, 256))
        self.neck = nn.Sequential(_darknet(512, 512), _darknet(512, 256, 1))
        self.up_to_16, self.up_to_8 = _darknet(512, 128, 1), _darknet(256, 64, 1)
        self.heads = nn.ModuleList()
        for inputs, width in (64, 128), (192, 256), (448, 256):
            answer = nn.Conv2d(width, 12, 1)
            assert answer.bias is not None
            nn.init.normal_(answer.weight, std=0.003)
            nn.init.constant_(answer.bias[1::6], RARE_LOGIT)
            self.heads.append(nn.Sequential(_darknet(inputs, width), answer))

    def forward(self, bgr: Tensor) -> Tensor:
        features, sides = self.stem(bgr[:, :3] / 64 - 2), []
        for block in self.blocks:
            features, side = block(features)
            sides.append(side)
        by_32 = self.neck(features)
        by_16 = self.up_to_16(torch.cat([_doubled(by_32), sides[2]], dim=1))
        by_8 = self.up_to_8(torch.cat([_doubled(by_16), sides[1]], dim=1))
        by_16 = torch.cat([by_16, functional.max_pool2d(by_8, 2)], dim=1)
        by_32 = torch.cat([by_32, functional.max_pool2d(by_16, 2)], dim=1)
        scales = []
        for head, features, side_px in zip(self.heads, (by_8, by_16, by_32), ANCHOR_SIDES_PX.values(), strict=True):
            rows = head(features).float().permute(0, 2, 3, 1).reshape(bgr.shape[0], -1, 6)
            scales.append(rows * rows.new_tensor([1, 1, *[side_px / 2] * 4]))
        return torch.cat(scales, dim=1)


class Sequencer(nn.Module):
    """Takes twelve grey squares centred on one small object, and gives the log odds that it is a drone.

    It sees each square against its own rim, and with the object's contrast made positive and near 1. So it cannot go by
    the sky, the exposure or the kind of camera, but only by the outline and how that changes.
    """

    def __init__(self) -> None:
        super().__init__()
        self.each = nn.Sequential(Unit(2, 16), Unit(16, 16, stride=2), Unit(16, 32, stride=2), Unit(32, 48, stride=2))
        self.over_time = nn.Sequential(Unit(4 * 48, 64, 1), Unit(64, 64, stride=2), Unit(64, 64))
        self.answer = nn.Conv2d(64, 1, 1)

    def forward(self, grey: Tensor) -> Tensor:
        rim = torch.cat([grey[:, :, 0], grey[:, :, -1], grey[..., 0], grey[..., -1]], dim=2)
        contrast = grey - rim.mean(dim=2)[..., None, None]
        core = contrast[:, :, 5:11, 5:11]
        strength = core.abs().mean(dim=1, keepdim=True).amax(dim=(2, 3), keepdim=True) + 2
        contrast = contrast * core.mean(dim=(1, 2, 3), keepdim=True).sign() / strength
        change = 2 * (contrast - contrast.mean(dim=1, keepdim=True))
        squares = torch.stack([contrast, change], dim=2).clamp(-3, 3).flatten(0, 1)
        outlines = self.each(squares).reshape(-1, SEQUENCE_FRAMES, 1, 4 * 48).permute(0, 3, 2, 1)
        return self.answer(self.over_time(outlines).mean(dim=3, keepdim=True)).flatten()


ARCHITECTURES: dict[str, type[nn.Module]] = {
    "scan": Scan,
    "verify": Verify,
    "paper": Paper,
    "judge": Judge,
    "sequence": Sequencer,
}
