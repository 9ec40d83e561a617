"""The last step of set-up: the site's name, and how it behaves."""

from functools import partial

from evader_gui.models.app_state import AppState
from evader_gui.models.setup import survey
from evader_gui.panels.page import Choice, SetUpPage, entry, label, row
from workers.model.messages.control import Mode
from workers.model.site import Site


class SitePage(SetUpPage):
    GO_ON = "Save and watch"

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.name = entry("Site name", "North gate")
        self.name.returnPressed.connect(lambda: self.attempt(self._save))
        self.add(label("Name of this site", "heading"), row(self.name, self.button("Save site", self._save)))
        self._sensitivity = Choice("Sensitivity", {"low": "Low", "normal": "Normal", "high": "High"})
        self._auto = Choice("On a sighting", {"follow": "Follow at once", "ask": "Ask me first"})
        self._patrol = Choice("While watching", {"stay": "Stand still", "sweep": "Sweep between the limits"})
        self._kept = Choice("Record", {"all": "Everything", "sightings": "Sightings only"})
        for heading, choice, change in (
            ("Sensitivity", self._sensitivity, lambda value: self.change_site(sensitivity=value)),
            ("On a sighting", self._auto, lambda value: self.change_site(auto=value == "follow")),
            ("While watching", self._patrol, self._set_patrol),
            ("Record", self._kept, lambda value: self.change_site(sightings_only=value == "sightings")),
        ):
            choice.chosen.connect(lambda value, change=change: self.attempt(partial(change, value)))
            self.add(label(heading, "heading"), choice)
        self.column.addStretch()

    def enter(self) -> None:
        self.refresh(0.0)
        self.name.setText(self.site.name)
        if not self.site.name:
            self.name.setFocus()

    def refresh(self, now_s: float) -> None:
        site = self.state.live.setup.site if self.state.live else Site()
        self._sensitivity.show_value(site.sensitivity)
        self._auto.show_value("follow" if site.auto else "ask")
        self._patrol.show_value("sweep" if site.patrol else "stay")
        self._kept.show_value("sightings" if site.sightings_only else "all")

    def go_on(self) -> None:
        self.state.say(self._save())
        if (live := self.state.running()).mode in (None, Mode.MANUAL):
            live.go_home()
        self.wants_page.emit("")

    def _save(self) -> str:
        self.state.save_site(self.name.text())
        return f"Saved {self.site.name}. Later changes are saved as you make them."

    def _set_patrol(self, value: str) -> None:
        self.state.use_site(survey.with_patrol(self.site, value == "sweep"))
