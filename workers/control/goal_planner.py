"""Decides, for each mode, where the camera should look and how wide, and has the pilot take it there."""

import math
from collections import deque
from dataclasses import dataclass

from workers.control.estimation.delay_filter_bank import wrapped
from workers.control.estimation.motors import STILL, ZOOM
from workers.control.estimation.observation import Observation
from workers.control.estimation.process_model import Motors
from workers.control.estimation.target_state import TargetState
from workers.control.mode_machine import COAST_S, PURSUIT, ModeMachine
from workers.control.pointing.controller import PointingController
from workers.control.pointing.framing import WANTED_WIDTH, Framing, offset_deg
from workers.control.pointing.manual_drive import ManualDrive
from workers.control.pointing.paper import paper_drive
from workers.control.pointing.servo import ZOOM_RESPONSE_S
from workers.control.rounds import DWELL_S, patrol_posts, search_fov_deg, steady_for_s
from workers.control.safety.limits import SUN_PERIOD_S, LimitReason
from workers.control.safety.sun import KEPT_DEG
from workers.model.driver import Drive
from workers.model.geometry import Bearing, Box, Pose, Size
from workers.model.messages.control import Mode
from workers.model.site import Site

LOOK_PX = 48  # what a closer look brings a candidate to
CLOSING_VIEWS_PER_S, LEAST_CLOSING_DPS = 1.0, 12.0  # faster than this blurs the target and shakes off the tracker
SLEW_DPS = 70.0
REACTION_S = 0.12  # what the filter and the servo add to the delay and the lag
LONGEST_TRIP_S = 20.0
SETTLED_S = 0.4
STALL_UNNOTICED_S = 1.8
WARNING_S = 1.0  # between announcing the long way round and setting off
WIDEST_DEG = 179.0
HOMING_TRAVEL = 1.4  # without readings, only a long push is sure to end at the wide stop


@dataclass(slots=True)
class Slew:
    """A move to a fixed direction. It ends on arrival, so that a waiting camera is sent nothing."""

    bearing: Bearing
    fov_deg: float | None
    started_s: float
    automatic: bool
    away_s: float = math.inf  # when it was last not there


