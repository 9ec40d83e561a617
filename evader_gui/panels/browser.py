"""Choosing a file or folder beside the video, where the system's dialog would cover it and take the keys."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QDir, QStorageInfo, Qt
from PySide6.QtWidgets import QFileIconProvider, QListWidgetItem

from evader_gui.models.app_state import AppState
from evader_gui.panels.page import List, Page, entry, label, row
from workers.model.errors import BadInput

MOST_LISTED = 2000
_REMOVABLE = ("/media/", "/run/media/", "/mnt/", "/Volumes/")


def drives() -> dict[str, Path]:
    """Sticks and other disks that can be written to, by name."""
    return {
        volume.displayName(): Path(volume.rootPath())
        for volume in QStorageInfo.mountedVolumes()
        if volume.isReady() and not (volume.isReadOnly() or volume.isRoot())
        if volume.rootPath().startswith(_REMOVABLE) or Path(volume.rootPath()).drive
    }


@dataclass(frozen=True, slots=True)
class Request:
    question: str
    start: Path
    take: Callable[[Path], object]  # it may raise BadInput, and the choosing goes on
    files: bool = True  # False: only a folder will do
    back_to: str = ""


class BrowserPage(Page):
    TITLE = "Choose"

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._request: Request  # set before each opening
        self._question, self.path, self.entries = label(kind="heading"), entry("Path"), List("Files and folders")
        self.path.returnPressed.connect(lambda: self.attempt(self._take_typed))
        self.entries.chosen.connect(lambda path: self.attempt(lambda: self._go(path)))
        self._folder = Path.home()
        self._icons = QFileIconProvider()
        up, home = (
            self.button("Up", lambda: self._list(self._folder.parent), "Up one folder"),
            self.button("Home", self._list_places),
        )
        self.add(self._question, self.path)
        self.column.addWidget(self.entries, 1)
        self.add(row(up, home, self.button("Choose this", self._take_typed, main=True)))

    def ask(self, request: Request) -> None:
        self._request = request

    def enter(self) -> None:
        self._question.setText(self._request.question)
        self._list(self._request.start if self._request.start.is_dir() else Path.home())
        self.path.setFocus()
        self.path.selectAll()

    def _list(self, folder: Path) -> None:
        self._folder = folder
        self.path.setText(str(folder))
        self.entries.clear()
        shown = QDir.Filter.Dirs | QDir.Filter.NoDotAndDotDot
        order = QDir.SortFlag.DirsFirst | QDir.SortFlag.Name | QDir.SortFlag.IgnoreCase
        found = QDir(str(folder)).entryInfoList(shown | QDir.Filter.Files if self._request.files else shown, order)
        for info in found[:MOST_LISTED]:
            kind = QFileIconProvider.IconType.Folder if info.isDir() else QFileIconProvider.IconType.File
            self.entries.addItem(self._item(info.fileName(), folder / info.fileName(), kind))

    def _list_places(self) -> None:
        self._list(Path.home())
        for name, root in drives().items():
            self.entries.insertItem(0, self._item(name, root, QFileIconProvider.IconType.Drive))

    def _item(self, name: str, path: Path, kind: QFileIconProvider.IconType) -> QListWidgetItem:
        item = QListWidgetItem(self._icons.icon(kind), name)
        item.setData(Qt.ItemDataRole.UserRole, path)
        return item

    def _go(self, path: Path) -> None:
        if path.is_dir():
            self._list(path)
        else:
            self._take(path)

    def _take_typed(self) -> None:
        try:
            path = Path(self.path.text().strip().strip('"')).expanduser()
            if not (path.exists() if self._request.files else path.is_dir()):
                raise BadInput(f"There is no such {'file or ' if self._request.files else ''}folder.")
        except OSError, RuntimeError:
            raise BadInput("That path cannot be opened.") from None
        self._take(path)

    def _take(self, path: Path) -> None:
        self._request.take(path)
        self.wants_page.emit(self._request.back_to)
