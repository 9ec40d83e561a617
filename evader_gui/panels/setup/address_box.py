"""The boxes for one of a camera's addresses and its login."""

from PySide6.QtWidgets import QLineEdit, QVBoxLayout, QWidget

from evader_gui.models.setup.addresses import PROTOCOLS, control_address, video_address, with_login_of
from evader_gui.models.setup.login import Login
from evader_gui.panels.page import drop_down, entry, row
from evader_gui.theme import px
from workers.model.secret import mask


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
        self.column, self.login = QVBoxLayout(self), row(self.user, self.password)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.setSpacing(px(4))
        self.column.addWidget(self.address)
        self.column.addWidget(self.login)

    def completed(self, typed: str) -> str:
        """The address that is meant by what is in the box."""
        return typed

    @property
    def whole(self) -> str:
        typed = Login.split(self.completed(self.address.text().strip()))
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
        if mask(typed := self.completed(self.address.text().strip())) != typed:
            self.show_address(self.whole)


class ControlBox(AddressBox):
    """A host, and its protocol from a list. Only ONVIF has a login."""

    def __init__(self) -> None:
        super().__init__("Control", "192.168.1.20, or COM3. Empty for a fixed camera")
        self.protocol = drop_down("Protocol")
        for scheme, words in PROTOCOLS.items():
            self.protocol.addItem(words, scheme)
        self.protocol.currentIndexChanged.connect(self._offer_login)
        self.column.insertWidget(1, self.protocol)

    def completed(self, typed: str) -> str:
        return control_address(typed, self.protocol.currentData())

    def show_address(self, whole: str) -> None:
        super().show_address(whole)
        scheme, _, place = self.address.text().partition("://")
        self.protocol.setCurrentIndex(max(0, self.protocol.findData(scheme)))
        if scheme in PROTOCOLS:
            self.address.setText(place)
            self._length = len(place)

    def _offer_login(self) -> None:
        self.login.setVisible(has_login := self.protocol.currentData() == "onvif")
        if not has_login:
            self.user.clear()
            self.password.clear()


class VideoBox(AddressBox):
    def __init__(self, control: ControlBox) -> None:
        super().__init__("Video", "Empty, if the camera gives it. Else /stream1")
        self._control = control
        self.user.setPlaceholderText("User, if it differs")

    def completed(self, typed: str) -> str:
        return video_address(typed, self._control.whole)

    @property
    def with_login(self) -> str:
        """The control's login serves for the video too, unless that has its own."""
        control = Login.split(self._control.whole)
        return with_login_of(self.whole, self._control.whole, control.user, control.password)
