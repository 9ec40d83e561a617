"""The arithmetic of a Kalman filter, with nothing of cameras in it."""

from typing import NamedTuple

import numpy as np

TRUSTED_SIGMAS = 3.0
STALE_JACOBIAN = 0.05


class Measurement(NamedTuple):
    """One measured number."""

    innovation: float  # measured less expected
    jacobian: np.ndarray  # of the expected value, by each state
    variance: float


class KalmanState:
    def __init__(self, size: int) -> None:
        self.mean = np.zeros(size)
        self.covariance = np.zeros((size, size))

    def jacobian(self) -> np.ndarray:
        return np.zeros(len(self.mean))

    def sigma(self, index: int) -> float:
        return max(0.0, float(self.covariance[index, index])) ** 0.5

    def sigmas_off(self, measurement: Measurement) -> float:
        return (
            measurement.innovation
            / float(measurement.jacobian @ self.covariance @ measurement.jacobian + measurement.variance) ** 0.5
        )

    def add_variance(self, index: int, variance: float) -> None:
        self.covariance[index, index] += variance

    def define(self, index: int, value: float, variance: float, jacobian: np.ndarray | None = None) -> None:
        """Give one state a new value, whose error is that of other states, by `slopes`, and some of its own."""
        jacobian = self.jacobian() if jacobian is None else jacobian
        shared = self.covariance @ jacobian
        shared[index] = shared @ jacobian + variance
        self.covariance[index] = self.covariance[:, index] = shared
        self.mean[index] = value

    def confine(self, lows: np.ndarray, highs: np.ndarray) -> None:
        """Bring the mean within bounds, along with whatever its errors are tied to."""
        for index in np.flatnonzero((self.mean < lows) | (self.mean > highs)):
            excess = self.mean[index] - np.clip(self.mean[index], lows[index], highs[index])
            self.mean -= self.covariance[index] * (excess / (self.covariance[index, index] + 1e-9))
        np.clip(self.mean, lows, highs, out=self.mean)

    def predict(self, jacobian: np.ndarray) -> None:
        """Move the covariance on in time. `slopes` has a row for each of the first states; the rest stand still."""
        count = len(jacobian)
        self.covariance[:count] = jacobian @ self.covariance
        self.covariance[:, :count] = self.covariance @ jacobian.T

    def update(self, measurements: list[Measurement]) -> float:
        """Take in the clues, each with a bounded pull. Returns their log-likelihood, less a constant."""
        innovations, jacobian, variances = (np.array(column) for column in zip(*measurements, strict=True))
        shared = jacobian @ self.covariance
        spread = shared @ jacobian.T
        expected = spread.diagonal() + variances
        squares = innovations**2 / expected
        doubted = expected * np.maximum(0.0, squares / TRUSTED_SIGMAS**2 - 1)
        weights = np.linalg.solve(spread + np.diag(variances + doubted), shared)
        change = innovations @ weights
        self.mean += change
        # The slopes were taken at the old mean, so the further it moves the less the clues have really settled.
        self.covariance += STALE_JACOBIAN * np.outer(change, change) - shared.T @ weights
        self.covariance = (self.covariance + self.covariance.T) / 2
        # Student's t with four degrees of freedom, so that one wild clue cannot decide between two filters.
        return -float(2.5 * np.log1p(squares / 4).sum() + 0.5 * np.log(expected).sum())
