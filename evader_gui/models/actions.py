"""Everything that the operator can do with one key. The buttons, the keys and the help page all come from here."""

from dataclasses import dataclass
from enum import Flag, auto

Axes = tuple[float, float, float]  # right, up, in: each from -1 to 1


class Screen(Flag):
    LIVE = auto()
    REPLAY = auto()
    BOTH = LIVE | REPLAY


@dataclass(frozen=True, slots=True)
class Action:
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
        Action("stop", "Space", "STOP", "Stop the camera and stay in MANUAL", Screen.BOTH),
        Action("follow", "Return", "Follow", "Follow the selected object; hand back"),
        Action("next", "Tab", "Next", "Select the next candidate"),
        Action("left", "Left", "Left", "Pan left while held", axes=(-1, 0, 0)),
        Action("right", "Right", "Right", "Pan right while held", axes=(1, 0, 0)),
        Action("up", "Up", "Up", "Tilt up while held", axes=(0, 1, 0)),
        Action("down", "Down", "Down", "Tilt down while held", axes=(0, -1, 0)),
        Action("zoom_in", "PgUp", "Zoom in", "Zoom in while held", axes=(0, 0, 1)),
        Action("zoom_out", "PgDown", "Zoom out", "Zoom out while held", axes=(0, 0, -1)),
        Action("wide", "W", "Wide", "Go fully wide"),
        Action("home", "H", "Home", "Return to the watch position and watch"),
        Action("focus", "F", "Focus", "Lock the focus at distance, or free it"),
        Action("pick", "C", "Centre", "Follow whatever is under the cross at the centre"),
        Action("reject", "X", "Not drone", "Not a drone: drop it and ignore it"),
        Action("undo", "U", "Undo", "Undo the last 'not a drone'"),
        Action("go_to", "B", "Bearing", "Go to a typed bearing"),
        Action("mark", "M", "Mark", "Mark this moment and save a still"),
        Action("record", "R", "Record", "Start recording; hold 2 s to stop"),
        Action("acknowledge", "A", "Ack", "Acknowledge the alarm", Screen.BOTH),
        Action("mute", "Q", "Mute", "Mute alarms for 10 minutes, or end that", Screen.BOTH),
        Action("graphs", "G", "Graphs", "Show or fold the graphs", Screen.BOTH),
        Action("keys", "F1", "Keys", "Show these keys", Screen.BOTH),
        Action("night", "F2", "Night", "Switch between the day and night themes", Screen.BOTH),
        Action("set_up", "F3", "Set up", "Set up the video, camera and site", Screen.BOTH),
        Action("sightings", "F4", "Sightings", "List the sightings, to review or export", Screen.BOTH),
        Action("move_focus", "F6", "Keyboard", "Move the keyboard between video, panel and buttons", Screen.BOTH),
        Action("full_screen", "F11", "Full screen", "Enter or leave full screen", Screen.BOTH),
        Action("play", "K", "Play", "Play or pause", Screen.REPLAY),
        Action("slower", "J", "Slower", "Play slower", Screen.REPLAY),
        Action("faster", "L", "Faster", "Play faster", Screen.REPLAY),
        Action("frame_back", ",", "Frame", "One frame back", Screen.REPLAY),
        Action("frame_on", ".", "Frame", "One frame on", Screen.REPLAY),
        Action("skip_back", "Left", "5 s", "Five seconds back", Screen.REPLAY),
        Action("skip_on", "Right", "5 s", "Five seconds on", Screen.REPLAY),
        Action("mark_back", "[", "Mark", "Go to the previous mark or sighting", Screen.REPLAY),
        Action("mark_on", "]", "Mark", "Go to the next mark or sighting", Screen.REPLAY),
        Action("span_start", "I", "From", "Start the span to export here", Screen.REPLAY),
        Action("span_end", "O", "To", "End the span to export here", Screen.REPLAY),
        Action("export", "E", "Export", "Export the chosen span, or the whole session", Screen.REPLAY),
        Action("live", "V", "Back to live", "Leave the replay for the live picture", Screen.REPLAY),
    )
}


def action_for(key: str, screen: Screen) -> Action | None:
    return next((action for action in ACTIONS.values() if action.key == key and screen & action.screen), None)
