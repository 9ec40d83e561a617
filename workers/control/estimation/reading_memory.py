"""What control has learned of its camera's readings, kept for the control that takes over if it dies."""

import math

from workers.control.estimation.estimator import Estimator
from workers.control.estimation.motors import AXES, PAN, TILT, ZOOM
from workers.control.estimation.process_model import POSITION
from workers.control.estimation.readings import WIDE
from workers.model.driver import Reading
from workers.model.geometry import wrap_deg
from workers.model.messages.control import ReadingMark, ReadingsLearned
from workers.model.stage import Message

PERIOD_S = 0.2


class ReadingMemory:
    def __init__(self, estimator: Estimator) -> None:
        self._estimator = estimator
        self._told, self._told_s = ReadingsLearned(), -math.inf
        self._inherited: tuple[ReadingMark, ...] = ()  # until the first reading

    def news(self, now_s: float) -> list[Message]:
        if now_s - self._told_s < PERIOD_S:
            return []
        before, self._told_s = self._told, now_s
        self._told = ReadingsLearned(self._overruled(), self._inherited or self._marks())
        return [] if self._told == before else [self._told]

    def recall(self, learned: ReadingsLearned) -> None:
        self._told, self._inherited = ReadingsLearned(learned.overruled, learned.marks), learned.marks
        for axis in learned.overruled:
            self._estimator.readings.overrule(axis)

    def place(self, reading: Reading, now_s: float) -> None:
        """Before the estimator is given it: the camera may have gone on turning since the last control's last word."""
        values = reading.pan_deg, reading.tilt_deg
        if not self._inherited or values == (None, None):
            return
        estimator, marks, self._inherited = self._estimator, self._inherited, ()
        angles_deg = list(estimator.model.motors_at(now_s).positions)
        for mark in marks:
            if (value := values[mark.axis]) is not None and math.isfinite(change := value - mark.reading):
                # The pan seam may lie at 360 reported degrees, or at 360 true ones.
                turn_deg = min(wrap_deg(change) / mark.gain, wrap_deg(change / mark.gain), key=abs)
                angles_deg[mark.axis] = mark.angle_deg + turn_deg
        positions = angles_deg[PAN], angles_deg[TILT], angles_deg[ZOOM]
        estimator.refit(estimator.camera.calibration, positions, known_place=True)

    def _overruled(self) -> tuple[int, ...]:
        readings, zoom = self._estimator.readings, self._estimator.model.state.mean[POSITION + ZOOM]
        zoomed = readings.heard(ZOOM) and abs(zoom - self._estimator.log.readings[ZOOM].last) > WIDE
        return tuple(
            axis
            for axis in AXES
            if not readings.ever_believed[axis] and (readings.false(axis) or (axis == ZOOM and zoomed))
        )

    def _marks(self) -> tuple[ReadingMark, ...]:
        model = self._estimator.model
        return tuple(
            ReadingMark(axis, value, float(angle_deg), model.reading_gain(axis))
            for axis, (_, value) in self._estimator.filters.newest.items()
            if not model.camera.calibration.calibrated and (angle_deg := model.position_of(axis, value)) is not None
        )
