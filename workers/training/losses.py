"""What the networks are trained to lower. Labels are (pictures, objects, 5): kind, centre x and y, width, height."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from workers.detection.outputs import CELL_PX, anchor_corners
from workers.training.examples import DRONE, OTHER, UNSURE

MATCH_IOU, BACKGROUND_IOU = 0.5, 0.3
FAR_BELOW = -30.0
BACKGROUND_WEIGHT = 3.0  # crops hold far more fliers than any real sky does


def _focal(wrong_logit: Tensor) -> Tensor:
    return wrong_logit.sigmoid() ** 2 * functional.softplus(wrong_logit)


def sequence_loss(output: Tensor, drone: Tensor) -> tuple[Tensor, Tensor]:
    """`drone` is 1 or 0 for each sequence. No answer is rewarded for passing odds of 50 to 1."""
    return functional.binary_cross_entropy_with_logits(output, 0.02 + 0.96 * drone), output.detach()


def view_loss(output: Tensor, kinds: Tensor) -> tuple[Tensor, Tensor]:
    """A little smoothing, since some labels are wrong and some views show too little to tell."""
    return functional.cross_entropy(output, kinds, label_smoothing=0.01), output.detach()


def cell_loss(output: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Return the loss of `scan` or `verify`, and the drone logit of each cell that is clear of every object.

    An object is judged by the best of the few cells at its centre. Naming one cell would halve the score of a drone
    that sits on the line between two, and the tracker would read that as doubt.
    """
    kind = labels[..., 0, None, None]
    centre, size = labels[..., 1:3, None, None] / CELL_PX, labels[..., 3:, None, None].clamp(min=2) / CELL_PX
    rows, columns = (torch.arange(count, device=output.device) + 0.5 for count in output.shape[2:])
    offset = centre - torch.stack(torch.meshgrid(columns, rows, indexing="xy"))
    flier = (kind == DRONE) | (kind == OTHER)
    core = (offset.abs() <= (size / 10).clamp(0.75, 1.0)).all(dim=2) & flier
    bell = torch.exp(-((offset / (size / 5).clamp(min=0.7)) ** 2).sum(dim=2) / 2) * flier
    covered = (offset.abs() <= size / 2 + 1).all(dim=2)
    excused = (core | (covered & (kind == UNSURE))).any(dim=1)

    logits = output[:, :2]
    background = _focal(logits) * ((1 - bell.amax(dim=1)) ** 4 * ~excused)[:, None]
    best = torch.where(core[:, :, None], logits[:, None], FAR_BELOW).amax(dim=(3, 4))
    truth = torch.stack([labels[..., 0] == DRONE, labels[..., 0] == OTHER], dim=2)
    naming = _focal(torch.where(truth, -best, best)) * core.any(dim=(2, 3))[..., None]

    misplaced = (output[:, None, 2:4] - offset).abs().sum(dim=2) / size.mean(dim=2).clamp(min=1).sqrt()
    missized = (output[:, None, 4:] - size.log()).abs().sum(dim=2)
    share = torch.maximum(bell, core)
    boxes = (misplaced + missized) * share / share.sum(dim=(2, 3), keepdim=True).clamp(min=1)

    loss = (BACKGROUND_WEIGHT * background.sum() + naming.sum() + 0.25 * boxes.sum()) / flier.sum().clamp(
        min=len(labels) / 2
    )
    return loss, logits[:, 0].detach().masked_fill((covered & (kind > 0)).any(dim=1), FAR_BELOW)


def _iou(first: Tensor, second: Tensor) -> Tensor:
    def area(low: Tensor, high: Tensor) -> Tensor:
        sides = (high - low).clamp(min=0)
        return sides[..., 0] * sides[..., 1]

    both = area(torch.maximum(first[..., :2], second[..., :2]), torch.minimum(first[..., 2:], second[..., 2:]))
    return both / (area(first[..., :2], first[..., 2:]) + area(second[..., :2], second[..., 2:]) - both + 1e-6)


def complete_iou_loss(boxes: Tensor, truth: Tensor) -> Tensor:
    """The paper's equation 1, for rows of corners: overlap, distance between centres, and difference in shape."""
    iou = _iou(boxes, truth)
    apart = ((boxes - truth).unflatten(-1, (2, 2)).mean(dim=-2) ** 2).sum(dim=-1)
    enclosing = torch.maximum(boxes[..., 2:], truth[..., 2:]) - torch.minimum(boxes[..., :2], truth[..., :2])
    angles = [torch.atan2(*(box[..., 2:] - box[..., :2]).clamp(min=0.5).unbind(-1)) for box in (truth, boxes)]
    shape = (2 / math.pi * (angles[0] - angles[1])) ** 2
    return 1 - iou + apart / ((enclosing**2).sum(dim=-1) + 1e-6) + shape**2 / (1 - iou + shape + 1e-6)


def anchor_loss(output: Tensor, labels: Tensor, side_px: int) -> tuple[Tensor, Tensor]:
    """Return the paper's loss (softmax cross-entropy plus CIoU), and background logits by cell as `cell_loss` does."""
    anchors = output.new_tensor(anchor_corners(side_px, side_px))
    kind, centre, half = labels[..., :1], labels[..., 1:3], labels[..., 3:] / 2
    truth = torch.cat([centre - half, centre + half], dim=-1)
    overlap = _iou(anchors, truth[:, :, None])
    # A box inside several anchors overlaps them equally: the nearest wins.
    distance = (centre[:, :, None] - (anchors[:, :2] + anchors[:, 2:]) / 2).abs().sum(dim=-1)
    closest = (overlap - 1e-4 * distance).argmax(dim=2, keepdim=True)
    fit, matched = (overlap.scatter(2, closest, 1.0) * (kind == DRONE)).max(dim=1)
    positive = fit > MATCH_IOU
    negative = (fit < BACKGROUND_IOU) & ~((overlap > 0) & (kind == UNSURE)).any(dim=1)

    log_probability = output[..., :2].log_softmax(dim=-1)
    naming = -log_probability[..., 1][positive].sum() - log_probability[..., 0][negative].sum()
    wanted = truth.gather(1, matched[..., None].expand(-1, -1, 4))
    boxes = complete_iou_loss((anchors + output[..., 2:])[positive], wanted[positive]).sum()

    cells = side_px // CELL_PX
    clear = (output[..., 1] - output[..., 0]).detach().masked_fill(~negative | (fit > 0), FAR_BELOW)
    finest = clear[:, : 2 * cells**2].unflatten(1, (cells, cells, 2)).amax(dim=3)
    return (naming + boxes) / positive.sum().clamp(min=len(labels) / 2), finest
