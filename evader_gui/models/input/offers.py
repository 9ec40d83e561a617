"""Which few actions apply now, and so have a button. Each keeps its place, so that a finger finds it."""

from typing import NamedTuple

from evader_gui.models.app_state import AppState
from evader_gui.models.input.actions import Screen
from evader_gui.models.view_state import candidates
from workers.model.messages.control import Mode

PLACES = 7  # in the top bar; the last is Stop's
PURSUIT = Mode.FOLLOWING, Mode.COASTING, Mode.SEARCHING


class Offer(NamedTuple):
    name: str
    label: str = ""  # instead of the action's usual one
    glyph: str = ""


def _first(*choices: tuple[object, str | Offer]) -> Offer | None:
    chosen = next((offer for applies, offer in choices if applies), None)
    return Offer(chosen) if isinstance(chosen, str) else chosen


def offers(state: AppState, now_s: float) -> list[Offer | None]:
    stop = _first((state.camera, "stop"))
    if state.question:
        return [*[None] * (PLACES - 1), stop]
    card, alarm = state.card, state.alarms.current
    urgent = _first(
        (alarm and not (card and card.subject == alarm.subject), "acknowledge"), (state.undo.is_fresh(now_s), "undo")
    )
    if state.screen is not Screen.LIVE:
        return [urgent, *_for_player(state), stop or Offer("sightings")]
    muted = state.alarms.muted_for_s(now_s)
    last = _first((muted, Offer("mute", "Unmute")), (alarm and not alarm.over, "mute"), (True, "sightings"))
    if (live := state.camera) is None:
        return [urgent, None, None, None, Offer("set_up"), last, stop]
    mode, selected = live.overlay.mode, live.selected
    by_hand = mode is Mode.MANUAL
    return [
        urgent
        or _first(
            (selected is not None and not (card and card.track == selected), "reject"),
            (by_hand and live.abilities and live.abilities.focus, Offer("focus", "Autofocus" * live.focus_locked)),
        ),
        _first((any(each.number != selected for each in candidates(live.overlay)), "next")),
        _first((live.prompt, Offer("follow", "Hand back" if selected is None or not by_hand else ""))),
        Offer("mark" if live.recording_wanted else "record"),
        _first(
            ("camera" in state.alarms.faults, "set_up"),
            (mode in PURSUIT, "let_go"),
            (by_hand, "home"),
            (live.steerable, "go_to"),
        ),
        last,
        stop,
    ]


def _for_player(state: AppState) -> list[Offer | None]:
    playing = state.replay is None or state.replay.player.playing
    searching = state.live and not state.live.watch.ended
    return [
        Offer("mark_back"),
        Offer("play", "Pause", "pause") if playing else Offer("play"),
        Offer("mark_on"),
        Offer("export"),
        _first(
            (state.camera, "live"),
            (state.replay is not state.file and state.replay, Offer("live", "Close")),
            (state.replay and searching, Offer("live", "To the search")),
        ),
    ]


def shows_pad(state: AppState) -> bool:
    live = state.camera
    return bool(live and live.steerable and state.screen is Screen.LIVE and live.overlay.mode is Mode.MANUAL)
