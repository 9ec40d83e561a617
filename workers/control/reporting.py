"""What control tells the rest of the station, and how often."""

import math
from collections.abc import Sequence

from workers.control.modes import Searching, State, Watching, target_of, zoom_is_manual
from workers.control.safety.limits import LimitReason
from workers.model.geometry import Pose
from workers.model.messages.control import ControlStatus, Mode, PoseForecast, SearchEnded
from workers.model.messages.health import Notice, Tone
from workers.model.messages.tracking import TrackingReport
from workers.model.stage import Message

STATUS_PERIOD_S = 0.09
FORECAST_PERIOD_S = 0.5  # of a camera that stands still
ANNOUNCE_AGAIN_S = 10.0
_FAULTS = LimitReason.STUCK, LimitReason.FROZEN, LimitReason.UNANSWERED  # which have alarms of their own
_UNANNOUNCED = LimitReason.NONE, LimitReason.PAN_SPEED, LimitReason.TILT_SPEED, *_FAULTS


class Reporter:
    def __init__(self) -> None:
        self._told_mode = Mode.WATCHING
        self._status_s = self._forecast_s = -math.inf
        self._forecast_poses: tuple[Pose, ...] = ()
        self._announced_s: dict[LimitReason, float] = {}

    def statuses_due(
        self, state: State, reports: Sequence[TrackingReport], now_s: float
    ) -> Sequence[TrackingReport | None]:
        """One for each report that was acted on, or one with no report when the mode has changed or time has passed."""
        if not reports and state.MODE is self._told_mode and now_s - self._status_s < STATUS_PERIOD_S:
            return ()
        self._told_mode, self._status_s = state.MODE, now_s
        return reports or (None,)

    def forecast(self, forecast: PoseForecast, frame_time_s: float) -> list[Message]:
        if forecast.poses == self._forecast_poses and frame_time_s - self._forecast_s <= FORECAST_PERIOD_S:
            return []
        self._forecast_poses, self._forecast_s = forecast.poses, frame_time_s
        return [forecast]

    def announce(self, limit: LimitReason, now_s: float) -> list[Message]:
        news = limit not in _UNANNOUNCED and now_s - self._announced_s.get(limit, -math.inf) > ANNOUNCE_AGAIN_S
        self._announced_s[limit] = now_s
        return [Notice(now_s, Tone.INFO, f"The camera is {limit}.")] if news else []

    def forget_limits(self) -> None:
        self._announced_s.clear()


def status_of(state: State, report: TrackingReport | None, now_s: float) -> ControlStatus:
    """The part that needs no camera."""
    target = target_of(state)
    return ControlStatus(
        now_s,
        state.MODE,
        report.frame if report else None,
        report.time_s if report else None,
        target_seen_s=target.seen_s if target else None,
        manual_zoom=zoom_is_manual(state),
        followed=target.track if target else None,
    )


def loss_of(before: State, after: State, limit: LimitReason, now_s: float) -> list[Message]:
    """What to say if a Tick between these two states ended a search."""
    if not (isinstance(before, Searching) and isinstance(after, Watching)):
        return []
    track, why = before.target.track, f"When it was last seen: {limit}." if limit else "The search found nothing."
    return [SearchEnded(track), Notice(now_s, Tone.LOSS, f"The drone is lost. {why}", track)]
