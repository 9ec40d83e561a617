"""The moves of a calibration. Each is a generator that gives the drive for one step of control at a time."""

import math
from collections.abc import Callable, Generator
from functools import partial

import numpy as np

from workers.calibration.scenery_tracker import Shot
from workers.calibration.survey import BETTER_VIEW, CalibrationLog, CannotCalibrate, Span, Turning, survey_turning
from workers.calibration.zooming import Zooming, survey_zoom
from workers.control.estimation.motors import PAN, STILL, TILT, ZOOM, SpeedTable, speed_tables_of
from workers.model.camera import CameraCalibration
from workers.model.driver import Capabilities, Drive
from workers.model.geometry import clamp

FIRST_WAIT_S, LONGEST_WAIT_S = 1.1, 1.6  # for the picture to answer, while its delay is unknown
STEP_S = 0.3
EVERY_STEP_UP_TO = 12
FASTEST_MEASURED = (1.3, 0.8)  # picture widths a second, in pan and tilt
SWEEP_WIDTHS = 0.25
SWEEP_S = 3.0
TRIP_DPS = 13.0  # slow steps are the surest
LONGEST_ZOOM_S = 14.0
MOVED_WIDTHS = 0.004
AXIS_NAMES = ("pan", "tilt")

Doing = Generator[Drive]


def _drive(axis: int, step: int) -> Drive:
    return Drive(*(step if each == axis else 0 for each in (PAN, TILT, ZOOM)))


