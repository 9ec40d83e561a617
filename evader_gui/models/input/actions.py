"""Everything that the operator can do with one key. The buttons, the menus and the help page all come from here."""

from dataclasses import dataclass
from enum import Flag, auto

Axes = tuple[float, float, float]  # right, up, in: each from -1 to 1


class Screen(Flag):
    LIVE = auto()
    FILE = auto()  # a video file, at the frame that is being searched
    REPLAY = auto()  # a session, or any other part of a file
    TRACKING = LIVE | FILE
    PLAYER = FILE | REPLAY
    ANY = LIVE | FILE | REPLAY


@dataclass(frozen=True, slots=True)
class OperatorAction:
    name: str  # also that of its icon
    key: str  # as Qt spells it
    label: str
    description: str
    screen: Screen = Screen.LIVE
    axes: Axes | None = None  # how it steers while held

    @property
    def key_text(self) -> str:
        arrows = {"Left": "←", "Right": "→", "Up": "↑", "Down": "↓"}
        return {**arrows, "Return": "Enter", "PgDown": "PgDn"}.get(self.key, self.key)


ACTIONS = {
    action.name: action
    for action in (
        OperatorAction("stop", "Space", "STOP", "Stop the camera and stay in MANUAL", Screen.ANY),
        OperatorAction("follow", "Return", "Follow", "Follow the selected object, or hand back", Screen.TRACKING),
        OperatorAction("next", "Tab", "Next", "Select the next object", Screen.TRACKING),
        OperatorAction("pick", "C", "Follow this", "Follow what is at the centre", Screen.TRACKING),
        OperatorAction("reject", "X", "Not a drone", "Not a drone: ignore it", Screen.TRACKING),
        OperatorAction("mark", "M", "Mark", "Mark this moment and save a still", Screen.TRACKING),
        OperatorAction("left", "Left", "Left", "Pan left while held", axes=(-1, 0, 0)),
        OperatorAction("right", "Right", "Right", "Pan right while held", axes=(1, 0, 0)),
        OperatorAction("up", "Up", "Up", "Tilt up while held", axes=(0, 1, 0)),
        OperatorAction("down", "Down", "Down", "Tilt down while held", axes=(0, -1, 0)),
        OperatorAction("zoom_in", "PgUp", "Zoom in", "Zoom in while held", axes=(0, 0, 1)),
        OperatorAction("zoom_out", "PgDown", "Zoom out", "Zoom out while held", axes=(0, 0, -1)),
        OperatorAction("wide", "W", "Wide", "Zoom fully out"),
        OperatorAction("home", "H", "Watch", "Go to the watch position and watch"),
        OperatorAction("let_go", "D", "Drop", "Drop this drone and go back to the watch"),
        OperatorAction("focus", "F", "Focus lock", "Lock or free the focus"),
        OperatorAction("go_to", "B", "Bearing", "Turn to a bearing"),
        OperatorAction("record", "R", "Record", "Start recording; hold 2 s to stop"),
        OperatorAction("undo", "U", "Undo", "Undo 'not a drone', or a change to the site", Screen.ANY),
        OperatorAction("acknowledge", "A", "Acknowledge", "Acknowledge the alarm", Screen.ANY),
        OperatorAction("mute", "Q", "Mute", "Mute alarms for 10 minutes, or unmute", Screen.ANY),
        OperatorAction("graphs", "G", "Graphs", "Show or hide the graphs", Screen.ANY),
        OperatorAction("plan", "P", "Plan", "Switch between the graphs and the plan", Screen.ANY),
        OperatorAction("plan_in", "+", "Zoom in", "Zoom the plan in", Screen.ANY),
        OperatorAction("plan_out", "-", "Zoom out", "Zoom the plan out", Screen.ANY),
        OperatorAction("next_camera", "N", "Camera", "Bring the site's next camera to the front", Screen.ANY),
        OperatorAction("keys", "F1", "Keys", "List the keys", Screen.ANY),
        OperatorAction("night", "F2", "Night", "Switch between day and night colours", Screen.ANY),
        OperatorAction("set_up", "F3", "Set up", "Set up the camera and site", Screen.ANY),
        OperatorAction("sightings", "F4", "Sightings", "List the sightings, to review or export", Screen.ANY),
        OperatorAction("move_focus", "F6", "Keyboard", "Move the keyboard to the buttons, or back", Screen.ANY),
        OperatorAction("full_screen", "F11", "Full screen", "Enter or leave full screen", Screen.ANY),
        OperatorAction("play", "K", "Play", "Play or pause", Screen.PLAYER),
        OperatorAction("slower", "J", "Slower", "Play slower", Screen.PLAYER),
        OperatorAction("faster", "L", "Faster", "Play faster", Screen.PLAYER),
        OperatorAction("frame_back", ",", "Frame", "One frame back", Screen.PLAYER),
        OperatorAction("frame_on", ".", "Frame", "One frame on", Screen.PLAYER),
        OperatorAction("skip_back", "Left", "5 s", "Five seconds back", Screen.PLAYER),
        OperatorAction("skip_on", "Right", "5 s", "Five seconds on", Screen.PLAYER),
        OperatorAction("mark_back", "[", "Previous", "Go to the previous sighting or mark", Screen.PLAYER),
        OperatorAction("mark_on", "]", "Next", "Go to the next sighting or mark", Screen.PLAYER),
        OperatorAction("time_in", "PgUp", "Zoom in", "Zoom the timeline in", Screen.PLAYER),
        OperatorAction("time_out", "PgDown", "Zoom out", "Zoom the timeline out", Screen.PLAYER),
        OperatorAction("span_start", "I", "From", "Export from here", Screen.PLAYER),
        OperatorAction("span_end", "O", "To", "Export up to here", Screen.PLAYER),
        OperatorAction("export", "E", "Export", "Export the chosen part, or all of it", Screen.PLAYER),
        OperatorAction("live", "V", "Back to live", "Go back to the live picture", Screen.REPLAY),
    )
}


def action_for(key: str, screen: Screen) -> OperatorAction | None:
    return next((action for action in ACTIONS.values() if action.key == key and screen & action.screen), None)
