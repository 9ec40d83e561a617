"""Carries out what the operator presses, whether on a key, a button or a gamepad."""

import math
from collections.abc import Callable

from evader_gui.models.app_state import AppState
from evader_gui.models.input.actions import ACTIONS, Axes, Screen
from evader_gui.models.input.steering import SteeringInput
from evader_gui.models.playback.replay import Replay
from evader_gui.models.station.client import StationClient
from workers.model.messages.operator import Stop

HOLD_TO_STOP_S = 2.0
TIME_ZOOM = 3.0

_LIVE: dict[str, Callable[[StationClient], None]] = {
    "follow": StationClient.follow,
    "next": StationClient.select_next,
    "pick": StationClient.pick_centre,
    "let_go": StationClient.let_go,
    "home": StationClient.go_home,
    "wide": StationClient.go_wide,
    "focus": StationClient.toggle_focus,
    "mark": StationClient.mark,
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
    "time_in": lambda replay: replay.zoom(TIME_ZOOM),
    "time_out": lambda replay: replay.zoom(1 / TIME_ZOOM),
    "span_start": Replay.start_span,
    "span_end": Replay.end_span,
}
REPEATING = {"frame_back", "frame_on", "skip_back", "skip_on", "time_in", "time_out"}  # while their key is held


class InputDispatcher:
    def __init__(self, state: AppState, on_let_go: Callable[[], None]) -> None:
        self._state = state
        self._steering = SteeringInput()
        self._stop_recording_s = math.inf
        self._on_let_go = on_let_go

    def press(self, name: str, now_s: float) -> None:
        """Raises BadInput for something that cannot be done now."""
        state, action = self._state, ACTIONS[name]
        if not state.screen & action.screen:
            return
        if name == "stop":
            self._stop(now_s)
        elif name == "next_camera":
            self.bring_forward(None, now_s)
        elif name == "undo":
            state.undo.undo(now_s)
        elif name == "reject":
            state.reject(state.running().selected)
        elif name == "acknowledge":
            state.alarms.acknowledge()
        elif name == "mute":
            state.alarms.toggle_mute(now_s)
        elif name in _REPLAY:
            _REPLAY[name](state.player())
        elif action.axes:
            state.running().need_camera()
            self.steer(name, action.axes, now_s)
        elif name == "record":
            self._stop_recording_s = now_s + HOLD_TO_STOP_S if state.running().recording_wanted else math.inf
            state.running().set_recording(True)
        else:
            _LIVE[name](state.running())

    def bring_forward(self, camera: str | None, now_s: float) -> None:
        """With None, the next one."""
        self.let_go(now_s)
        self._state.bring_forward(camera)

    def _stop(self, now_s: float) -> None:
        """With no camera to stop, it is a player's space bar."""
        state = self._state
        self.let_go(now_s)
        if state.camera:
            state.camera.station.send(Stop())
            if state.replay:
                state.say("The live camera is stopped, in MANUAL. V and then Enter hand it back. K pauses the replay.")
        elif state.screen is not Screen.LIVE:
            state.player().player.toggle()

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
        self._on_let_go()
        self.keep_up(now_s)

    def keep_up(self, now_s: float) -> None:
        """Call it often: steering lapses unless it is renewed."""
        live = self._state.live
        if self._state.replay or not (live and live.steerable):
            self._steering.release_all()
        if (steer := self._steering.due(now_s)) and live:
            live.send(steer)
        if now_s >= self._stop_recording_s and live:
            self._stop_recording_s = math.inf
            live.set_recording(False)
