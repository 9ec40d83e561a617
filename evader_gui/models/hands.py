"""Carries out what the operator presses, whether on a key, a button or a gamepad."""

import math
from collections.abc import Callable

from evader_gui.models.actions import ACTIONS, Axes
from evader_gui.models.desk import Desk
from evader_gui.models.live import Live
from evader_gui.models.replay import Replay
from evader_gui.models.steering import Steering
from workers.model.messages.operator import Stop

HOLD_TO_STOP_S = 2.0

_LIVE: dict[str, Callable[[Live], None]] = {
    "follow": Live.follow,
    "next": Live.select_next,
    "pick": Live.pick_centre,
    "reject": Live.reject,
    "undo": Live.undo_reject,
    "home": Live.go_home,
    "wide": Live.go_wide,
    "focus": Live.toggle_focus,
    "mark": Live.mark,
}
_REPLAY: dict[str, Callable[[Replay], None]] = {
    "play": lambda replay: replay.player.toggle(),
    "slower": lambda replay: replay.player.change_speed(-1),
    "faster": lambda replay: replay.player.change_speed(1),
    "frame_back": lambda replay: replay.player.step(-1),
    "frame_on": lambda replay: replay.player.step(1),
    "skip_back": lambda replay: replay.skip(-1),
    "skip_on": lambda replay: replay.skip(1),
    "mark_back": lambda replay: replay.player.jump_to_mark(-1),
    "mark_on": lambda replay: replay.player.jump_to_mark(1),
    "span_start": Replay.start_span,
    "span_end": Replay.end_span,
}
REPEATING = {"frame_back", "frame_on", "skip_back", "skip_on"}  # while their key is held


class Hands:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._steering = Steering()
        self._stop_recording_s = math.inf
        self.on_let_go: Callable[[], None] = lambda: None

    def press(self, name: str, now_s: float) -> None:
        """Raises BadInput for something that cannot be done now."""
        desk, action = self._desk, ACTIONS[name]
        if not desk.screen & action.screen:
            return
        if name == "stop":
            self.let_go(now_s)
            if desk.live:
                desk.live.station.send(Stop())
        elif name == "acknowledge":
            desk.alarms.acknowledge()
        elif name == "mute":
            desk.alarms.toggle_mute(now_s)
        elif desk.replay:
            _REPLAY[name](desk.replay)
        elif action.axes:
            desk.running().need_camera()
            self.steer(name, action.axes, now_s)
        elif name == "record":
            self._stop_recording_s = now_s + HOLD_TO_STOP_S if desk.running().recording_wanted else math.inf
            desk.running().set_recording(True)
        else:
            _LIVE[name](desk.running())

    def release(self, name: str, now_s: float) -> None:
        if name == "record":
            self._stop_recording_s = math.inf
        self._steering.release(name)
        self.keep_up(now_s)

    def steer(self, hand: str, axes: Axes, now_s: float) -> None:
        self._steering.hold(hand, axes)
        self.keep_up(now_s)

    def turn_wheel(self, notches: float, now_s: float) -> None:
        self._steering.turn_wheel(notches, now_s)
        self.keep_up(now_s)

    def let_go(self, now_s: float) -> None:
        """End all manual motion, whatever is still held down."""
        self._stop_recording_s = math.inf
        self._steering.release_all()
        self.on_let_go()
        self.keep_up(now_s)

    def keep_up(self, now_s: float) -> None:
        """Call it often: steering lapses unless it is renewed."""
        live = self._desk.live
        if self._desk.replay or not (live and live.steerable):
            self._steering.release_all()
        if (steer := self._steering.due(now_s)) and live:
            live.station.send(steer)
        if now_s >= self._stop_recording_s and live:
            self._stop_recording_s = math.inf
            live.set_recording(False)