class Routine:
    def __init__(self, guess: CameraCalibration, capabilities: Capabilities, record: CalibrationLog) -> None:
        self._now_s = 0.0
        self.progress, self.doing = 0.0, "Waiting for the camera"
        self.turning: Turning | None = None
        self.calibration: CameraCalibration | None = None
        self._guess, self._capabilities, self._record = guess, capabilities, record
        self._speed_tables = speed_tables_of(guess, capabilities)
        self._wait_s = FIRST_WAIT_S

    def set_time(self, now_s: float) -> None:
        self._now_s = now_s

    def run(self) -> Doing:
        self._say(0.02, "Zooming out")
        yield from self._go_wide()
        self._check_view()
        spans = []
        for axis in (PAN, TILT):
            self._say(0.08 + 0.3 * axis, f"Measuring {AXIS_NAMES[axis]}")
            started_s = self._now_s
            yield from self._exercise(axis)
            spans.append((started_s, self._now_s))
        turning = self.turning = survey_turning(self._record, (spans[PAN], spans[TILT]), self._guess)
        self._wait_s = turning.delay_s + 3 * turning.lag_s + 0.1
        zooming = (
            (yield from self._measure_zoom(turning)) if self._speed_tables[ZOOM].top_step else Zooming.fixed(turning)
        )
        for _ in range(2):  # the second puts right any command of the first that went out late
            since_deg = self._record.turned_deg(turning.axes, (spans[TILT][1], self._now_s))
            yield from self._turn_by(-turning.strayed_deg - since_deg, turning)
            yield from self._hold(STILL, 0.25)
        yield from self._hold(STILL, 3 * turning.lag_s)
        self.calibration = CameraCalibration(
            *turning.axes,
            fov=zooming.fov,
            zoom_speeds=zooming.speeds,
            delay_s=round(turning.delay_s, 3),
            lag_s=round(turning.lag_s, 3),
            zoom_lag_s=zooming.lag_s,
            name=self._guess.name,
            calibrated=True,
        )

    def _say(self, progress: float, doing: str) -> None:
        self.progress, self.doing = progress, doing

    def _hold(self, drive: Drive, seconds: float, until: Callable[[], bool] = lambda: False) -> Doing:
        end_s = self._now_s + seconds
        while self._now_s < end_s and not until():
            yield drive

    def _recent(self, seconds: float) -> list[Shot]:
        return self._record.footage.since(self._now_s - seconds)

    def _check_view(self) -> None:
        shots = self._recent(0.5)
        if sum(shot.held for shot in shots) <= len(shots) / 2:
            raise CannotCalibrate(f"There is too little detail in the picture. {BETTER_VIEW}")

    def _exercise(self, axis: int) -> Doing:
        step, pace = yield from self._probe(axis)
        if axis == PAN:  # one long turn, for the perspective
            self._record.footage.rekey()
            sweep_step = self._speed_tables[PAN].nearest(
                self._speed_tables[PAN].nominal, self._nominal(step) * 0.25 / pace
            )
            sweep_s = min(SWEEP_S / 2, SWEEP_WIDTHS / pace * self._nominal(step) / self._nominal(sweep_step or step))
            for way in (1, -1):
                yield from self._hold(_drive(PAN, way * abs(sweep_step or step)), sweep_s)
            yield from self._hold(STILL, 2 * STEP_S)
        way = 1
        for step in self._steps_to_measure(axis):
            # Out and back, and then on the same way: the camera never strays by more than one hold.
            yield from self._hold(_drive(axis, way * step), STEP_S)
            way = -way
            yield from self._hold(_drive(axis, way * step), STEP_S)
            if _pace(self._recent(STEP_S)) > FASTEST_MEASURED[axis]:
                break
        yield from self._hold(STILL, self._wait_s + 0.2)

    def _nominal(self, step: int) -> float:
        return max(1e-6, float(self._speed_tables[PAN].nominal[min(abs(step), self._speed_tables[PAN].top_step)]))

    def _probe(self, axis: int) -> Generator[Drive, None, tuple[int, float]]:
        """Nudge the axis out and back until the picture moves. Returns that step, and its picture widths a second."""
        speed_table = self._speed_tables[axis]
        for rate_dps in (6.0, 25.0):
            step, started_s = max(1, abs(speed_table.nearest(speed_table.nominal, rate_dps))), self._now_s
            for way in (1, -1):
                yield from self._hold(_drive(axis, way * step), STEP_S)
            yield from self._hold(STILL, LONGEST_WAIT_S, partial(self._came_back, started_s))
            shots = self._record.footage.since(started_s)
            path = np.abs(np.cumsum([shot.shift[axis] for shot in shots]))
            if len(shots) and path.max() > MOVED_WIDTHS:
                moved_s = shots[int((path > path.max() / 4).argmax())].time_s
                self._wait_s = moved_s - started_s + 0.2
                return step, float(path.max()) / (0.8 * STEP_S)
        self._check_view()
        raise CannotCalibrate(
            f"Video is arriving but the camera ignores {AXIS_NAMES[axis]} commands: check the control address and port."
        )

    def _came_back(self, since_s: float) -> bool:
        went = sum(float(np.linalg.norm(shot.shift)) for shot in self._record.footage.since(since_s))
        return went > 3 * MOVED_WIDTHS and _pace(self._recent(0.15)) < went / 4

    def _steps_to_measure(self, axis: int) -> list[int]:
        top = (self._capabilities.pan_steps, self._capabilities.tilt_steps)[axis]
        if top <= 2 * EVERY_STEP_UP_TO + 1:
            return sorted({*range(1, min(top, EVERY_STEP_UP_TO) + 1), *range(top, EVERY_STEP_UP_TO, -3)})
        return sorted(set(np.geomspace(max(1, top / 150), top, 16).round().astype(int).tolist()))

    def _measure_zoom(self, turning: Turning) -> Generator[Drive, None, Zooming]:
        self._say(0.6, "Aiming at detail")
        right, up = self._record.footage.richest().tolist()
        aside_deg = np.degrees(np.arctan(np.array([right, up]) / turning.optics.focal))
        aside_deg[PAN] /= math.cos(math.radians(turning.tilt_deg))
        yield from self._turn_by(aside_deg, turning)
        yield from self._hold(STILL, self._wait_s)
        self._say(0.66, "Measuring zoom")
        steps_span = yield from self._zoom_staircase()
        yield from self._go_wide()
        self._say(0.78, "Measuring the field of view")
        speed_table, started_s = self._speed_tables[ZOOM], self._now_s
        self._record.footage.rekey()
        yield from self._zoom_to_end(max(1, speed_table.nearest(speed_table.nominal, 0.28)))
        sweep_span = started_s - 0.1, self._now_s
        self._say(0.9, "Going back")
        yield from self._go_wide()
        return survey_zoom(self._record, steps_span, sweep_span, self._now_s, turning)

    def _zoom_staircase(self) -> Generator[Drive, None, Span]:
        top, started_s = self._capabilities.zoom_steps, self._now_s
        steps = sorted(set(np.linspace(1, top, 5).round().astype(int).tolist()))
        for step in steps:
            yield from self._hold(Drive(zoom=step), max(0.4, 1.0 / len(steps)))
        yield from self._hold(STILL, self._wait_s)
        return started_s - 0.1, self._now_s

    def _go_wide(self) -> Doing:
        if self._speed_tables[ZOOM].top_step:
            yield from self._zoom_to_end(-self._capabilities.zoom_steps)
        else:
            yield from self._hold(STILL, FIRST_WAIT_S)

    def _zoom_to_end(self, step: int) -> Doing:
        """Until the picture stops changing in scale. If it shows nothing: until the readings do, or for long enough."""
        speed_table, started_s = self._speed_tables[ZOOM], self._now_s
        blind_s = min(LONGEST_ZOOM_S, 2 / max(0.01, abs(speed_table.signed(speed_table.nominal, step))))

        def ended() -> bool:
            shots = self._recent(0.35)
            if len(shots) > 1 and all(shot.held for shot in shots):
                return abs(sum(shot.growth for shot in shots)) < 0.006
            _, values = self._record.reported(ZOOM, (self._now_s - 1.0, self._now_s))
            return np.ptp(values) == 0 if len(values) > 3 else self._now_s - started_s > blind_s

        yield from self._hold(Drive(zoom=step), self._wait_s + 0.4)
        yield from self._hold(Drive(zoom=step), LONGEST_ZOOM_S, ended)
        yield from self._hold(STILL, 0.15)

    def _turn_by(self, angles_deg: np.ndarray, turning: Turning) -> Doing:
        """By the speeds just measured, both axes at once."""
        steps, times_s = [], []
        for axis, angle_deg in zip(turning.axes, angles_deg.tolist(), strict=True):
            speed_table = SpeedTable(axis.speeds, int(axis.speeds[-1][0]), axis.sign)
            sure = speed_table.nominal[: np.searchsorted(np.maximum.accumulate(speed_table.nominal), TRIP_DPS) + 1]
            steps.append(speed_table.nearest(sure, clamp(angle_deg / 0.9, -TRIP_DPS, TRIP_DPS)))
            times_s.append(angle_deg / speed_table.signed(speed_table.nominal, steps[-1]) if steps[-1] else 0.0)
        yield from self._hold(Drive(*steps), min(times_s))
        last = int(np.argmax(times_s))
        yield from self._hold(_drive(last, steps[last]), max(times_s) - min(times_s))


def _pace(shots: list[Shot]) -> float:
    """Picture widths a second."""
    if len(shots) < 2 or shots[-1].time_s <= shots[0].time_s:
        return 0.0
    return sum(float(np.linalg.norm(shot.shift)) for shot in shots[1:]) / (shots[-1].time_s - shots[0].time_s)
