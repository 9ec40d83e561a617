"""Fits the model of a motor to what it was told and what it then did."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

DELAYS_TRIED_S = np.arange(0.0, 1.5, 0.05)
GENTLE_DPS = 6.0
REVERSAL_S = 0.25


def minimise(misses: Callable[[np.ndarray], np.ndarray], start: Sequence[float], stride: float) -> np.ndarray:
    """Gauss-Newton on a few parameters, none of which changes by more than `stride` in one round."""
    best = np.array(start, float)
    for _ in range(10):
        here, nudge = misses(best), stride / 100
        slopes = np.array([(misses(best + nudge * unit) - here) / nudge for unit in np.eye(len(best))]).T
        change = np.linalg.lstsq(slopes, -here)[0]
        best += change / max(1.0, np.abs(change).max() / stride)
        if np.abs(change).max() < nudge:
            break
    return best


class Orders:
    """The steps that one axis was sent."""

    def __init__(self, times_s: Sequence[float], steps: Sequence[int]) -> None:
        signed = np.array(steps, int)
        self.steps = np.unique(np.abs(signed[signed != 0]))
        in_force = np.sign(signed)[:, None] * (np.abs(signed)[:, None] == self.steps)
        changes = np.diff(in_force, axis=0, prepend=0)
        changed = changes.any(axis=1)
        self._times_s, self._changes = np.array(times_s)[changed], changes[changed]

    def travel(self, times_s: np.ndarray, lag_s: float) -> np.ndarray:
        """For each time and step, the distance made at that step so far, if its speed is 1."""
        lag_s = max(lag_s, 1e-3)
        since_s = np.maximum(0.0, times_s[:, None] - self._times_s)
        return (since_s - lag_s * (1 - np.exp(-since_s / lag_s))) @ self._changes


@dataclass(frozen=True, slots=True)
class Moves:
    """How far one axis went between pairs of moments."""

    orders: Orders
    starts_s: np.ndarray
    ends_s: np.ndarray
    amounts: np.ndarray

    @property
    def paces(self) -> np.ndarray:
        """The size of the moves round each one, a second."""
        return _smoothed(np.abs(self.amounts), 15) / np.median(self.ends_s - self.starts_s)

    def only(self, chosen: np.ndarray) -> Moves:
        return Moves(self.orders, self.starts_s[chosen], self.ends_s[chosen], self.amounts[chosen])

    def gentle(self) -> Moves:
        """Real heads limit their acceleration, so only slow moves show their delay and lag truly."""
        return self.only(self.paces <= max(GENTLE_DPS, np.quantile(self.paces, 0.4)))

    def fastest_reached(self) -> float:
        """The speed that could be reversed within one hold, by the greatest change of speed that was seen."""
        frame_s = float(np.median(self.ends_s - self.starts_s))
        rates, apart = _smoothed(self.amounts, 5) / frame_s, max(1, round(REVERSAL_S / frame_s))
        return float(np.abs(rates[apart:] - rates[:-apart]).max()) / 2

    def fit(self, delay_s: float, lag_s: float) -> tuple[np.ndarray, np.ndarray]:
        """The signed speed of each step (NaN if it was hardly seen), and each move's miss as a share of the moves
        round it. Slow moves thus count as much as fast ones: they are the ones that following uses.
        """
        made = self.orders.travel(self.ends_s - delay_s, lag_s) - self.orders.travel(self.starts_s - delay_s, lag_s)
        sizes = np.abs(self.amounts)
        scale = _smoothed(sizes, 15) + 0.15 * sizes.mean() + 1e-9
        weights = 1 / scale
        for _ in range(2):  # the second time without the moves that were badly measured or that met an end stop
            speeds = np.linalg.lstsq(made * weights[:, None], self.amounts * weights)[0]
            misses = (self.amounts - made @ speeds) / scale
            weights = 1 / scale / np.hypot(1, misses / (4 * np.median(np.abs(misses)) + 0.05))
        return np.where(np.abs(made).sum(axis=0) > 0.15, speeds, np.nan), misses / np.hypot(1, misses)


def _smoothed(values: np.ndarray, count: int) -> np.ndarray:
    return np.convolve(values, np.ones(count) / count)[count // 2 :][: len(values)]


def fit_timing(axes: Sequence[Moves]) -> tuple[float, float, float]:
    """The delay and the lag that the axes share, and the root mean square of the misses that remain."""

    gentle = [moves.gentle() for moves in axes]

    def misses(timing: Sequence[float] | np.ndarray) -> np.ndarray:
        return np.concatenate([moves.fit(timing[0], timing[1])[1] for moves in gentle])

    rough_s = min(DELAYS_TRIED_S, key=lambda delay_s: np.square(axes[0].fit(delay_s, 0.08)[1]).sum())
    delay_s, lag_s = np.maximum(minimise(misses, (rough_s, 0.08), 0.03), 0.0).tolist()
    return delay_s, lag_s, float(np.sqrt(np.square(misses((delay_s, lag_s))).mean()))
