"""The judge in torch: DINOv2's small vision transformer (Oquab and others, 2023), tuned to name what a view shows."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from workers.model.errors import BadInput
from workers.model.messages.detection import VIEW_PX

PRETRAINED = "facebook/dinov2-small"
WIDTH, HEADS, DEPTH, PATCH_PX = 384, 6, 12, 14
GRID = VIEW_PX // PATCH_PX
FIXED_BLOCKS = 4  # they suit any picture, and leaving them alone saves a quarter of a step
HEAD_GAIN = 20.0  # the untrained head must learn much faster than the trunk, at the same rate


class Dense(nn.Module):
    """Its weight is stored as ONNX multiplies by it, and so keeps its name in the file."""

    def __init__(self, inputs: int, outputs: int):
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.zeros(inputs, outputs)), nn.Parameter(torch.zeros(outputs))

    def forward(self, rows: Tensor) -> Tensor:
        return torch.addmm(self.bias, rows, self.weight)


class AttentionBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH, 1e-6), nn.LayerNorm(WIDTH, 1e-6)
        self.attend, self.mix = Dense(WIDTH, 3 * WIDTH), Dense(WIDTH, WIDTH)
        self.widen, self.narrow = Dense(WIDTH, 4 * WIDTH), Dense(4 * WIDTH, WIDTH)
        self.gain1, self.gain2 = nn.Parameter(torch.ones(WIDTH)), nn.Parameter(torch.ones(WIDTH))

    def forward(self, tokens: Tensor) -> Tensor:
        heads = self.attend(self.norm1(tokens)).reshape(-1, GRID**2 + 1, 3, HEADS, WIDTH // HEADS)
        queries, keys, values = heads.permute(2, 0, 3, 1, 4).unbind(0)
        # Written out, since torch's fused attention learns four times as slowly on a CPU with so few tokens.
        attended = (queries @ keys.transpose(2, 3) * (WIDTH // HEADS) ** -0.5).softmax(dim=3) @ values
        tokens = tokens + self.gain1 * self.mix(attended.transpose(1, 2).reshape(-1, WIDTH))
        return tokens + self.gain2 * self.narrow(functional.gelu(self.widen(self.norm2(tokens))))


class Judge(nn.Module):
    """Takes views in BGR from 0 to 255, NCHW. Gives the logits of nothing, a drone, and another flier."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = Dense(3 * PATCH_PX**2, WIDTH)
        self.summary = nn.Parameter(torch.zeros(1, 1, WIDTH))
        self.places = nn.Parameter(torch.zeros(1, GRID**2, WIDTH))
        self.blocks = nn.Sequential(*(AttentionBlock() for _ in range(DEPTH)))
        self.norm, self.answer = nn.LayerNorm(WIDTH, 1e-6), Dense(2 * WIDTH, 3)
        self.requires_grad_(False)
        for part in *list(self.blocks)[FIXED_BLOCKS:], self.norm, self.answer:
            part.requires_grad_(True)

    def forward(self, bgr: Tensor) -> Tensor:
        patches = (bgr / 64 - 2).reshape(-1, 3, GRID, PATCH_PX, GRID, PATCH_PX).permute(0, 2, 4, 1, 3, 5)
        tokens = self.embed(patches.reshape(-1, 3 * PATCH_PX**2)).reshape(-1, GRID**2, WIDTH) + self.places
        tokens = torch.cat([self.summary.expand(tokens.shape[0], -1, -1), tokens], dim=1)
        tokens = self.norm(self.blocks(tokens.reshape(-1, WIDTH))).reshape(-1, GRID**2 + 1, WIDTH)
        middle = tokens[:, 1:].reshape(-1, GRID, GRID, WIDTH)[:, 2:-2, 2:-2].mean(dim=(1, 2))
        return self.answer(torch.cat([tokens[:, 0], middle], dim=1)) * HEAD_GAIN / 4

    @torch.no_grad()
    def load_pretrained(self) -> None:
        """Downloads the trunk on first use."""
        from huggingface_hub import hf_hub_download
        from safetensors.torch import load_file

        try:
            trunk = load_file(hf_hub_download(PRETRAINED, "model.safetensors"))
        except OSError as error:
            raise BadInput(f"A fresh judge starts from {PRETRAINED}, which cannot be downloaded: {error}") from None
        places = trunk["embeddings.position_embeddings"]
        square = places[:, 1:].unflatten(1, (37, 37)).permute(0, 3, 1, 2)
        # The trunk took RGB, standardised as for ImageNet.
        filters = trunk["embeddings.patch_embeddings.projection.weight"].flip(1)
        mean, spread = torch.tensor([[103.5, 116.3, 123.7], [57.4, 57.1, 58.4]])[..., None, None]
        offsets = (filters * (128 - mean) / spread).sum(dim=(1, 2, 3))
        state = {
            "summary": trunk["embeddings.cls_token"] + places[:, :1],
            "places": functional.interpolate(square, (GRID, GRID), mode="bicubic").flatten(2).mT,
            "embed.weight": (filters * 64 / spread).flatten(1).T,
            "embed.bias": trunk["embeddings.patch_embeddings.projection.bias"] + offsets,
            "norm.weight": trunk["layernorm.weight"],
            "norm.bias": trunk["layernorm.bias"],
        }
        sources = {
            "attend": [f"attention.attention.{part}" for part in ("query", "key", "value")],
            **{"mix": ["attention.output.dense"], "widen": ["mlp.fc1"], "narrow": ["mlp.fc2"]},
            **{"norm1": ["norm1"], "norm2": ["norm2"]},
        }
        for number in range(DEPTH):
            theirs, ours = f"encoder.layer.{number}", f"blocks.{number}"
            for name, parts in sources.items():
                for kind in "weight", "bias":
                    state[f"{ours}.{name}.{kind}"] = torch.cat([trunk[f"{theirs}.{one}.{kind}"] for one in parts]).t()
            state |= {f"{ours}.gain{half}": trunk[f"{theirs}.layer_scale{half}.lambda1"] for half in (1, 2)}
        self.load_state_dict(state, strict=False)

    def load(self, path: Path) -> None:
        """From a file that `evader train` wrote, in floats or in integers."""
        stored = {one.name: numpy_helper.to_array(one).astype(np.float32) for one in onnx.load(path).graph.initializer}
        try:
            values = {
                name: stored[name] if name in stored else stored[f"{name}_quantized"] * stored[f"{name}_scale"]
                for name in self.state_dict()
            }
        except KeyError:
            raise BadInput(f"{path} is not Evader's own judge, so it cannot be trained.") from None
        self.load_state_dict({name: torch.tensor(value) for name, value in values.items()})
