"""Leaving the station alone: who is told, how long video is kept, and the browser page."""

from concurrent.futures import Future
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from evader_gui.models.app_state import AppState
from evader_gui.models.question import Question
from evader_gui.models.setup.survey import read_number
from evader_gui.panels.page import Choice, SetUpPage, entry, label, row
from workers.alerts.health import Level
from workers.config.page_access import page_address
from workers.config.sites import AlertOptions
from workers.model.address import scheme_of
from workers.model.background import in_background
from workers.model.errors import BadInput

PAGE_PORT = 8765
MANUAL_TIMEOUT_S = 300.0
HEARTBEAT_HOURS = 24.0


class UnattendedPage(SetUpPage):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._testing: Future[list[tuple[bool, str]]] | None = None
        self._shown: AlertOptions | None = None
        self._receivers, self._kept, self.page_link = label(kind="hint"), label(kind="hint"), label(kind="hint")
        self.page_link.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.address, self.days = entry("Alert address", "ntfy://HOST/TOPIC, mqtt://HOST…"), entry("Days to keep")
        self.address.setEchoMode(QLineEdit.EchoMode.PasswordEchoOnEdit)
        self.add(label("Who is told", "heading"), self._receivers, self.address)
        add, remove = self.button("Add", self._add, "Add the address"), self.button("Remove last", self._remove)
        self.add(row(add, remove, self.button("Test", self._test, "Test the alerts", main=True)))
        self._choices: dict[str, Choice] = {}
        for key, heading, off, on, value in (
            ("heartbeat_hours", "Say that it is running", "Never", "Regularly", HEARTBEAT_HOURS),
            ("unattended", "After a start or a power cut", "Wait for me", "Watch at once", True),
            ("manual_timeout_s", "MANUAL, left idle", "Stays", "Returns to the watch", MANUAL_TIMEOUT_S),
            ("page_port", "Browser page", "Off", "On", PAGE_PORT),
        ):
            choice = self._choices[key] = Choice(heading, {"off": off, "on": on})
            choice.chosen.connect(lambda side, key=key, value=value: self.attempt(partial(self._set, key, side, value)))
            self.add(label(heading, "heading"), choice)
        self.add(self.page_link, label("Old video", "heading"), self._kept)
        keep_all = self.button("Keep all", lambda: self._change(keep_days=None))
        self.add(row(self.days, self.button("Delete older", self._set_days), keep_all))

    @property
    def _options(self) -> AlertOptions:
        return self.state.settings.site((self.state.live and self.state.live.setup.site.name) or None) or AlertOptions()

    def enter(self) -> None:
        options = self._shown = self._options
        schemes = [scheme_of(address) for address in (*options.alerts, options.mqtt) if address]
        self._receivers.setText(", ".join(schemes) or "Nobody. Add an Apprise address, or an MQTT broker.")
        for key, choice in self._choices.items():
            choice.show_value("on" if getattr(options, key) else "off")
        self._choices["manual_timeout_s"].setEnabled(options.unattended)
        self.page_link.setText(page_address(options) if options.page_port else "")
        self.page_link.setVisible(bool(options.page_port))
        days = options.keep_days
        deleted = (
            f"Deleted after {days:g} days, or sooner if the disk is low. Sightings and marks stay." if days else ""
        )
        self._kept.setText(deleted or "Nothing is deleted.")

    def _change(self, **changes: object) -> None:
        try:
            self.state.change_unattended(**changes)
        finally:
            self.enter()

    def _set(self, key: str, side: str, value: object) -> None:
        if (side == "on") != bool(getattr(self._options, key)):
            self._change(**{key: value if side == "on" else getattr(AlertOptions(), key)})

    def _set_days(self) -> None:
        days = read_number(self.days.text(), "number of days", 1, 999)
        text = f"Video older than {days:g} days will be deleted for good. Sightings and marks stay."
        self.state.ask(Question(text, {"Change nothing": None, "Delete it": partial(self._change, keep_days=days)}))
        self.days.clear()

    def _add(self) -> str:
        from workers.alerts.receivers import check_addresses

        address, options = self.address.text().strip(), self._options
        if not address:
            raise BadInput("Type an address first.")
        if scheme_of(address) in ("mqtt", "mqtts"):
            check_addresses(AlertOptions(name=options.name, mqtt=address))
            self._change(mqtt=address)
        else:
            check_addresses(AlertOptions(alerts=(address,)))
            self._change(alerts=tuple(dict.fromkeys((*options.alerts, address))))
        self.address.clear()
        return "Added. Test sends it a message."

    def _remove(self) -> None:
        if self._options.mqtt:
            self._change(mqtt=None)
        elif self._options.alerts:
            self._change(alerts=self._options.alerts[:-1])

    def _test(self) -> None:
        from workers.alerts.receivers import send_test

        if not (self._options.alerts or self._options.mqtt):
            raise BadInput("Add an address first.")
        self._testing = self._testing or in_background(partial(send_test, self._options))
        self.answered.emit("Sending…", Level.PLAIN)

    def refresh(self, now_s: float) -> None:
        if self._options != self._shown:  # by an undo
            self.enter()
        if self._testing and self._testing.done():
            results, self._testing = self._testing.result(), None
            level = Level.GOOD if all(reached for reached, _ in results) else Level.BAD
            self.answered.emit("\n".join(text for _, text in results), level)
