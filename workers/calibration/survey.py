"""What calibration recorded, and what it shows of pan and tilt."""

import math
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np

from workers.calibration.fitting import Moves, Orders, fit_timing
from workers.calibration.scenery_tracker import SceneryTracker, Shot
from workers.calibration.turns import Optics, fit_optics, tilt_of, turns_deg
from workers.control.estimation.lens import Lens, fov_of
from workers.control.estimation.motors import PAN, TILT
from workers.model.camera import Axis, CameraCalibration, Table
from workers.model.driver import Sent
from workers.model.geometry import wrap_deg

WORST_MISS, ROUGH_MISS = 0.42, 0.25
ROUGH_SCALE = 0.04
DEAD_DPS = 0.08
READING_DELAYS_S = np.arange(-0.1, 0.8, 0.005)
BETTER_VIEW = "Aim at buildings, trees or other distant detail, and try again."

Span = tuple[float, float]


class CannotCalibrate(Exception):
    """The text tells the operator what to do."""


@dataclass(slots=True)
class CalibrationLog:
    footage: SceneryTracker = field(default_factory=SceneryTracker)
    sent: list[Sent] = field(default_factory=list)
    readings: tuple[list[tuple[float, float]], ...] = field(default_factory=lambda: ([], [], []))  # time and value

    def shots(self, span: Span) -> list[Shot]:
        return [shot for shot in self.footage.shots if span[0] <= shot.time_s <= span[1]]

    def orders(self, axis: int, span: Span) -> Orders:
        sent = [each for each in self.sent if span[0] <= each.time_s <= span[1]]
        steps = [(each.drive.pan, each.drive.tilt, each.drive.zoom)[axis] for each in sent]
        return Orders([each.time_s for each in sent], steps)

    def turned_deg(self, axes: tuple[Axis, Axis], span: Span) -> np.ndarray:
        """How far the commands in this span take pan and tilt."""
        turned = []
        for axis, spec in enumerate(axes):
            orders = self.orders(axis, span)
            speeds = spec.sign * np.interp(orders.steps, *np.array(spec.speeds).T)
            turned.append(orders.travel(np.array(span[1:]), 0.0)[0] @ speeds)
        return np.array(turned)

    def reported(self, axis: int, span: Span) -> tuple[np.ndarray, np.ndarray]:
        rows = [row for row in self.readings[axis] if span[0] <= row[0] <= span[1]]
        times_s, values = np.array(rows).reshape(-1, 2).T
        return times_s, values


@dataclass(frozen=True, slots=True)
class Turning:
    """All that pan and tilt showed."""

    axes: tuple[Axis, Axis]
    optics: Optics
    perspective: bool  # False if the width of the view had to be taken on trust
    delay_s: float
    lag_s: float
    reading_delay_s: float
    tilt_deg: float
    strayed_deg: np.ndarray  # pan and tilt, from where they began
    miss: float  # what the fitted motors leave unexplained, as a share of the moves
    scale_doubt: float  # the share by which the size of a reported degree may be out

    @property
    def rough(self) -> bool:
        return self.miss > ROUGH_MISS or self.scale_doubt > ROUGH_SCALE


def survey_turning(record: CalibrationLog, spans: tuple[Span, Span], guess: CameraCalibration) -> Turning:
    if optics := fit_optics(record.shots((spans[PAN][0], spans[TILT][1]))):
        return _turning(record, spans, guess, optics, perspective=True)
    turning = _turning(record, spans, guess, Optics.of(guess.fov[0][1]), perspective=False)
    # The camera's own degrees, if it reports any, are a better guide than a preset's field of view.
    focal = turning.optics.focal * abs(turning.axes[PAN].reading_scale / guess.pan.reading_scale)
    return _turning(record, spans, guess, Optics(focal), perspective=False)


