"""Plans for the object that the camera attends to: a follow, a coast, a search or an inspection."""

import math
from collections import deque

from workers.control.estimation.estimator import Estimator
from workers.control.estimation.motors import ZOOM
from workers.control.estimation.observation import Observation
from workers.control.estimation.target_state import TargetState
from workers.control.modes import COAST_S, Coasting, Inspecting, Searching, State, attended_track, target_of
from workers.control.pointing.framing import DODGE_PER_S2, WANTED_WIDTH, Framing, fov_to_hold, offset_deg
from workers.control.pointing.goal import SLEW_DPS, WIDEST_DEG, Goal, PixelGoal, Progress
from workers.control.pointing.servo import ZOOM_RESPONSE_S
from workers.control.safety.limits import LimitReason, PointingLimits
from workers.control.safety.sun import KEPT_DEG
from workers.model.geometry import Bearing

INSPECTED_PX = 64  # what an inspection brings a candidate to
CLOSING_VIEWS_PER_S, LEAST_CLOSING_DPS = 1.0, 12.0  # faster than this blurs the target and shakes off the tracker
REACTION_S = 0.12  # what the filter and the servo add to the delay and the lag
STALL_UNNOTICED_S = 1.8
VISIBLE_PX = 9  # a search first widens only as far as leaves the target this large
NARROW_SEARCH_S = 3.5
STRAY_DPS, STRAY_DPS2 = 1.0, 2.0  # how fast the doubt about a lost target's place grows
LONGEST_GLARE_S = 20.0


class PursuitPlanner:
    def __init__(self, estimator: Estimator, limits: PointingLimits) -> None:
        self.target: TargetState | None = None  # of the followed track, when it was last seen
        self.limit = LimitReason.NONE  # what held the camera back then
        self.observation = Observation(-math.inf, (1920, 1080), None, None)  # the newest
        self._estimator, self._limits = estimator, limits
        self._followed: int | None = None
        self._attended: int | None = None
        self._history: deque[TargetState] = deque(maxlen=120)
        self._framing = Framing(0.0)
        self._held_fov_deg = 0.0
        self._widened_for_s = -math.inf

    @property
    def aspect(self) -> float:
        return self.observation.size[1] / self.observation.size[0]

    def see(self, state: State, observation: Observation, limit: LimitReason) -> None:
        """Pass the observation to the estimator, whose target is whichever track the state attends to."""
        estimator, self.observation = self._estimator, observation
        if (followed := target.track if (target := target_of(state)) else None) != self._followed:
            self._followed, self.target = followed, None
            self._history.clear()
        if any(estimator.camera.stuck) and self._history:
            # While the camera was wrongly thought to turn, the target seemed to race ahead of it.
            sound = [each for each in self._history if each.time_s < observation.time_s - STALL_UNNOTICED_S]
            self.target = sound[-1] if sound else self.target
            self._history.clear()
        if (attended := attended_track(state)) != self._attended:
            self._attended, self._framing = attended, Framing(estimator.pose(estimator.model.time_s).fov_deg)
            estimator.filters.drop_target()
        estimator.see(observation)
        model = estimator.model
        if observation.box and model.target:
            pose = model.pose_at(model.time_s)
            seen = pose.bearing_of(observation.box.centre, observation.size)
            self._framing.check(model.time_s, offset_deg(pose, seen))
            self._held_fov_deg = pose.fov_deg
            if not isinstance(state, Inspecting):
                self.target, self.limit = model.target, limit
                self._history.append(model.target)
        elif model.target and model.time_s - model.target.time_s > COAST_S:
            estimator.filters.drop_target()

    def goal(self, state: State, progress: Progress, now_s: float) -> Goal | PixelGoal:
        model, site, (width_px, _) = self._estimator.model, self._limits.site, self.observation.size
        if site.profile == "paper":
            return PixelGoal(self.observation.box, self.observation.size)
        inspecting, lost = isinstance(state, Inspecting), isinstance(state, Coasting | Searching)
        if (path := model.target if inspecting else self.target) is None:
            return Goal(fov_deg=None if inspecting else WIDEST_DEG)
        pose = model.pose_at(now_s)
        steady_s = _steady_for_s(path, self._limits.sun(now_s)) if lost else COAST_S
        offset = offset_deg(pose, path.at(now_s, steady_s))
        self._framing.expect(now_s, offset)
        width = INSPECTED_PX / width_px if inspecting else WANTED_WIDTH
        fov_deg = self._framing.fov_deg(path, offset, model.delay_s + model.lag_s + REACTION_S, self.aspect, width)
        widen = False
        if lost:
            self._framing.shake(path)
            search_deg = _search_fov_deg(path, now_s + ZOOM_RESPONSE_S - path.time_s, width_px, self.aspect)
            fov_deg = max(fov_deg, search_deg, self._held_fov_deg)
            unsure = not self._estimator.readings.believed(ZOOM) and self._widened_for_s != path.time_s
            if unsure and search_deg >= model.lens.fov_deg(0.0):  # the zoom may be tighter than is thought
                self._widened_for_s, widen = path.time_s, True
        top_dps = max(LEAST_CLOSING_DPS, CLOSING_VIEWS_PER_S * pose.fov_deg)
        if progress.remaining_deg > pose.fov_deg:  # it is out of view, so there is no picture to spoil
            top_dps = SLEW_DPS
        return Goal(path, fov_deg, top_dps, steady_s, widen=widen)


def _steady_for_s(target: TargetState, sun: Bearing | None) -> float:
    """How long a lost target is taken to keep its speed: through the coast, and until it is out of the sun."""
    age_s = COAST_S
    while sun and age_s < LONGEST_GLARE_S and target.at(target.time_s + age_s).apart_deg(sun) < KEPT_DEG:
        age_s += 1.0
    return age_s


def _search_fov_deg(target: TargetState, age_s: float, width_px: int, aspect: float) -> float:
    """Wide enough to hold wherever the target may have gone since its last sighting was exposed."""
    stray_dps2 = max(STRAY_DPS2, DODGE_PER_S2 * target.size_deg)
    stray_deg = (STRAY_DPS + target.speed_dps / 4) * age_s + stray_dps2 * age_s**2 / 2
    fov_deg = fov_to_hold(stray_deg, stray_deg, aspect)
    if age_s % (3 * NARROW_SEARCH_S) < NARROW_SEARCH_S and target.size_deg:
        return min(fov_deg, target.size_deg * width_px / VISIBLE_PX)
    return fov_deg
