"""Who is steering, and at what. It needs no camera, so a file or a fixed camera has the same modes."""

import math

from workers.control.inspection import Inspection, InspectionScheduler
from workers.model.messages.control import Attend, ControlStatus, Mode, Release
from workers.model.messages.health import Notice, Tone
from workers.model.messages.tracking import Track, TrackingReport, TrackStatus
from workers.model.stage import Message

MISSED_S = 0.17
COAST_S = 2.0
SEARCH_S = 20.0
IN_FLIGHT_S = 0.3  # reports made before tracking heard an operator's command may arrive for this long

PURSUIT = (Mode.FOLLOWING, Mode.COASTING, Mode.SEARCHING)


class ModeMachine:
    def __init__(self) -> None:
        self.mode = Mode.WATCHING
        self.followed: int | None = None
        self.seen_s: float | None = None  # the arrival of the last frame that showed it
        self.look: Inspection | None = None
        self.search_began_s = -math.inf
        self.returning = False  # on the way back to the watch position
        self.manual_zoom = False
        self.limit_reason = ""  # what held the camera back when the target was last seen
        self.outbox: list[Message] = []
        self._inspections = InspectionScheduler()
        self._passed_over: dict[int, float] = {}  # tracks not to be taken up again before these times

    @property
    def attended(self) -> int | None:
        return self.look.track if self.look else self.followed

    def resume(self, last: ControlStatus, now_s: float) -> None:
        """Carry on from a control process that died."""
        self.followed, self.seen_s, self.manual_zoom = last.followed, last.target_seen_s, last.manual_zoom
        if last.mode in (Mode.MANUAL, Mode.CALIBRATING):
            self.mode = Mode.MANUAL
        elif last.mode in PURSUIT or last.followed is not None:
            self.mode, self.search_began_s = Mode.SEARCHING, now_s
        if last.mode is Mode.LOOKING:
            self.outbox.append(Attend(None))
            self.returning = self.mode is Mode.WATCHING

    def hold(self, mode: Mode) -> None:
        """Give the camera to the operator or to calibration."""
        self._end_look()
        self.mode, self.returning = mode, False

    def watch(self, now_s: float, *, go_back: bool) -> None:
        """Drop the target and watch, until tracking names another."""
        self._end_look()
        if self.followed is not None:
            self._passed_over[self.followed] = now_s + IN_FLIGHT_S
        self.followed = self.seen_s = None
        self.mode, self.returning, self.manual_zoom = Mode.WATCHING, go_back, False

    def hand_back(self, track: int | None, now_s: float) -> None:
        """Any track but the one that is followed already is taken up when tracking names it."""
        self._passed_over.clear()
        if track is None or track != self.followed:
            self.watch(now_s, go_back=False)
        elif self.mode not in PURSUIT:
            self._end_look()
            self.mode, self.search_began_s = Mode.FOLLOWING, now_s
        self.manual_zoom = False

    def reject(self, track: int, now_s: float) -> None:
        if self.look and track == self.look.track:
            self._passed_over[track] = now_s + IN_FLIGHT_S
            self._leave_look(now_s)
        elif track == self.followed and self.mode in PURSUIT:
            self.watch(now_s, go_back=True)

    def see(self, report: TrackingReport, now_s: float, may_look: bool) -> None:
        self._passed_over = {track: until_s for track, until_s in self._passed_over.items() if until_s > now_s}
        target = report.target if report.followed not in self._passed_over else None
        seen = target is not None and target.observed and target.box.usable
        if seen:
            self.followed, self.seen_s = report.followed, report.time_s
        if self.mode in (Mode.MANUAL, Mode.CALIBRATING):
            if report.followed != self.followed:
                self.followed = self.seen_s = None
        elif seen:
            self._follow()
        elif self.mode in PURSUIT and report.followed is None and find(report, self.followed):
            self.watch(now_s, go_back=True)  # tracking still has the object, and no longer wants it followed
        elif self.mode is Mode.WATCHING and target:
            self.followed, self.seen_s = target.number, target.seen_s
            self.mode, self.search_began_s = Mode.SEARCHING, now_s
        elif self.look:
            self._go_on_looking(self.look, find(report, self.look.track), now_s)
        if may_look and self.mode in (Mode.WATCHING, Mode.SEARCHING, Mode.LOOKING) and not self.manual_zoom:
            self._consider_a_look(report, now_s)
        if self.mode is Mode.FOLLOWING and self.seen_s is not None and report.time_s - self.seen_s > MISSED_S:
            self.mode = Mode.COASTING

    def tick(self, now_s: float, cut_off: bool) -> None:
        """While video or control is `cut_off`, a follow waits as a search that has not yet begun."""
        if self.look and (cut_off or self.look.over(now_s)):
            if not cut_off:
                self.outbox.append(Release(self.look.track, ignore=self.look.judged))
                self._inspections.found_nothing(self.look.track, now_s)
            self._leave_look(now_s)
        coasted = self.mode is Mode.COASTING and now_s - (self.seen_s or 0.0) > COAST_S
        if coasted or (cut_off and self.mode in PURSUIT):
            self.mode, self.search_began_s = Mode.SEARCHING, now_s
        if self.mode is Mode.SEARCHING and now_s - self.search_began_s > SEARCH_S:
            self._give_up(now_s)

    def _follow(self) -> None:
        if self.mode not in PURSUIT:
            self.manual_zoom = False
        self._end_look()
        self.mode, self.returning = Mode.FOLLOWING, False

    def _give_up(self, now_s: float) -> None:
        if self.followed is not None:
            self.outbox.append(Release(self.followed))
        name = "The target" if self.followed is None else f"Target {self.followed}"
        why = f"When it was last seen: {self.limit_reason}." if self.limit_reason else "The search found nothing."
        self.outbox.append(Notice(now_s, Tone.LOSS, f"{name} is lost. {why}", self.followed))
        self.watch(now_s, go_back=True)

    def _consider_a_look(self, report: TrackingReport, now_s: float) -> None:
        dot = self._inspections.choose(
            (track for track in report.tracks if track.number not in self._passed_over), now_s
        )
        if dot and (self.look is None or (self.look.birdlike and not dot.birdlike and dot.number != self.look.track)):
            self.look, self.mode, self.returning = Inspection(dot, now_s), Mode.LOOKING, False
            self.outbox.append(Attend(dot.number))

    def _go_on_looking(self, look: Inspection, track: Track | None, now_s: float) -> None:
        if track and track.status is TrackStatus.IGNORED:
            self._leave_look(now_s)
        elif track and track.box.usable:
            look.see(track, now_s)

    def _leave_look(self, now_s: float) -> None:
        if self.followed is None:
            self.watch(now_s, go_back=True)
        else:
            self._end_look()
            self.mode = Mode.SEARCHING

    def _end_look(self) -> None:
        if self.look:
            self.outbox.append(Attend(None))
        self.look = None


def find(report: TrackingReport, number: int | None) -> Track | None:
    return next((track for track in report.tracks if track.number == number), None)