def _turning(
    record: CalibrationLog, spans: tuple[Span, Span], guess: CameraCalibration, optics: Optics, perspective: bool
) -> Turning:
    shots = [record.shots(span) for span in spans]
    turns = [turns_deg(each, optics) for each in shots]
    tilt_deg = tilt_of(turns[PAN])
    if abs(tilt_deg) > 70:
        raise CannotCalibrate(f"The camera looks too steeply up or down to measure its pan. {BETTER_VIEW}")
    amounts = turns[PAN][:, PAN] / math.cos(math.radians(tilt_deg)), turns[TILT][:, TILT]
    moves = [_moves(record.orders(axis, spans[axis]), shots[axis], amounts[axis]) for axis in (PAN, TILT)]
    delay_s, lag_s, miss = fit_timing(moves)
    if miss > WORST_MISS:
        raise CannotCalibrate(
            "The picture did not move steadily with the commands. "
            "Check that the mount stands still, the camera is clear of its end stops and the video does not stutter."
        )
    axes, reading_delays_s, strayed_deg, doubts = [], [], [], []
    for axis, old in ((PAN, guess.pan), (TILT, guess.tilt)):
        speeds = moves[axis].fit(delay_s, lag_s)[0]
        sign = 1 if np.nansum(speeds) > 0 else -1
        old = old if sign == old.sign else old.mirrored()
        exposed_s = np.array([shot.time_s for shot in shots[axis]]) - delay_s
        told_deg = np.diff(moves[axis].orders.travel(exposed_s, lag_s) @ np.nan_to_num(speeds), prepend=0.0)
        path_deg = np.where(np.isfinite(amounts[axis]), amounts[axis], told_deg).cumsum()
        read_s, readings = record.reported(axis, spans[axis])
        scale, late_s, doubt = _reading_scale(read_s, readings, exposed_s, path_deg)
        table = speed_table(moves[axis].orders.steps, speeds * sign, DEAD_DPS)
        table = _continued(table, moves[axis].fastest_reached(), old.speeds)
        axes.append(Axis(table, sign, round(scale or old.reading_scale, 4), old.limits_deg))
        reading_delays_s.append(late_s)
        doubts.append(doubt)
        strayed_deg.append(wrap_deg(readings[-1] - readings[0]) * scale if scale else path_deg[-1])
    timing = delay_s, lag_s, reading_delays_s[PAN]
    return Turning(
        (axes[PAN], axes[TILT]), optics, perspective, *timing, tilt_deg, np.array(strayed_deg), miss, max(doubts)
    )


def _moves(orders: Orders, shots: list[Shot], amounts: np.ndarray) -> Moves:
    times_s, seen = np.array([shot.time_s for shot in shots]), np.isfinite(amounts[1:])
    if seen.sum() < 20:
        raise CannotCalibrate(f"The scenery was lost as the camera moved. {BETTER_VIEW}")
    return Moves(orders, times_s[:-1][seen], times_s[1:][seen], amounts[1:][seen])


def speed_table(steps: np.ndarray, speeds: np.ndarray, dead: float) -> Table:
    """It ends where the speeds could no longer be measured, which shows as a gap or a sudden fall."""
    rows = [(0.0, 0.0)]
    for step, speed in zip(steps.tolist(), speeds.tolist(), strict=True):
        if speed > dead and not rows[-1][1] and 0 < rows[-1][0] < step - 1:
            rows.append((step - 1.0, 0.0))  # the dead zone may reach this far
        if speed > 0.8 * rows[-1][1] - dead:
            rows.append((float(step), round(speed, 4) if speed > dead else 0.0))
    if not rows[-1][1]:
        raise CannotCalibrate(f"The camera's speeds could not be measured. {BETTER_VIEW}")
    return tuple(rows)


def _continued(table: Table, fastest_dps: float, guess: Table) -> Table:
    """Steps too fast to be reached or followed keep the guess's shape, scaled to meet the last that was measured."""
    rows = list(takewhile(lambda row: row[1] <= fastest_dps, table))
    if len(rows) < 3 or not rows[-1][1]:
        rows = list(table)
    last_step, last_dps = rows[-1]
    scale = last_dps / max(DEAD_DPS, float(np.interp(last_step, *np.array(guess).T)))
    return (*rows, *((float(step), round(dps * scale, 2)) for step, dps in guess if step > last_step and dps))


def _reading_scale(
    times_s: np.ndarray, readings: np.ndarray, exposed_s: np.ndarray, path_deg: np.ndarray
) -> tuple[float, float, float]:
    """True degrees for each reported one (0 if the readings say nothing), how late the readings are, and the doubt.

    The fit takes the picture's timing for exact. The opposite fit differs by the doubt, and the truth lies between.
    """
    values = np.unwrap(readings, period=360)
    if len(values) < 10 or not np.ptp(values):
        return 0.0, 0.0, 0.0
    # Differences over a moment, so that one badly measured move does not shift all that follows it.
    apart = max(1, round(0.3 * len(values) / np.ptp(times_s)))
    reported = values[apart:] - values[:-apart]
    paths = [np.interp(times_s - late_s, exposed_s, path_deg) for late_s in READING_DELAYS_S]
    turned = [path[apart:] - path[:-apart] for path in paths]
    likeness = [abs(each @ reported) / (np.linalg.norm(each) * np.linalg.norm(reported)) for each in turned]
    best = int(np.argmax(likeness))
    if likeness[best] < 0.8:
        return 0.0, 0.0, 0.0
    scale = float(turned[best] @ turned[best] / (turned[best] @ reported))
    return scale, float(READING_DELAYS_S[best]), float(likeness[best] ** -2 - 1)


def summary(calibration: CameraCalibration) -> str:
    """The speed is that of a sudden dash which the camera would still catch before it left the picture."""
    lens = Lens(calibration.fov)
    times = min(10, round(lens.times(calibration.fov[-1][1])))
    half_view_deg = fov_of(lens.spread(0.0) - math.log(times)) / 2
    speed_dps = min(half_view_deg / max(0.05, calibration.delay_s + calibration.lag_s), calibration.pan.speeds[-1][1])
    return f"Delay {calibration.delay_s * 1000:.0f} ms. Can follow {speed_dps:.0f}°/s at {times}x."
