"""Everything that the operator can do with one key. The buttons, the keys and the help page all come from here."""

from dataclasses import dataclass
from enum import Flag, auto

Axes = tuple[float, float, float]  # right, up, in: each from -1 to 1


class Screen(Flag):
    LIVE = auto()
    REPLAY = auto()
    BOTH = LIVE | REPLAY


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
        OperatorAction("stop", "Space", "STOP", "Stop the camera and stay in MANUAL", Screen.BOTH),
        OperatorAction("follow", "Return", "Follow", "Follow the selected object; hand back"),
        OperatorAction("next", "Tab", "Next", "Select the next candidate"),
        OperatorAction("left", "Left", "Left", "Pan left while held", axes=(-1, 0, 0)),
        OperatorAction("right", "Right", "Right", "Pan right while held", axes=(1, 0, 0)),
        OperatorAction("up", "Up", "Up", "Tilt up while held", axes=(0, 1, 0)),
        OperatorAction("down", "Down", "Down", "Tilt down while held", axes=(0, -1, 0)),
        OperatorAction("zoom_in", "PgUp", "Zoom in", "Zoom in while held", axes=(0, 0, 1)),
        OperatorAction("zoom_out", "PgDown", "Zoom out", "Zoom out while held", axes=(0, 0, -1)),
        OperatorAction("wide", "W", "Wide", "Go fully wide"),
        OperatorAction("home", "H", "Home", "Return to the watch position and watch"),
        OperatorAction("focus", "F", "Focus", "Lock the focus at distance, or free it"),
        OperatorAction("pick", "C", "Centre", "Follow whatever is under the cross at the centre"),
        OperatorAction("reject", "X", "Not drone", "Not a drone: drop it and ignore it"),
        OperatorAction("undo", "U", "Undo", "Undo the last 'not a drone'"),
        OperatorAction("go_to", "B", "Bearing", "Go to a typed bearing"),
        OperatorAction("mark", "M", "Mark", "Mark this moment and save a still"),
        OperatorAction("record", "R", "Record", "Start recording; hold 2 s to stop"),
        OperatorAction("acknowledge", "A", "Ack", "Acknowledge the alarm", Screen.BOTH),
        OperatorAction("mute", "Q", "Mute", "Mute alarms for 10 minutes, or end that", Screen.BOTH),
        OperatorAction("graphs", "G", "Graphs", "Show or fold the graphs", Screen.BOTH),
        OperatorAction("keys", "F1", "Keys", "Show these keys", Screen.BOTH),
        OperatorAction("night", "F2", "Night", "Switch between the day and night themes", Screen.BOTH),
        OperatorAction("set_up", "F3", "Set up", "Set up the video, camera and site", Screen.BOTH),
        OperatorAction("sightings", "F4", "Sightings", "List the sightings, to review or export", Screen.BOTH),
        OperatorAction(
            "move_focus", "F6", "Keyboard", "Move the keyboard between video, panel and buttons", Screen.BOTH
        ),
        OperatorAction("full_screen", "F11", "Full screen", "Enter or leave full screen", Screen.BOTH),
        OperatorAction("play", "K", "Play", "Play or pause", Screen.REPLAY),
        OperatorAction("slower", "J", "Slower", "Play slower", Screen.REPLAY),
        OperatorAction("faster", "L", "Faster", "Play faster", Screen.REPLAY),
        OperatorAction("frame_back", ",", "Frame", "One frame back", Screen.REPLAY),
        OperatorAction("frame_on", ".", "Frame", "One frame on", Screen.REPLAY),
        OperatorAction("skip_back", "Left", "5 s", "Five seconds back", Screen.REPLAY),
        OperatorAction("skip_on", "Right", "5 s", "Five seconds on", Screen.REPLAY),
        OperatorAction("mark_back", "[", "Mark", "Go to the previous mark or sighting", Screen.REPLAY),
        OperatorAction("mark_on", "]", "Mark", "Go to the next mark or sighting", Screen.REPLAY),
        OperatorAction("span_start", "I", "From", "Start the span to export here", Screen.REPLAY),
        OperatorAction("span_end", "O", "To", "End the span to export here", Screen.REPLAY),
        OperatorAction("export", "E", "Export", "Export the chosen span, or the whole session", Screen.REPLAY),
        OperatorAction("live", "V", "Back to live", "Leave the replay for the live picture", Screen.REPLAY),
    )
}


def action_for(key: str, screen: Screen) -> OperatorAction | None:
    return next((action for action in ACTIONS.values() if action.key == key and screen & action.screen), None)
