"""Whether the watch is healthy: the big word, the quiet line, and one alarm for each thing that is wrong."""

from collections.abc import Mapping
from typing import NamedTuple

from evader_gui.models.station.alarms import LastingFault
from workers.alerts.health import NOTHING, Level, Readout
from workers.model.messages.control import Mode

Readouts = Mapping[str, Readout]
UNPLUGGED = "No video and no control. Check the camera's cable and power: Evader keeps trying."
ENDINGS = {
    "camera": "The camera was cut off, and is back.",
    "search": "The search for drones had stopped, and runs again.",
    "recording": "Recording had stopped, and runs again.",
    "disk": "The disk was nearly full, and has room again.",
    "power": "The battery was low, and no longer is.",
}
_WORDS = {
    "picture": {"": "Picture {} old", "WAITING": "Waiting for video", "TOO SLOW": "Video too slow", "ENDED": ""},
    "search": {"": "Searched for drones {} ago", "STALLED": "Not searching for drones"},
    "link": {
        "OK": "Control linked",
        "NONE": "Fixed camera",
        "WAITING": "Waiting for control",
        "UNHEARD": "Control has never answered",
        "DOWN": "No control",
    },
    "recording": {"RECORDING": "Recording", "STANDING BY": "Recording sightings only"},
    "disk": {"": "Disk {} left"},
    "power": {"": "Battery {} left", "MAINS": "Mains power"},
}


class Headline(NamedTuple):
    word: str
    caption: str = ""
    mode: Mode | None = None  # which gives it its colour
    fault: bool = False


def _failing(readouts: Readouts, *names: str) -> dict[str, Readout]:
    return {name: readouts[name] for name in names if name in readouts and readouts[name].fault}


def lasting_faults(readouts: Readouts) -> dict[str, LastingFault]:
    """Video and control are one fault, since one cable usually carries both."""
    camera = _failing(readouts, "picture", "link")
    faults = {
        name: LastingFault(each.fault, ENDINGS.get(name, f"Over now: {each.fault}"), stage=each.stage)
        for name, each in _failing(readouts, *readouts).items()
        if name not in camera
    }
    if camera:
        text = UNPLUGGED if len(camera) > 1 else next(iter(camera.values())).fault
        faults["camera"] = LastingFault(text, ENDINGS["camera"], frozenset(camera))
    return faults


def headline(readouts: Readouts, mode: Mode | None) -> Headline:
    """Who is steering, unless there is no watch to speak of. The mode then moves to the caption."""
    failing, word = _failing(readouts, "picture", "link", "search"), mode.upper() if mode else ""
    for names, fault_word in (
        ({"picture", "link"}, "NO CAMERA"),
        ({"picture"}, "NO VIDEO"),
        ({"link"}, "NO CONTROL"),
        ({"search"}, "NO DETECTOR"),
    ):
        if names <= failing.keys():
            return Headline(fault_word, word, fault=True)
    if not mode or readouts.get("picture", Readout()).text == "WAITING":
        return Headline("STARTING", word)
    return Headline(word, mode=mode)


def health_line(readouts: Readouts) -> dict[str, tuple[str, Level]]:
    """Only what is wrong has a level that stands out."""
    line: dict[str, tuple[str, Level]] = {}
    for name, readout in readouts.items():
        if " of " in name:  # another camera's, whose small picture says how it is
            continue
        words = _WORDS.get(name, {})
        if readout.text != NOTHING and (text := words.get(readout.text, words.get("", "{}")).format(readout.text)):
            line[name] = text, Level.PLAIN if readout.level is Level.GOOD else readout.level
    return line
