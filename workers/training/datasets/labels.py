"""What the label formats share: boxes with class names, attached to a picture or to a frame of a clip."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

from workers.detection.pictures import pictures_under
from workers.model.errors import BadInput


@dataclass(frozen=True)
class Named:
    name: str
    box: tuple[float, float, float, float]  # left, top, width, height


@dataclass
class Labelled:
    path: Path
    objects: list[Named] = field(default_factory=list)
    frame: int | None = None
    size: tuple[float, float] | None = None  # the picture's width and height in the boxes' units, if not pixels
    model_labelled: bool = False


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text: save it again as UTF-8.") from None


def checked_box(left: float, top: float, width: float, height: float, where: str) -> tuple[float, float, float, float]:
    if not math.isfinite(left + top + width + height) or min(width, height) < 0:
        raise BadInput(f"{where}: a box must be four finite numbers, with no negative width or height.")
    return left, top, width, height


def _parts(name: str) -> tuple[str, ...]:
    return PureWindowsPath(normalize("NFC", name).casefold()).parts  # takes both kinds of slash


class Album:
    """Finds pictures by the names that a label file gives them, which may be paths on the labeller's own machine."""

    def __init__(self, labels: Path):
        self._labels = labels

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        folder = self._labels.absolute().parent
        paths = pictures_under(folder)
        if not paths and folder.name.lower() in ("annotations", "labels"):
            paths = pictures_under(folder.parent)
        by_name = defaultdict(list)
        for path in paths:
            by_name[_parts(path.name)[-1]].append(path)
        return by_name

    def find(self, name: str) -> Path:
        """A name that matches nothing is returned as a path, and fails when it is read."""
        beside, wanted = self._labels.parent / name, _parts(name)
        matches = self._by_name.get(wanted[-1], []) if wanted else []
        if not matches or beside.absolute() in matches:
            return beside
        for length in range(len(wanted), 0, -1):
            closest = [path for path in matches if _parts(str(path))[-length:] == wanted[-length:]]
            if len(closest) > 1:  # as in COCO's layout, where instances_train.json goes with the folder train
                closest = [path for path in closest if path.parent.name in self._labels.stem] or closest
            if len(closest) == 1:
                return closest[0]
        raise BadInput(f"{self._labels} names {name}, which could be {matches[0]} or {matches[-1]}.")
