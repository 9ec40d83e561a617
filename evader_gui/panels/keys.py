"""The list of keys."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout

from evader_gui.models.app_state import AppState
from evader_gui.models.input.actions import ACTIONS, Screen
from evader_gui.panels.page import Page, label
from evader_gui.theme import px

GROUPS = {
    "Always": (Screen.ANY,),
    "Live": (Screen.TRACKING, Screen.LIVE),
    "Replay and video files": (Screen.PLAYER, Screen.REPLAY),
}
OTHERS = {
    "Always": (("Esc", "In a text box: stop the camera. Elsewhere: close the panel"),),
    "Live": (
        ("Click", "Follow what is there. In MANUAL, centre an empty spot"),
        ("Drag", "Follow what is in the box"),
        ("Wheel", "Zoom"),
        ("Pad", "Left stick steers, right stick zooms. A follows, B stops, X selects, Y marks"),
    ),
}


class KeysPage(Page):
    TITLE = "Keys"

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        for heading, screens in GROUPS.items():
            self.add(label(heading, "heading"))
            keys = [(action.key_text, action.description) for action in ACTIONS.values() if action.screen in screens]
            grid = QGridLayout()
            for line, (key, description) in enumerate([*keys, *OTHERS.get(heading, ())]):
                cap = label(key, "key")
                cap.setFixedWidth(px(68))
                cap.setAlignment(Qt.AlignmentFlag.AlignCenter)
                grid.addWidget(cap, line, 0, Qt.AlignmentFlag.AlignVCenter)
                grid.addWidget(label(description), line, 1)
            self.column.addLayout(grid)
