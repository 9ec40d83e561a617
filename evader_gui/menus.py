"""The menu bar. It has every action, but for those that steer while they are held."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar

from evader_gui.models.app_state import AppState
from evader_gui.models.input.actions import ACTIONS

COMMANDS = {  # of the window, which have no single key: their words, and any shortcut
    "open": ("Open a &video or session…", "Ctrl+O"),
    "camera": ("Open a &camera or stream…", "Ctrl+N"),
    "sessions": ("&Replay a session…", "Ctrl+R"),
    "log": ("&Log of all sightings", "Ctrl+L"),
    "practise": ("&Practise on the simulator", ""),
    "folder": ("&Folder for recordings…", ""),
    "quit": ("&Quit", "Ctrl+Q"),
    "stop_recording": ("Stop recording…", ""),
    "about": ("&About", ""),
}
MENUS = {
    "&File": "open camera sessions practise | set_up sightings log folder | quit",
    "&Watch": "stop home go_to wide focus | follow next pick let_go reject undo | mark record stop_recording "
    "| acknowledge mute",
    "&Player": "play slower faster frame_back frame_on skip_back skip_on mark_back mark_on | time_in time_out "
    "| span_start span_end export | live",
    "&View": "next_camera graphs plan plan_in plan_out | night full_screen move_focus",
    "&Help": "keys about",
}


def menu_bar(state: AppState, do: Callable[[str], None]) -> QMenuBar:
    bar = QMenuBar()
    bar.setAccessibleName("Menus")
    for title, names in MENUS.items():
        menu = bar.addMenu(title)
        menu.setAccessibleName(title.replace("&", ""))
        menu.aboutToShow.connect(partial(_grey_out, menu, state))
        for name in names.split():
            if name == "|":
                menu.addSeparator()
                continue
            words, shortcut = COMMANDS.get(name) or (f"{ACTIONS[name].description}\t{ACTIONS[name].key_text}", "")
            item = menu.addAction(words)
            item.setData(name)
            item.setShortcut(QKeySequence(shortcut))
            item.triggered.connect(lambda _=False, name=name: do(name))
    return bar


def _grey_out(menu: QMenu, state: AppState) -> None:
    for item in menu.actions():
        if action := ACTIONS.get(item.data()):
            item.setEnabled(bool(action.screen & state.screen))
