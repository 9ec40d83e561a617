"""One network with its optimisers."""

import torch
from torch import Tensor, nn

from workers.training.losses import anchor_loss, cell_loss, sequence_loss, view_loss
from workers.training.networks import Unit

MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Jordan and others, "Muon", 2024


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Bring every singular value near 1, so that a step moves as far in rare directions as in common ones."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T * (matrix.shape[0] / matrix.shape[1]) ** 0.5
    first, second, third = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=second, alpha=third), matrix, beta=first)
    return matrix


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class Learner:
    """Filters learn by Muon and keep unit length, so `rate` is the angle that a step turns them. The rest use Adam."""

    def __init__(self, network: nn.Module, device: torch.device, keep_statistics: bool):
        self.network = network.to(device).to(memory_format=torch.channels_last)
        self._device, self._bfloat16 = device, _has_fast_bfloat16(device)
        units = [unit for unit in network.modules() if isinstance(unit, Unit)]
        for unit in units:
            unit.train(unit.norm.weight.requires_grad and not keep_statistics)
        self._filters = [unit.convolution.weight for unit in units if unit.convolution.weight.requires_grad]
        self._velocities = [torch.zeros_like(filters) for filters in self._filters]
        taken = set(self._filters)
        rest = [weight for weight in network.parameters() if weight.requires_grad and weight not in taken]
        self._adam = torch.optim.Adam(rest, fused=True)

    def fix_statistics(self) -> None:
        self.network.eval()

    def step(self, pictures: Tensor, labels: Tensor, rate: float) -> tuple[float, Tensor]:
        """Learn from one batch. Return its loss, and the drone logit of each background cell."""
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._bfloat16):
            output = self.network(pictures).float()
        if output.dim() == 3:
            loss, background = anchor_loss(output, labels, pictures.shape[-1])
        else:
            loss, background = {1: sequence_loss, 2: view_loss, 4: cell_loss}[output.dim()](output, labels)
        self.network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 10, foreach=True)
        self._adam.param_groups[0]["lr"] = rate / 2
        self._adam.step()
        self._turn_filters(rate)
        return loss.item(), background

    @torch.no_grad()
    def _turn_filters(self, rate: float) -> None:
        for filters, velocity in zip(self._filters, self._velocities, strict=True):
            assert filters.grad is not None
            velocity.lerp_(filters.grad, 1 - MOMENTUM)
            ahead = filters.grad.lerp_(velocity, MOMENTUM).permute(0, 2, 3, 1)
            turn = _orthogonalised(ahead.flatten(1).to(torch.bfloat16 if self._bfloat16 else torch.float32))
            filters.sub_(turn.reshape(ahead.shape).permute(0, 3, 1, 2), alpha=rate)
            filters.div_(torch.linalg.vector_norm(filters, dim=(1, 2, 3), keepdim=True).clamp(min=1e-6))

    def state(self) -> dict:
        return {"network": self.network.state_dict(), "adam": self._adam.state_dict(), "velocities": self._velocities}

    def restore(self, state: dict) -> None:
        self.network.load_state_dict(state["network"])
        self._adam.load_state_dict(state["adam"])
        self._velocities = [velocity.to(self._device) for velocity in state["velocities"]]
