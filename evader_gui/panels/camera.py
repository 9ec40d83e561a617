"""Choosing the video source and the camera's control address, and testing each."""

import time
from concurrent.futures import Future
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtWidgets import QLineEdit, QVBoxLayout, QWidget

from evader_gui.models.app_state import AppState
from evader_gui.models.login import Login
from evader_gui.models.station.checklist import Verdict, control_verdict, video_verdict
from evader_gui.panels.browser import Request
from evader_gui.panels.page import Page, drop_down, entry, in_background, label, row
from evader_gui.theme import px
from workers.alerts.health import Level
from workers.capture.tls import with_trust
from workers.config.folders import calibrations_folder
from workers.config.launch_options import PRACTICE
from workers.config.sites import CameraSetup
from workers.model.errors import BadInput
from workers.model.secret import mask
from workers.model.site import CAMERA_NAME, PROFILES, Site

LEVELS = {"ok": Level.GOOD, "note": Level.WARN, "fault": Level.BAD}


def examine(source: str | None, ptz: str | None) -> tuple[Verdict, str]:
    """Also the fingerprint of a certificate that was not trusted.

    The camera is not moved: nothing would stop it if the window closed meanwhile.
    """
    from workers.runtime.diagnosis import doctor

    try:
        first, *others = doctor.examine(source, ptz, move=False)
    except BadInput as problem:
        return (Level.BAD, str(problem)), ""
    texts = first.text, first.advice, *(finding.text for finding in others)
    return (LEVELS[first.level], " ".join(filter(None, texts))), first.certificate


class AddressBox(QWidget):
    """A login that is typed or pasted into the address moves at once to its own, masked, boxes."""

    def __init__(self, name: str, example: str) -> None:
        super().__init__()
        self.address = entry(f"{name} address", example)
        self.user, self.password = entry(f"{name} user", "User"), entry(f"{name} password", "Password")
        self.password.setEchoMode(QLineEdit.EchoMode.Password)
        self.address.textEdited.connect(self._hide_pasted)
        self.address.editingFinished.connect(self._hide_login)
        self._given, self._hidden, self._length = "", "", 0
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(px(4))
        column.addWidget(self.address)
        column.addWidget(row(self.user, self.password))

    @property
    def whole(self) -> str:
        typed = Login.split(self.address.text().strip())
        user, password = (typed.user, typed.password) if typed.user else (self.user.text(), self.password.text())
        joined = Login(typed.address, user, password, typed.hidden or self._hidden).join()
        # An address that was left alone keeps its own spelling, so that it is known for the same one.
        return self._given if joined == Login.split(self._given).join() else joined

    def show_address(self, whole: str) -> None:
        login = Login.split(whole)
        self._given, self._hidden, self._length = whole, login.hidden, len(login.address)
        for box, text in ((self.address, login.address), (self.user, login.user), (self.password, login.password)):
            box.setText(text)

    def _hide_pasted(self, text: str) -> None:
        if len(text) > self._length + 1:
            self._hide_login()
        self._length = len(self.address.text())

    def _hide_login(self) -> None:
        if mask(self.address.text()) != self.address.text():
            self.show_address(self.whole)


class CameraPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.sites, self.profile = drop_down("Site"), drop_down("Tracking profile")
        self.sites.activated.connect(lambda: self._fill(self.sites.currentData()))
        self.profile.addItems(PROFILES)
        self.source = AddressBox("Video", "rtsp://192.168.1.20/stream, a file, or usb://NAME")
        self.ptz = AddressBox("Control", "visca+udp://192.168.1.20:1259, or none")
        self.camera, self.model = entry("Calibration", "The usual preset"), entry("Model", "The shipped weights")
        self._test: Future[tuple[Verdict, str]] | None = None
        self._certificate = ""
        self.trust = self.button("Trust this certificate", self._trust)
        self.trust.hide()
        self.source.address.textChanged.connect(lambda: self._offer(""))
        self._browsing = False
        tests = self.button("Test video", self._test_video), self.button("Test control", self._test_control)
        self.add(self.sites, label("Video", "heading"), self.source, label("Control", "heading"), self.ptz)
        self.add(row(*tests, self.button("Connect", self._connect, main=True)), self.trust)
        self.add(row(self.button("Video file…", self._browse_video), self.button("Simulator", self._practise)))
        self.add(
            label("Calibration", "heading"),
            row(self.camera, self.button("Calibration file…", self._browse_calibration)),
        )
        self.add(label("Tracker and model", "heading"), row(self.profile, self.model))
        self.column.addStretch()

    def enter(self) -> None:
        if self._browsing:
            self._browsing = False
            return
        settings = self.state.settings
        last = settings.site(settings.last_site)
        current = self.state.live.setup if self.state.live else last.setups[0] if last else None
        self.sites.clear()
        self.sites.addItem("New site", None)
        for site in settings.sites:
            for setup in site.setups:
                several = len(site.cameras) > 1
                self.sites.addItem(f"{site.name}: {setup.name}" if several else site.name, setup)
                if current and current.site.name == site.name and (current.name == setup.name or not several):
                    self.sites.setCurrentIndex(self.sites.count() - 1)
        self._fill(current)

    def _fill(self, setup: CameraSetup | None) -> None:
        setup = setup or CameraSetup("")
        self.source.show_address(setup.source)
        self.ptz.show_address(setup.ptz or "")
        self.camera.setText(setup.calibration or "")
        self.model.setText(setup.site.model or "")
        self.profile.setCurrentText(setup.site.profile)

    def _typed_source(self) -> str:
        if not self.source.whole:
            raise BadInput("Type the video's address first.")
        return self.source.whole

    def _connect(self) -> None:
        source, ptz, saved = self._typed_source(), self.ptz.whole or None, self.sites.currentData()
        now = self.state.live.setup if self.state.live else CameraSetup("")
        same = (now.source, now.ptz, now.site.name) == (source, ptz, "")
        site = saved.site if saved else now.site if same else Site()
        site = replace(site, profile=self.profile.currentText(), model=self.model.text().strip() or None)
        setup = CameraSetup(source, ptz, self.camera.text().strip() or None, site, saved.name if saved else CAMERA_NAME)
        self.state.open(setup, still=bool(ptz or saved))
        if same:
            self.state.settle_tripod()
        self.wants_page.emit("tripod" if self.state.tripod_in_doubt else "checklist")
        self.state.remember_site()

    def _practise(self) -> None:
        self.state.open(PRACTICE)
        self.wants_page.emit("")

    def _test_video(self) -> None:
        source, live = self._typed_source(), self.state.live
        if live and live.setup.source == source:  # a second reader could shut the first out
            self._show(video_verdict(live, time.monotonic()))
            self._offer(live.watch.video.certificate if live.watch.video else "")
        else:
            self._start_test(source, None)

    def _offer(self, certificate: str) -> None:
        self._certificate = certificate
        self.trust.setVisible(bool(certificate))

    def _trust(self) -> str:
        self.source.show_address(with_trust(self._typed_source(), self._certificate))
        return "That certificate, and no other, is now trusted for this camera. Press Connect."

    def _test_control(self) -> None:
        ptz, live = self.ptz.whole, self.state.live
        if live and (live.setup.ptz or "") == ptz and (ptz or live.simulated):
            self._show(control_verdict(live, time.monotonic()))
        elif ptz:
            self._start_test(None, ptz)
        else:
            raise BadInput("Type the control address first.")

    def _start_test(self, source: str | None, ptz: str | None) -> None:
        if self._test is None:
            self._test = in_background(lambda: examine(source, ptz))
        self._show((Level.PLAIN, "Testing…"))

    def _show(self, verdict: Verdict) -> None:
        self.answered.emit(verdict[1], verdict[0])

    def refresh(self, now_s: float) -> None:
        if self._test and self._test.done():
            test, self._test = self._test, None
            verdict, certificate = test.result()
            self._show(verdict)
            self._offer(certificate)

    def _browse_video(self) -> None:
        self._browse("A video file", Path.home(), self.source.address)

    def _browse_calibration(self) -> None:
        self._browse("A camera's calibration", calibrations_folder(), self.camera)

    def _browse(self, question: str, start: Path, box: QLineEdit) -> None:
        self._browsing = True
        self.wants_path.emit(Request(question, start, lambda path: box.setText(str(path)), back_to="camera"))
