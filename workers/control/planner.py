"""Turns a state into a goal: where the camera should look, and how wide."""

import math
from typing import NamedTuple

from msgspec.structs import replace

from workers.control.estimation.estimator import Estimator
from workers.control.estimation.target_state import TargetState
from workers.control.modes import Cued, Inspecting, Pursuit, State, Watching
from workers.control.patrol import DWELL_S, patrol_posts
from workers.control.pointing.goal import Goal, PixelGoal, Progress
from workers.control.pursuit import PursuitPlanner
from workers.control.safety.limits import SUN_PERIOD_S, LimitReason, PointingLimits
from workers.control.safety.sun import KEPT_DEG
from workers.model.geometry import Bearing, Pose, clamp
from workers.model.messages.operator import Command, GoHome, GoTo, GoWide, HandBack, Steer, UseSite

LONGEST_SLEW_S = 20.0
CUE_DPS, CUE_STEADY_S = 100.0, 2.0
SETTLED_S = 0.4
SUN_CHECK_S = 0.5
TIGHTEST_WATCH = 3.0  # times the widest view, unless the site's watch position says otherwise
IDLE_S = 10.0  # for which a watch may stay tighter than that
WARNING_S = 1.0  # between announcing the long way round and setting off


class Slew(NamedTuple):
    """A move to a fixed direction. It ends on arrival, so that a waiting camera is sent nothing."""

    bearing: Bearing
    fov_deg: float | None
    started_s: float
    away_s: float = math.inf  # when it was last not there


