"""What calibration's record shows of the zoom."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.polynomial import Polynomial

from workers.calibration.fitting import Moves
from workers.calibration.scenery_tracker import Shot
from workers.calibration.survey import BETTER_VIEW, CalibrationLog, CannotCalibrate, Span, Turning, speed_table
from workers.control.estimation.lens import Lens, fov_of, spread_of
from workers.control.estimation.motors import ZOOM
from workers.model.camera import Table

LONGEST_GAP_S = 0.35  # in the hold on the scenery while zooming, over which the rate is carried
LEAST_ZOOM = math.log(1.15)
FOV_ROWS = 21
ZOOM_LAGS_S = np.arange(0.0, 0.3, 0.01)
CURVE_DEGREE = 6
MISTIMINGS_S = np.arange(-0.15, 0.155, 0.005)

Curve = tuple[np.ndarray, np.ndarray]  # zoom positions, and the growth in scale at each


@dataclass(frozen=True, slots=True)
class Zooming:
    fov: Table
    speeds: Table
    lag_s: float | None

    @classmethod
    def fixed(cls, turning: Turning) -> Zooming:
        return cls(((0.0, round(turning.optics.fov_deg, 3)),), (), None)


def survey_zoom(record: CalibrationLog, steps_span: Span, in_span: Span, back_s: float, turning: Turning) -> Zooming:
    """Both spans start at the wide end. After `in_span` the zoom goes back there, by `back_s`."""
    times_s, grown, lost = _growth(record.shots(in_span))
    if lost and grown[-1] < math.log(3):
        raise CannotCalibrate(f"The scenery was lost as the camera zoomed in. {BETTER_VIEW}")
    if grown[-1] < LEAST_ZOOM:
        return Zooming.fixed(turning)
    reported, lag_s = _reported_curve(record, (in_span[0], back_s), turning), turning.lag_s
    for _ in range(2):  # without readings, the scale and the zoom's own lag each depend a little on the other
        curve = reported or _timed_curve(record.orders(ZOOM, in_span).travel(times_s - turning.delay_s, lag_s), grown)
        fov = _fov_table(*curve, lost, spread_of(turning.optics.fov_deg))
        speeds, lag_s = _zoom_speeds(record, steps_span, Lens(fov), turning.delay_s)
    return Zooming(fov, speeds, round(lag_s, 3))


def _reported_curve(record: CalibrationLog, span: Span, turning: Turning) -> Curve | None:
    """Readings that are mistimed would give one curve on the way in and another on the way out."""
    read_s, readings = record.reported(ZOOM, span)
    if len(readings) < 10 or np.ptp(readings) < 0.05:
        return None
    times_s, grown, lost = _growth(record.shots(span))
    fits = []
    for mistiming_s in (0.0,) if lost else MISTIMINGS_S:
        positions = np.interp(times_s - turning.delay_s + turning.reading_delay_s + mistiming_s, read_s, readings)
        curve = Polynomial.fit(positions, grown, CURVE_DEGREE)
        fits.append((float(np.abs(curve(positions) - grown).mean()), float(positions.max()), curve))
    _, farthest, curve = min(fits, key=lambda fit: fit[0])
    rows = np.linspace(0, min(farthest, 1.0), FOV_ROWS)
    return rows, curve(rows) - curve(0.0)


def _timed_curve(travel: np.ndarray, grown: np.ndarray) -> Curve:
    """With no readings, a position is a share of the time that the whole sweep took."""
    travel_s, grown = travel.sum(axis=1), np.maximum.accumulate(grown)
    near_end_s, nearer_end_s = np.interp(np.array([0.9, 0.97]) * grown[-1], grown, travel_s)
    rows = np.linspace(0, 1, FOV_ROWS)
    curve = np.interp(rows * (nearer_end_s + (nearer_end_s - near_end_s) * 3 / 7), travel_s, grown)
    curve[0], curve[-1] = 0.0, grown[-1]
    return rows, curve


def _fov_table(rows: np.ndarray, curve: np.ndarray, lost: bool, wide: float) -> Table:
    if lost and rows[-1] < 0.99:  # the rest is carried on from the last of the curve
        rows, curve = np.append(rows, 1.0), np.append(curve, Polynomial.fit(rows[-6:], curve[-6:], 1)(1.0))
    pairs = zip(rows.tolist(), np.maximum.accumulate(curve).tolist(), strict=True)
    return tuple((round(at, 4), round(fov_of(wide - grown), 4)) for at, grown in pairs)


def _growth(shots: list[Shot]) -> tuple[np.ndarray, np.ndarray, bool]:
    """Times, the growth in scale up to each, and whether it ends early because the scenery was lost."""
    times_s, grown, rate = [shots[0].time_s], [0.0], 0.0
    for before, shot in pairwise(shots):
        if shot.held:
            missed_s, step_s = before.time_s - times_s[-1], max(1e-3, shot.time_s - before.time_s)
            grown.append(grown[-1] + shot.growth + rate * missed_s)
            times_s.append(shot.time_s)
            rate += 0.5 * (shot.growth / step_s - rate)
        elif shot.time_s - times_s[-1] > LONGEST_GAP_S:
            return np.array(times_s), np.array(grown), True
    return np.array(times_s), np.array(grown), False


def _zoom_speeds(record: CalibrationLog, span: Span, lens: Lens, delay_s: float) -> tuple[Table, float]:
    times_s, grown, _ = _growth(record.shots(span))
    positions = np.array([lens.position(fov_of(lens.spread(0.0) - each)) for each in grown])
    free = positions[1:] < 0.97 * lens.position(0.0)
    moves = Moves(record.orders(ZOOM, span), times_s[:-1][free], times_s[1:][free], np.diff(positions)[free])
    lag_s = float(min(ZOOM_LAGS_S, key=lambda lag_s: np.square(moves.fit(delay_s, lag_s)[1]).sum()))
    return speed_table(moves.orders.steps, moves.fit(delay_s, lag_s)[0], 0.003), lag_s
