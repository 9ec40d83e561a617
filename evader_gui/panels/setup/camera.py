"""The first step of set-up: finding the camera or typing where it is, testing it, and connecting."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidgetItem, QSizePolicy

from evader_gui.models.app_state import AppState
from evader_gui.models.setup.addresses import CameraChoice, search
from evader_gui.models.setup.examination import Examination, examine
from evader_gui.models.station.checklist import control_verdict, video_verdict
from evader_gui.panels.browser import Request
from evader_gui.panels.page import List, SetUpPage, drop_down, entry, label, row
from evader_gui.panels.setup.address_box import ControlBox, VideoBox
from evader_gui.theme import px
from workers.alerts.health import Level
from workers.capture.tls import with_trust
from workers.config.folders import calibrations_folder
from workers.config.sites import CameraSetup, SavedCamera
from workers.model.background import in_background
from workers.model.errors import BadInput
from workers.model.site import CAMERA_NAME, PROFILES, Site
from workers.runtime.sources import resolve
from workers.runtime.station_config import config_for

NONE_FOUND = "No camera answered. Check its cable and that ONVIF is switched on, or type its address below."
NO_STREAM = "The camera does not say where its video is. Type the path from its manual under Video, such as /stream1."


class CameraPage(SetUpPage):
    GO_ON = "Connect"

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.sites, self.found, self.profile = drop_down("Site"), List("Cameras found"), drop_down("Tracker")
        self.sites.activated.connect(lambda: self._fill(self.sites.currentData()))
        self.found.chosen.connect(lambda choice: self.attempt(partial(self._choose, choice)))
        self.found.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.profile.addItems(PROFILES)
        self.ptz = ControlBox()
        self.source = VideoBox(self.ptz)
        self.camera, self.model = entry("Calibration", "None yet"), entry("Detector file", "Evader's own detector")
        self.new_name = entry("New camera's name")
        self._work: tuple[Future, Callable] | None = None  # and what takes its result
        self._certificate, self._browsing = "", False
        self.trust = self.button("Trust this certificate", self._trust)
        self.source.address.textChanged.connect(lambda: self._offer(""))
        for box in (self.ptz, self.source):
            box.password.returnPressed.connect(lambda: self.attempt(self.go_on))
        self._lay_out()

    def _lay_out(self) -> None:
        more = self.button("More", lambda: None, "More settings")
        more.setCheckable(True)
        self.add(self.sites, self.button("Find cameras", self._search), self.found)
        self.add(label("Camera's address", "heading"), self.ptz, label("Video", "heading"), self.source, self.trust)
        tests = self.button("Test video", self._test_video), self.button("Test control", self._test_control)
        rare = (
            label("Calibration", "heading"),
            row(self.camera, self.button("Calibration file…", self._browse_calibration)),
            label("Tracker and detector", "heading"),
            row(self.profile, self.model),
            label("Another camera for the open site", "heading"),
            row(self.new_name, self.button("Add to the site", lambda: self._with_video(self._add))),
        )
        self.add(row(*tests, more), *rare)
        self.column.addStretch()
        for widget in rare:
            more.toggled.connect(widget.setVisible)
        for widget in (*rare, self.found, self.trust):
            widget.hide()

    def enter(self) -> None:
        if self._browsing:
            self._browsing = False
            return
        settings, live = self.state.settings, self.state.camera
        last = settings.site(settings.last_site)
        current = live.setup if live else last.setups[0] if last else None
        if live and live.simulated and not live.setup.site.name:
            current = None
        self.sites.clear()
        self.sites.addItem("New site", None)
        for site in settings.sites:
            for setup in site.setups:
                several = len(site.cameras) > 1
                self.sites.addItem(f"{site.name}: {setup.name}" if several else site.name, setup)
                if current and current.site.name == site.name and (current.name == setup.name or not several):
                    self.sites.setCurrentIndex(self.sites.count() - 1)
        self.sites.setVisible(bool(settings.sites))
        self._fill(current)

    def _fill(self, setup: CameraSetup | None) -> None:
        setup, self._work = setup or CameraSetup(""), None
        self.ptz.show_address(setup.ptz or "")
        self.source.show_address(setup.source)
        self.camera.setText(setup.calibration or "")
        self.model.setText(setup.site.model or "")
        self.profile.setCurrentText(setup.site.profile)

    def _start[T](self, words: str, work: Callable[[], T], then: Callable[[T], object]) -> None:
        """One thing at a time, so that a camera is not sent the same wrong password again and again."""
        self._work = self._work or (in_background(work), then)
        self.answered.emit(words, Level.PLAIN)

    def refresh(self, now_s: float) -> None:
        if self._work and self._work[0].done():
            (future, then), self._work = self._work, None
            self.attempt(lambda: then(future.result()))

    def _search(self) -> None:
        self._start("Looking for cameras…", search, self.list_choices)

    def list_choices(self, choices: list[CameraChoice]) -> str:
        self.found.clear()
        self.found.setVisible(bool(choices))
        if not choices:
            raise BadInput(NONE_FOUND)
        for choice in choices:
            self.found.addItem(item := QListWidgetItem(choice.name))
            item.setData(Qt.ItemDataRole.UserRole, choice)
        self.found.setFixedHeight(min(len(choices), 3) * self.found.sizeHintForRow(0) + px(6))
        return "Pick your camera from the list."

    def _choose(self, choice: CameraChoice) -> str:
        """A camera that is picked is a new site: it must not take over a saved one's north and calibration."""
        self.sites.setCurrentIndex(0)
        self._fill(CameraSetup(choice.source, choice.ptz or None))
        if not choice.ptz:
            return "If it can be steered, give its address too. Then press Connect."
        self.ptz.user.setFocus()
        return "Type the camera's user and password, and press Connect."

    def _with_video(self, then: Callable[[], object]) -> None:
        """With no address for the video, the camera is asked for it first."""

        def take(examination: Examination) -> None:
            if examination.level is Level.BAD or not examination.stream:
                raise BadInput(examination.text if examination.level is Level.BAD else NO_STREAM)
            self._take_stream(examination)
            then()

        if self.source.address.text().strip():
            then()
        elif self.ptz.whole:
            self._start("Asking the camera for its video…", partial(examine, None, self.ptz.whole), take)
        else:
            raise BadInput("Press Find cameras, or type the camera's address.")

    def _take_stream(self, examination: Examination) -> None:
        if examination.stream and not self.source.address.text().strip():
            self.source.address.setText(examination.stream)
            self.source.show_address(self.source.whole)

    def go_on(self) -> None:
        self._with_video(self._connect)

    def _connect(self) -> None:
        source, ptz, saved = self.source.with_login, self.ptz.whole or None, self.sites.currentData()
        now = self.state.live.setup if self.state.live else CameraSetup("")
        same = (now.source, now.ptz, now.site.name) == (source, ptz, "")
        site = saved.site if saved else now.site if same else Site()
        site = replace(site, profile=self.profile.currentText(), model=self.model.text().strip() or None)
        setup = CameraSetup(source, ptz, self.camera.text().strip() or None, site, saved.name if saved else CAMERA_NAME)
        resolve(config_for(setup))  # so that nobody is asked to end the watch for a mistyped address
        self.state.confirm("Connecting", "Connect anew", partial(self._open, setup, bool(ptz or saved), same))

    def _add(self) -> None:
        site, name = self.state.running().setup.site.name, self.new_name.text().strip()
        if not site:
            raise BadInput("Name and save the site first, under Site.")
        if not name:
            raise BadInput("Give the new camera a name first.")
        camera = SavedCamera(self.source.with_login, self.ptz.whole or None, name)
        grown = self.state.settings.named_site(site).with_camera(camera)
        resolve(config_for(grown.setups[-1], saved=grown))

        def add() -> None:
            self.state.change_settings(
                lambda settings: settings.with_site(settings.named_site(site).with_camera(camera))
            )
            self._open(self.state.settings.named_site(site).setups[-1], still=True, same=False)

        self.state.confirm("Adding a camera", "Add it", add)

    def _open(self, setup: CameraSetup, still: bool, same: bool) -> None:
        self.state.open(setup, still)
        if same:
            self.state.settle_tripod()
        self.wants_page.emit("tripod" if self.state.tripod_in_doubt else "checklist")
        self.state.remember_site()

    def _test_video(self) -> None:
        self._with_video(self._examine_video)

    def _examine_video(self) -> None:
        source, live = self.source.with_login, self.state.live
        if live and live.setup.source == source:  # a second reader could shut the first out
            certificate = live.watch.video.certificate if live.watch.video else ""
            self._show(Examination(*video_verdict(live, time.monotonic()), certificate))
        else:
            self._start("Testing the video…", partial(examine, source, None), self._show)

    def _test_control(self) -> None:
        ptz, live = self.ptz.whole, self.state.live
        if live and (live.setup.ptz or "") == ptz and (ptz or live.setup.source == self.source.whole):
            self._show(Examination(*control_verdict(live, time.monotonic())))
        elif ptz:
            self._start("Testing control…", partial(examine, None, ptz), self._show)
        else:
            raise BadInput("Type the camera's address first.")

    def _show(self, examination: Examination) -> None:
        self._take_stream(examination)
        self._offer(examination.certificate)
        self.answered.emit(examination.text, examination.level)

    def _offer(self, certificate: str) -> None:
        self._certificate = certificate
        self.trust.setVisible(bool(certificate))

    def _trust(self) -> str:
        self.source.show_address(with_trust(self.source.whole, self._certificate))
        return "That certificate, and no other, is now trusted for this camera. Press Connect."

    def _browse_calibration(self) -> None:
        def take(path: Path) -> None:
            self.camera.setText(str(path))

        self._browsing = True
        self.wants_path.emit(Request("A camera's calibration", calibrations_folder(), take, back_to="camera"))