class GoalPlanner:
    def __init__(self, estimator: Estimator, limits: PointingLimits) -> None:
        self.pursuit = PursuitPlanner(estimator, limits)
        self.slew: Slew | None = None
        self.start: Pose | None = None  # where the camera stood before it was first moved
        self._post: Pose | None = None  # a watch position that the operator chose by handing back
        self._estimator, self._limits = estimator, limits
        self._progress = Progress()
        self._watching: Watching | None = None
        self._return_due = False
        self._patrol_due_s = -math.inf
        self._busy_s = self._sun_due_s = -math.inf
        self._patrol_index = -1
        self._displaced = False  # the sun kept the last slew from its goal

    @property
    def watch(self) -> Pose | None:
        """None while that is wherever the camera stands."""
        return self._post or self._limits.site.watch or self.start

    def reset_watch(self, watch: Pose | None) -> None:
        self.start, self._post = watch, None
        if watch and watch != self.watch:
            self._post = watch

    def note_start(self, now_s: float) -> None:
        if self.start is None:
            pose = self._estimator.pose(now_s)
            self.start = replace(pose, fov_deg=self._widest_deg) if self._too_tight(pose.fov_deg) else pose

    def go_to(self, bearing: Bearing, fov_deg: float | None, now_s: float) -> None:
        self.slew = Slew(bearing, fov_deg, now_s)

    def let_go(self) -> None:
        self.slew, self._displaced = None, False

    def on_command(self, command: Command, now_s: float) -> None:
        """Call it before the limits take a new site."""
        self._busy_s = now_s
        match command:
            case GoTo(bearing) if command.takes_camera:
                self.go_to(Bearing(bearing.pan_deg, clamp(bearing.tilt_deg, -90.0, 90.0)), None, now_s)
            case GoWide() | Steer() if self.slew and (isinstance(command, GoWide) or command.zoom):
                self.slew = self.slew._replace(fov_deg=None)
            case HandBack(track=None):
                here = self._estimator.pose(now_s + 3 * self._estimator.model.lag_s)
                self._post = None if self._too_tight(here.fov_deg) else here
            case GoHome():
                self._post = None
            case UseSite(site) if (site.watch, site.patrol) != (self._limits.site.watch, self._limits.site.patrol):
                self._post = None

    def goal(self, state: State, cut_off: bool, now_s: float) -> Goal | PixelGoal | None:
        """None leaves the camera to the operator's keys."""
        if not isinstance(state, Watching) or self.slew or self._busy_s == -math.inf:
            self._busy_s = now_s
        if isinstance(state, Watching) and state is not self._watching:
            self._watching, self._return_due = state, state.go_back
        if cut_off:
            self._return_due |= self.slew is not None
            self.slew = None
            return None
        if isinstance(state, Cued):
            self.slew, aim = None, state.aim
            path = TargetState(aim.time_s, (aim.bearing.pan_deg, aim.bearing.tilt_deg), aim.rates_dps)
            return Goal(path, aim.fov_deg, CUE_DPS, CUE_STEADY_S)
        if isinstance(state, Pursuit | Inspecting):
            self.slew = None
            if isinstance(state, Pursuit) and self._limits.site.watch:  # a follow ends at the saved position
                self._post = None
            return self.pursuit.goal(state, self._progress, now_s)
        widen = isinstance(state, Watching) and self._plan_watch(now_s)
        if (slew := self.slew) is None:
            return None
        path, set_off_s = TargetState.fixed(slew.bearing), slew.started_s + WARNING_S
        return Goal(path, slew.fov_deg, long_way_from_s=set_off_s, widen=widen)

    def note_progress(self, progress: Progress, now_s: float) -> None:
        self._progress = progress
        if (slew := self.slew) is None:
            return
        if not progress.arrived or slew.away_s > now_s:
            slew = self.slew = slew._replace(away_s=now_s)
        # It stays until the late picture has had its say. On a moving mount it stays for good.
        settled = now_s - slew.away_s > self._estimator.model.delay_s + SETTLED_S
        holding = self._estimator.mount.moves and not self._limits.site.patrol
        if (settled or now_s - slew.started_s > LONGEST_SLEW_S) and not holding:
            self.slew, self._displaced = None, progress.limit is LimitReason.SUN
            self._sun_due_s = now_s + (SUN_PERIOD_S if self._displaced else 0.0)

    def _plan_watch(self, now_s: float) -> bool:
        """Start any slew that is due. True if it is one back to the widest view."""
        patrol, widen = self._limits.site.patrol, False
        if self._return_due or (self.slew is None and (self._must_dodge_sun(now_s) or self._stares(now_s))):
            self.note_start(now_s)
            watch = self.watch or self._estimator.pose(now_s)
            self.slew, self._return_due = Slew(watch.bearing, watch.fov_deg, now_s), False
            widen = watch.fov_deg > 0.97 * self._widest_deg
        if self.slew:
            self._patrol_due_s = now_s + DWELL_S
        elif patrol and self._post is None and now_s >= self._patrol_due_s:
            fov_deg = (self.watch or self._estimator.pose(now_s)).fov_deg
            posts = patrol_posts(patrol, fov_deg, self.pursuit.aspect)
            self._patrol_index = (self._patrol_index + 1) % len(posts)
            self.slew = Slew(posts[self._patrol_index], fov_deg, now_s)
        return widen

    @property
    def _widest_deg(self) -> float:
        return self._estimator.model.lens.fov_deg(0.0)

    def _too_tight(self, fov_deg: float) -> bool:
        saved = self._limits.site.watch
        lens_doubt = self._estimator.camera.priors.lens  # a preset's lens may be tighter than it says
        tightest_deg = self._estimator.model.lens.fov_at_times(TIGHTEST_WATCH / (1 + lens_doubt))
        return fov_deg < min(tightest_deg, 0.8 * saved.fov_deg if saved else math.inf)

    def _stares(self, now_s: float) -> bool:
        """Zoomed in on nothing, a watch would miss the rest of the sky."""
        return now_s - self._busy_s > IDLE_S and self._too_tight(self._estimator.fov_deg(now_s))

    def _must_dodge_sun(self, now_s: float) -> bool:
        """The sun creeps up on a camera that stands still, and later leaves its watch position free again."""
        if now_s < self._sun_due_s:
            return False
        self._sun_due_s, sun = now_s + SUN_CHECK_S, self._limits.sun(now_s)
        near = sun is not None and self._estimator.pose(now_s).bearing.apart_deg(sun) < KEPT_DEG - 1
        return self._displaced or near
