"""Holds what a camera claims against the picture: its readings, its zoom and its speeds."""

import math

from workers.control.estimation.estimator import Estimator
from workers.control.estimation.motors import PAN, ZOOM, slowest
from workers.control.estimation.readings import SEEN_MOVE, WIDE
from workers.control.safety.response import AXIS_NAMES
from workers.model.messages.health import Notice, Tone

JUDGE_PERIOD_S = 0.2
WINDOWS_S = (0.6, 1.0, 1.5, 2.2, 3.5)
CLEAR_ZOOM, LEAST_SHARE = 0.4, 0.12  # as logarithms of the scale: told so much, the picture must show this share
DOT_ZOOM = 1.6  # on blank sky: enough to make the box of even the smallest dot grow
ZOOMED = 0.5
COARSE_DPS = 5.0
IGNORES_SPEED = "The camera seems to ignore the speed that it is given, so it cannot follow smoothly or zoom in far."
FIXED_LENS = "The picture does not zoom, so the lens is taken to be fixed."


class ClaimCheck:
    def __init__(self, estimator: Estimator) -> None:
        self.zoom_lost = False  # after this check, only a push to the wide stop can tell where the zoom is
        self._estimator = estimator
        self._zooms = False  # the lens has shown that it does
        self._coarse = False
        self._judged_s = -math.inf

    def check(self, now_s: float) -> list[Notice]:
        estimator, self.zoom_lost = self._estimator, False
        if now_s - self._judged_s < JUDGE_PERIOD_S:
            return []
        self._judged_s, texts = now_s, self._judge_lens(now_s)
        if false := estimator.readings.judge(estimator.log, now_s):
            names = " and ".join(AXIS_NAMES[axis] for axis in false)
            texts.append(f"The camera's {names} readings do not agree with the picture, so they are not used.")
        for axis in false:
            estimator.filters.forget_readings(axis)
        if ZOOM in false and not estimator.readings.ever_believed[ZOOM] and estimator.log.readings[ZOOM].last > WIDE:
            log = estimator.log
            shrunk = (log.pictures[ZOOM].change(now_s - 1, now_s), log.target_size.change(now_s - 1, now_s))
            self.zoom_lost = abs(next((each for each in shrunk if each is not None), math.inf)) > 2 * SEEN_MOVE[ZOOM]
            if not self.zoom_lost:  # told to zoom out, it stayed as it was
                estimator.assume_wide(now_s)
        texts += self._judge_speeds()
        return [Notice(now_s, Tone.INFO, text) for text in texts]

    def _judge_lens(self, now_s: float) -> list[str]:
        estimator, log, camera = self._estimator, self._estimator.log, self._estimator.camera
        if self._zooms or (log.idle_since(now_s - 2.0) and not camera.fixed_lens):
            return []
        scale = log.pictures[ZOOM].change(now_s - 1.0, now_s) or 0.0
        if estimator.readings.believed(ZOOM) or (abs(scale) > ZOOMED and scale * log.told(ZOOM, now_s - 2, now_s) > 0):
            self._zooms, was_fixed = True, camera.fixed_lens
            camera.set_fixed_lens(False)
            return ["The lens zooms after all."] if was_fixed else []
        if camera.fixed_lens or not self._zoom_unanswered(now_s):
            return []
        camera.set_fixed_lens(True)
        estimator.assume_wide(now_s)
        self.zoom_lost = True  # it may only have been at its tight end
        return [FIXED_LENS]

    def _judge_speeds(self) -> list[str]:
        least_dps = slowest(self._estimator.model.speeds[PAN])
        if self._coarse or least_dps < COARSE_DPS:
            return []
        self._coarse = True
        return [IGNORES_SPEED]

    def _zoom_unanswered(self, now_s: float) -> bool:
        """It was told to zoom in, and the picture stayed as it was."""
        estimator, log = self._estimator, self._estimator.log
        end_s, lens = log.newest_s - estimator.latest_answer_s, estimator.model.lens
        for start_s in (end_s - length_s for length_s in WINDOWS_S):
            told = lens.spread(0.0) - lens.spread(log.told(ZOOM, start_s, end_s))
            seen, grown = log.seen(ZOOM, start_s, now_s), log.target_size.change(start_s, now_s)
            if seen is not None and told > CLEAR_ZOOM and seen < LEAST_SHARE * told:
                return True
            if seen is None and grown is not None and told > DOT_ZOOM and abs(grown) < LEAST_SHARE * told:
                return True
        return False
