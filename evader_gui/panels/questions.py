"""What has to be asked when a site is opened again."""

from pathlib import Path

from evader_gui.models.app_state import AppState
from evader_gui.panels.page import Page, label


class CarryOnPage(Page):
    TITLE = "Carry on?"
    WIDTH_PX = 320

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._text = label()
        self.add(self._text, self.button("Carry on that session", self._carry_on, main=True))
        self.add(self.button("Start a new session", self._decline))
        self.column.addStretch()

    def enter(self) -> None:
        if run := self.state.unfinished:
            self._text.setText(
                f"Evader did not close properly while it was recording {Path(run.session).name}. "
                "It can go on with that session, its camera and its calibration."
            )

    def _carry_on(self) -> None:
        self.state.carry_on()
        self.wants_page.emit("")

    def _decline(self) -> None:
        self.state.decline_carry_on()
        self.wants_page.emit("tripod" if self.state.tripod_in_doubt else "")


class TripodPage(Page):
    TITLE = "Has the tripod moved?"
    WIDTH_PX = 320

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.add(label("If it has, then north, the watch position, limits and ignored areas are wrong."))
        self.add(self.button("It has not moved", self._same, main=True))
        self.add(self.button("It has moved: set them again", self._moved))
        self.column.addStretch()

    def _same(self) -> None:
        self.state.settle_tripod()
        self.state.say("Press H to start the watch.")
        self.wants_page.emit("")

    def _moved(self) -> None:
        self.state.settle_tripod(moved=True)
        self.wants_page.emit("directions")
