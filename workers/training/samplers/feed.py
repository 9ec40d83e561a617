"""Brings batches to the trainer: made on the spot for a CPU, and by a process on each core for an accelerator."""

import multiprocessing
from collections.abc import Iterator
from itertools import count
from random import Random
from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

ACCELERATOR_BATCHES = 4  # an accelerator takes this many at once in the time of one

Batch = tuple[np.ndarray, np.ndarray]  # pictures as NHWC, and their labels


class Sampler(Protocol):
    random: Random

    def batch(self, step: int, multiple: int = 1) -> Batch: ...

    def note_mistakes(self, logits: np.ndarray) -> None:
        """What the networks made of the background of the oldest batch that has not been noted yet."""


def tensors(batch: Batch | tuple[Tensor, Tensor], device: torch.device) -> tuple[Tensor, Tensor]:
    pictures, labels = (torch.as_tensor(array).to(device) for array in batch)
    return pictures.permute(0, 3, 1, 2).float(), labels


class Feed(IterableDataset):
    """Each process has its own copy of the sampler, and is told of the mistakes made on its own batches."""

    def __init__(self, sampler: Sampler, device: torch.device, first_step: int, processes: int) -> None:
        self._sampler, self._device, self._first_step = sampler, device, first_step
        self._multiple = 1 if device.type == "cpu" else ACCELERATOR_BATCHES
        self._mistakes: list[multiprocessing.Queue] = [multiprocessing.Queue() for _ in range(processes)]
        context = "fork" if processes else None  # which shares the pictures
        self._batches = iter(DataLoader(self, None, num_workers=processes, multiprocessing_context=context))
        self._maker = 0

    def __iter__(self) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        worker = get_worker_info()
        number = worker.id if worker else 0
        self._sampler.random.seed(self._sampler.random.random() + number)
        for step in count(self._first_step + number):
            while worker and not self._mistakes[number].empty():
                self._sampler.note_mistakes(self._mistakes[number].get())
            yield number, *self._sampler.batch(step, self._multiple)

    def next(self) -> tuple[Tensor, Tensor]:
        self._maker, pictures, labels = next(self._batches)
        return tensors((pictures, labels), self._device)

    def note_mistakes(self, logits: np.ndarray) -> None:
        if self._mistakes:
            self._mistakes[self._maker].put(logits)
        else:
            self._sampler.note_mistakes(logits)

    def close(self) -> None:
        del self._batches
        for queue in self._mistakes:
            queue.cancel_join_thread()


def spare_processes(device: torch.device) -> int:
    """A CPU that learns has no core to spare, and without `fork` each process would need its own pictures."""
    can_fork = multiprocessing.get_all_start_methods()[0] != "spawn"
    return torch.get_num_threads() - 1 if device.type != "cpu" and can_fork else 0