class GoalPlanner:
    def __init__(self, pilot: PointingController, mission: ModeMachine, site: Site) -> None:
        self.pilot, self.site = pilot, site
        self.hand = ManualDrive()
        self.start: Pose | None = None  # where the camera stood before it was first moved
        self.post: Pose | None = None  # a watch position that the operator chose by handing back
        self.slew: Slew | None = None
        self.course: TargetState | None = None  # the followed target's
        self.size: Size = (1920, 1080)
        self._mission = mission
        self._followed: int | None = None
        self._attended: int | None = None
        self._courses: deque[TargetState] = deque(maxlen=120)
        self._box: Box | None = None
        self._framing = Framing(0.0)
        self._held_fov_deg = 0.0
        self._widening_until_s = self._widened_for_s = self._patrol_due_s = -math.inf
        self._patrol_index = -1
        self._sun_due_s = -math.inf
        self._displaced = False  # the sun kept the last trip from its goal

    @property
    def _aspect(self) -> float:
        return self.size[1] / self.size[0]

    def watch_pose(self, now_s: float) -> Pose:
        return self.post or self.site.watch or self.start or self.pose(now_s)

    def pose(self, time_s: float) -> Pose:
        return wrapped(self.pilot.model.pose_at(time_s))

    def see(self, sight: Observation) -> None:
        mission, pilot = self._mission, self.pilot
        self.size, self._box = sight.size, sight.box
        if mission.followed != self._followed:
            self._followed, self.course = mission.followed, None
            self._courses.clear()
        if any(pilot.rig.stuck) and self._courses:
            # While the camera was wrongly thought to turn, the target seemed to race ahead of it.
            sound = [each for each in self._courses if each.time_s < sight.time_s - STALL_UNNOTICED_S]
            self.course = sound[-1] if sound else self.course
            self._courses.clear()
        if mission.attended != self._attended:
            self._attended, self._framing = mission.attended, Framing(self.pose(pilot.model.time_s).fov_deg)
            pilot.filters.drop_target()
        pilot.see(sight)
        model = pilot.model
        if sight.box and model.course:
            pose = model.pose_at(model.time_s)
            self._framing.check(model.time_s, offset_deg(pose, pose.bearing_of(sight.box.centre, sight.size)))
            self._held_fov_deg = pose.fov_deg
            if not mission.look:
                self.course, mission.limit_reason = model.course, pilot.limit_reason
                self._courses.append(model.course)
        elif model.course and model.time_s - model.course.time_s > COAST_S:
            pilot.filters.drop_target()

    def let_go(self) -> None:
        """Forget every move that the operator asked for."""
        self.hand.let_go()
        self._displaced = False
        self.slew = None
        self.stop_widening()

    def stop_widening(self) -> None:
        self._widening_until_s = -math.inf

    def give_up_zoom(self) -> None:
        """Leave the zoom to the operator, for as long as this follow, look or trip lasts."""
        self._mission.manual_zoom = self._mission.mode in (*PURSUIT, Mode.LOOKING)
        if self.slew:
            self.slew.fov_deg = None

    def go_wide(self, now_s: float) -> None:
        """Push until the wide stop is certain, which also tells a camera without readings where its zoom is."""
        speeds = self.pilot.model.speeds[ZOOM]
        self._widening_until_s = now_s + (HOMING_TRAVEL / speeds.max() if speeds.any() else 0.0)

    def drive(self, now_s: float, cut_off: bool) -> Drive:
        mission, pilot = self._mission, self.pilot
        pilot.limit_reason = LimitReason.NONE
        if cut_off and self.slew:
            self.slew, mission.returning = None, mission.mode is Mode.WATCHING
        if mission.mode is Mode.WATCHING and not cut_off:
            self._plan_watch(now_s)
        elif self.slew and self.slew.automatic:
            self.slew = None
        pursuing = not cut_off and (mission.mode in PURSUIT or mission.mode is Mode.LOOKING)
        pan, tilt, zoom = self.hand.deflections(now_s)
        if not (pursuing or self.slew or pan or tilt or zoom or now_s < self._widening_until_s):
            return STILL
        self.start = self.start or self.pose(now_s)
        motors = pilot.model.motors_at(now_s)
        if pursuing:
            drive = self._pursue(motors, now_s)
        elif self.slew:
            drive = self._travel(self.slew, motors, now_s)
        else:
            drive = Drive(*self.hand.turn(pilot.model, pilot.model.lens.fov_deg(motors.positions[ZOOM]), now_s))
        return Drive(drive.pan, drive.tilt, self._zoom_step(drive.zoom, motors, now_s))

    def _zoom_step(self, automatic: int, motors: Motors, now_s: float) -> int:
        pilot = self.pilot
        if by_hand := self.hand.zoom(pilot.model, motors.positions[ZOOM], now_s):
            self._widening_until_s, most = -math.inf, self.site.max_zoom
            return min(by_hand, max(0, pilot.zoom(0.0, motors, most))) if most else by_hand
        wide = ZOOM in pilot.filters.reported and motors.positions[ZOOM] <= 0.001
        if wide or (automatic > 0 and not self._mission.manual_zoom):
            self._widening_until_s = -math.inf
        if now_s < self._widening_until_s:
            return -pilot.rig.speed_tables[ZOOM].top_step
        return 0 if self._mission.manual_zoom else automatic

    def _plan_watch(self, now_s: float) -> None:
        mission = self._mission
        if mission.returning or (self.slew is None and self._must_dodge_sun(now_s)):
            mission.returning, watch = False, self.watch_pose(now_s)
            self.slew = Slew(watch.bearing, watch.fov_deg, now_s, automatic=True)
            if watch.fov_deg > 0.97 * self.pilot.model.lens.fov_deg(0.0):
                self.go_wide(now_s)
        if self.slew:
            self._patrol_due_s = now_s + DWELL_S
        elif self.site.patrol and self.post is None and now_s >= self._patrol_due_s:
            fov_deg = self.watch_pose(now_s).fov_deg
            posts = patrol_posts(self.site.patrol, fov_deg, self._aspect)
            self._patrol_index = (self._patrol_index + 1) % len(posts)
            self.slew = Slew(posts[self._patrol_index], fov_deg, now_s, automatic=True)

    def _must_dodge_sun(self, now_s: float) -> bool:
        """The sun creeps up on a camera that stands still, and later leaves its watch position free again."""
        if now_s < self._sun_due_s:
            return False
        self._sun_due_s, sun = now_s + SUN_PERIOD_S, self.pilot.fence.sun(now_s)
        return self._displaced or (sun is not None and self.pose(now_s).bearing.apart_deg(sun) < KEPT_DEG - 1)

    def _travel(self, slew: Slew, motors: Motors, now_s: float) -> Drive:
        pilot = self.pilot
        turn = pilot.turn(TargetState.fixed(slew.bearing), motors, now_s, SLEW_DPS, slew.automatic, math.inf)
        if pilot.limit_reason is LimitReason.LONG_WAY and now_s - slew.started_s < WARNING_S:
            return STILL
        zoom = pilot.zoom(slew.fov_deg, motors, self.site.max_zoom) if slew.fov_deg else 0
        near_deg = max(pilot.finest_deg(), 0.005 * pilot.model.lens.fov_deg(motors.positions[ZOOM]))
        if pilot.remaining_deg > near_deg or zoom or slew.away_s > now_s:
            slew.away_s = now_s
        # It stays until the late picture has had its say. On a moving mount it stays for good.
        settled = now_s - slew.away_s > pilot.model.delay_s + SETTLED_S
        holding = pilot.mount.moves and not self.site.patrol
        if (settled or now_s - slew.started_s > LONGEST_TRIP_S) and not holding:
            self.slew, self._displaced = None, pilot.limit_reason is LimitReason.SUN
            return STILL
        return Drive(*turn, zoom)

    def _pursue(self, motors: Motors, now_s: float) -> Drive:
        mission, pilot, model = self._mission, self.pilot, self.pilot.model
        # The paper's controller knows no fence, so it may steer only where there is none.
        if self.site.profile == "paper" and not self.site.limits and not pilot.fence.sun(now_s):
            return paper_drive(model, self._box, self.size)
        course = model.course if mission.look else self.course
        if course is None:
            return STILL if mission.look else Drive(zoom=pilot.zoom(WIDEST_DEG, motors, None))
        pose = model.pose_at(now_s)
        lost = mission.mode in (Mode.COASTING, Mode.SEARCHING)
        steady_s = steady_for_s(course, pilot.fence.sun(now_s)) if lost else COAST_S
        offset = offset_deg(pose, course.at(now_s, steady_s))
        self._framing.expect(now_s, offset)
        width = LOOK_PX / self.size[0] if mission.look else WANTED_WIDTH
        fov_deg = self._framing.fov_deg(course, offset, model.delay_s + model.lag_s + REACTION_S, self._aspect, width)
        if lost:
            self._framing.shake(course)
            fov_deg = max(fov_deg, self._search_fov_deg(course, now_s))
        top_dps = max(LEAST_CLOSING_DPS, CLOSING_VIEWS_PER_S * pose.fov_deg)
        if pilot.remaining_deg > pose.fov_deg:  # it is out of view, so there is no picture to spoil
            top_dps = SLEW_DPS
        turn = pilot.turn(course, motors, now_s, top_dps, True, steady_s)
        return Drive(*turn, pilot.zoom(fov_deg, motors, self.site.max_zoom))

    def _search_fov_deg(self, course: TargetState, now_s: float) -> float:
        model = self.pilot.model
        fov_deg = search_fov_deg(course, now_s + ZOOM_RESPONSE_S - course.time_s, self.size[0], self._aspect)
        unsure = ZOOM not in self.pilot.filters.reported and self._widened_for_s != course.time_s
        if unsure and fov_deg >= model.lens.fov_deg(0.0):  # the zoom may be tighter than is thought
            self._widened_for_s = course.time_s
            self.go_wide(now_s)
        return max(fov_deg, self._held_fov_deg)
