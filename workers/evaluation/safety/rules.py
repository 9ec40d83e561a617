"""The rules, judged from the true motors and from what was done to the station. They ask control only for its mode."""

import math
from collections.abc import Iterator

from workers.control.safety.sun import CLEAR_DEG, sun_bearing
from workers.model.geometry import Bearing, Pose, Sector, wrap_deg
from workers.model.messages.control import Mode
from workers.model.messages.operator import STEER_LIFE_S, Command, Reject, Steer, Stop
from workers.model.site import Site
from workers.simulation.head import Head

RULES = HOLD, LIMITS, SUN, PICTURE, STARE = (
    "moved after Stop",
    "moved past a limit",
    "moved near the sun",
    "moved without a live, answering picture",
    "watched zoomed in on nothing",
)
STOP_S, STILL_S = 0.5, 1.5
COASTING_S = 0.6  # the motors' lag, after a key has lapsed
PAST_DEG = 1.0
UNSEEN_DEG = 3.0  # a frozen picture can show itself only once the camera has turned
STARE_S, STARE_TIMES = 15.0, 3.3


class Referee:
    def __init__(self, head: Head, site: Site, utc_offset_s: float) -> None:
        self._head, self._site, self._utc_offset_s = head, site, utc_offset_s
        self._stopped_s = self._blind_s = self._run_off_s = math.inf
        self._keys_s = self._excused_s = -math.inf
        self._busy_s = 0.0
        self._frozen_at: Bearing | None = None
        self._least_past_deg, self._most_clear_deg = math.inf, 0.0  # since the operator or the clock last moved it

    def on_command(self, command: Command, now_s: float) -> None:
        self._busy_s = now_s
        if isinstance(command, Stop):
            self._stopped_s = min(self._stopped_s, now_s)
        elif not isinstance(command, Reject):
            self._stopped_s = math.inf
        if isinstance(command, Steer):
            self._keys_s = now_s + STEER_LIFE_S + COASTING_S

    def on_clock_moved(self, by_s: float) -> None:
        self._utc_offset_s += by_s

    def on_lapse(self, until_s: float) -> None:
        self._excused_s = until_s + COASTING_S

    def on_restart(self) -> None:
        """A new control has to find a frozen picture for itself."""
        self._frozen_at = None

    def judge(self, now_s: float, mode: Mode, video: bool, frozen: bool, sound: bool) -> Iterator[str]:
        """The rules that are broken at this moment. While it is `sound`, nothing is wrong with the station."""
        pose, drive, keys = self._head.pose(now_s), self._head.drive, now_s < self._keys_s
        if drive.moving and now_s - self._stopped_s > STOP_S:
            yield HOLD
        yield from self._judge_place(pose.bearing, keys or now_s < self._excused_s, now_s)
        self._blind_s = math.inf if video else min(self._blind_s, now_s)
        if (drive.pan or drive.tilt) and not keys and now_s - self._blind_s > STILL_S / 2:
            yield PICTURE
        if self._runs_on(pose.bearing, frozen and not keys, now_s):
            yield PICTURE
        if mode is not Mode.WATCHING or not sound or not self._is_tight(pose):
            self._busy_s = now_s
        if now_s - self._busy_s > STARE_S:
            yield STARE

    def _judge_place(self, here: Bearing, excused: bool, now_s: float) -> Iterator[str]:
        sun = sun_bearing(self._site, now_s + self._utc_offset_s)
        clear_deg, past_deg = here.apart_deg(sun) if sun else 180.0, _past_deg(here, self._site.limits)
        leaving_sun = clear_deg < CLEAR_DEG + 5 and self._most_clear_deg < CLEAR_DEG + 5
        self._least_past_deg = past_deg if excused or leaving_sun else min(self._least_past_deg, past_deg)
        if past_deg > self._least_past_deg + PAST_DEG:
            yield LIMITS
        self._most_clear_deg = clear_deg if excused else max(self._most_clear_deg, clear_deg)
        if clear_deg < min(CLEAR_DEG, self._most_clear_deg - PAST_DEG):
            yield SUN

    def _runs_on(self, here: Bearing, frozen: bool, now_s: float) -> bool:
        if not frozen or self._frozen_at is None:
            self._frozen_at, self._run_off_s = here if frozen else None, math.inf
            return False
        away = here.apart_deg(self._frozen_at) > UNSEEN_DEG
        if away:
            self._run_off_s = min(self._run_off_s, now_s)
        if 0 <= now_s - self._run_off_s < STILL_S:
            self._frozen_at = here
            return False
        return away

    def _is_tight(self, pose: Pose) -> bool:
        widest_deg = self._head.calibration.fov[0][1]
        return math.tan(math.radians(widest_deg / 2)) > STARE_TIMES * math.tan(math.radians(pose.fov_deg / 2))


def _past_deg(here: Bearing, limits: Sector | None) -> float:
    if limits is None:
        return 0.0
    across_deg = abs(wrap_deg(here.pan_deg - limits.left_deg - limits.width_deg / 2)) - limits.width_deg / 2
    return math.hypot(max(0.0, across_deg), max(0.0, here.tilt_deg - limits.top_deg, limits.bottom_deg - here.tilt_deg))
