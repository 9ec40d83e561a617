"""The version, the licence, and where things are kept."""

from importlib.metadata import version

from evader_gui.models.app_state import AppState
from evader_gui.panels.page import Page, label
from workers.config.folders import settings_path

LICENCE = (
    "Free software under the GNU General Public License, version 3 or later, with no warranty. "
    "THIRD-PARTY-NOTICES.md, which comes with it, credits the libraries, pictures and data that it is built on."
)


class AboutPage(Page):
    TITLE = "About Evader"

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._sessions = label()
        self.add(label(f"Version {version('evader')}", "heading"), label(LICENCE))
        self.add(
            label("Settings", "heading"), label(str(settings_path())), label("Sessions", "heading"), self._sessions
        )
        self.column.addStretch()

    def enter(self) -> None:
        self._sessions.setText(str(self.state.settings.sessions_folder))
