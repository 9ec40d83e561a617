"""The menu bar."""

from collections.abc import Callable

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenuBar

from evader_gui.models.input.actions import ACTIONS

MENUS = {  # each item is a command of the window: its words, its name, and any shortcut beside its one key
    "&File": (
        ("Open a &video or session…", "open", "Ctrl+O"),
        ("Open a &camera or stream…", "camera", "Ctrl+N"),
        ("&Replay a session…", "sessions", "Ctrl+R"),
        ("&Log of all sightings", "log", "Ctrl+L"),
        ("&Folder for recordings…", "folder", ""),
        ("&Quit", "quit", "Ctrl+Q"),
    ),
    "&View": (("&Graphs", "graphs", ""), ("&Night theme", "night", ""), ("&Full screen", "full_screen", "")),
    "&Help": (("&Keys", "keys", ""), ("&About", "about", "")),
}


def menu_bar(do: Callable[[str], None]) -> QMenuBar:
    bar = QMenuBar()
    bar.setAccessibleName("Menus")
    for title, items in MENUS.items():
        menu = bar.addMenu(title)
        menu.setAccessibleName(title.replace("&", ""))
        for words, name, shortcut in items:
            action = menu.addAction(f"{words}\t{ACTIONS[name].key_text}" if name in ACTIONS else words)
            action.setShortcut(QKeySequence(shortcut))
            action.triggered.connect(lambda _=False, name=name: do(name))
    return bar
