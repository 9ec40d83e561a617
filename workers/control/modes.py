"""The modes, and the one function that changes them. It needs no camera, so a file has the same modes."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

from workers.model.messages.control import CalibrationStatus, ControlStatus, Mode
from workers.model.messages.operator import Calibrate, Command, GoHome, GoWide, HandBack, Pick, Resume, Steer
from workers.model.messages.tracking import CueAim, TrackingReport
from workers.model.stage import Message

MISSED_S = 0.17
COAST_S = 2.0
SEARCH_S = 20.0


class Target(NamedTuple):
    """The track that targeting names as followed."""

    track: int
    seen_s: float  # the arrival of the last frame that showed it


@dataclass(frozen=True, slots=True)
class Watching:
    MODE: ClassVar = Mode.WATCHING

    since_s: float = -math.inf
    go_back: bool = False  # to the watch position, instead of watching from here


@dataclass(frozen=True, slots=True)
class Following:
    MODE: ClassVar = Mode.FOLLOWING

    target: Target
    manual_zoom: bool = False


@dataclass(frozen=True, slots=True)
class Coasting:
    MODE: ClassVar = Mode.COASTING

    target: Target
    manual_zoom: bool = False


@dataclass(frozen=True, slots=True)
class Searching:
    MODE: ClassVar = Mode.SEARCHING

    target: Target
    since_s: float
    manual_zoom: bool = False


@dataclass(frozen=True, slots=True)
class Inspecting:
    MODE: ClassVar = Mode.LOOKING

    track: int
    search: Searching | None = None  # which goes on afterwards
    manual_zoom: bool = False


@dataclass(frozen=True, slots=True)
class Cued:
    MODE: ClassVar = Mode.CUED

    aim: CueAim
    search: Searching | None = None
    manual_zoom: bool = False


@dataclass(frozen=True, slots=True)
class Manual:
    MODE: ClassVar = Mode.MANUAL

    target: Target | None = None


@dataclass(frozen=True, slots=True)
class Calibrating:
    MODE: ClassVar = Mode.CALIBRATING

    afterwards: Watching | Manual


class Tick(NamedTuple):
    """Time has passed."""

    cut_off: bool  # from video or from the camera's control link


Pursuit = Following | Coasting | Searching
Detour = Inspecting | Cued  # from a watch or a search
State = Watching | Detour | Pursuit | Manual | Calibrating
Event = Tick | Message


def transition(state: State, event: Event, now_s: float) -> State:
    match event:
        case Tick(cut_off):
            return _on_tick(state, cut_off, now_s)
        case TrackingReport():
            return _on_report(state, event, now_s)
        case Command():
            return _on_command(state, event, now_s)
        case CalibrationStatus(finished=True) if isinstance(state, Calibrating):
            return state.afterwards
        case ControlStatus():
            return _after_restart(event, now_s)
    return state


def target_of(state: State) -> Target | None:
    if isinstance(state, Detour):
        return state.search.target if state.search else None
    return state.target if isinstance(state, Pursuit | Manual) else None


def zoom_is_manual(state: State) -> bool:
    return isinstance(state, Pursuit | Detour) and state.manual_zoom


def attended_track(state: State) -> int | None:
    """The one that the camera points at, or would."""
    if isinstance(state, Inspecting):
        return state.track
    return target.track if (target := target_of(state)) else None


def allows_inspection(state: State) -> bool:
    free = isinstance(state, Watching | Cued | Searching) and not zoom_is_manual(state)
    return free or isinstance(state, Inspecting)


def _on_tick(state: State, cut_off: bool, now_s: float) -> State:
    """While it is cut off, a follow waits as a search that has not yet begun."""
    if cut_off and isinstance(state, Detour):
        state = state.search or Watching(now_s, go_back=True)
    if isinstance(state, Pursuit) and cut_off:
        return Searching(state.target, now_s, state.manual_zoom)
    if isinstance(state, Coasting) and now_s - state.target.seen_s > COAST_S:
        return Searching(state.target, now_s, state.manual_zoom)
    if isinstance(state, Searching) and now_s - state.since_s > SEARCH_S:
        return Watching(now_s, go_back=True)
    return state


def _on_report(state: State, report: TrackingReport, now_s: float) -> State:
    track, known = report.target, target_of(state)
    seen = track is not None and track.observed and track.box.usable
    if known and known.track == report.followed and not seen:
        target: Target | None = known
    else:
        target = Target(track.number, report.time_s if seen else track.seen_s) if track else None
    if isinstance(state, Manual | Calibrating):
        return Manual(target) if isinstance(state, Manual) else state
    if target and seen:
        return Following(target, isinstance(state, Pursuit) and state.manual_zoom)
    if target == known and isinstance(state, Following | Coasting):
        missed = report.time_s - state.target.seen_s > MISSED_S
        return Coasting(state.target, state.manual_zoom) if missed else state
    search = state.search if isinstance(state, Detour) else state if isinstance(state, Searching) else None
    if target != known:
        search = Searching(target, now_s) if target else None
    if report.inspected is not None:
        return Inspecting(report.inspected, search, zoom_is_manual(state))
    if report.cue:
        return Cued(report.cue, search, zoom_is_manual(state))
    return search or (state if isinstance(state, Watching) else Watching(now_s, go_back=True))


def _on_command(state: State, command: Command, now_s: float) -> State:
    target = target_of(state)
    if command.takes_camera or (isinstance(state, Calibrating) and isinstance(command, Steer) and command.zoom):
        return Manual(target)
    match command:
        case GoWide() if isinstance(state, Calibrating):
            return state.afterwards
        case GoWide() | Steer() if isinstance(state, Pursuit | Detour):
            return replace(state, manual_zoom=True) if isinstance(command, GoWide) or command.zoom else state
        case HandBack(track) if target and track == target.track:
            if isinstance(state, Pursuit):
                return replace(state, manual_zoom=False)
            return Following(target) if now_s - target.seen_s <= COAST_S else Searching(target, now_s)
        case Pick() if isinstance(state, Following):  # which goes on until targeting names what was picked
            return Following(state.target)
        case Resume():  # any other track is taken up when targeting names it
            return Watching(now_s, go_back=isinstance(command, GoHome))
        case Calibrate() if not isinstance(state, Calibrating):
            return Calibrating(Manual() if isinstance(state, Manual) else Watching(now_s))
    return state


def _after_restart(last: ControlStatus, now_s: float) -> State:
    """Carry on from the last status of a control process that died."""
    target = None if last.followed is None else Target(last.followed, last.target_seen_s or 0.0)
    if last.mode in (Mode.MANUAL, Mode.CALIBRATING):
        return Manual(target)
    if target:
        return Searching(target, now_s, last.manual_zoom)
    return Watching(now_s, go_back=last.mode in (Mode.LOOKING, Mode.CUED))
