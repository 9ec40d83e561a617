"""YOLO folders: a text file for each picture, beside it or under `labels` where the picture is under `images`."""

from pathlib import Path

import yaml

from workers.detection.pictures import PICTURE_SUFFIXES, pictures_under
from workers.model.errors import BadInput
from workers.training.datasets.labels import Labelled, Named, checked_box, read_text

NAME_FILES = ("*.yaml", "*.yml", "*.names", "classes.txt", "_darknet.labels", "labels/classes.txt")
WHOLE_PICTURE = (1.0, 1.0)


def is_yolo(folder: Path) -> bool:
    beside = (path.with_suffix(".txt") for path in folder.iterdir() if path.suffix.lower() in PICTURE_SUFFIXES)
    return any((folder / "labels").rglob("*.txt")) or any(path.is_file() for path in beside)


def class_names(folder: Path) -> dict[int, str] | None:
    for path in (path for pattern in NAME_FILES for path in sorted(folder.glob(pattern))):
        if path.suffix not in (".yaml", ".yml"):
            return dict(enumerate(line.strip() for line in read_text(path).strip().splitlines()))
        try:
            settings = yaml.safe_load(read_text(path))
            if isinstance(settings, dict) and (names := settings.get("names")):
                pairs = names.items() if isinstance(names, dict) else enumerate(names)
                return {int(number): str(name) for number, name in pairs}
        except yaml.YAMLError, ValueError, TypeError:
            raise BadInput(f"{path} is not YAML with a list of class names.") from None
    return None


def read_yolo(folder: Path) -> list[Labelled]:
    """As is YOLO's custom, a picture with no label file has nothing in it."""
    names = next(filter(None, map(class_names, (folder, *folder.absolute().parents[:2]))), None)
    files = {picture: _label_file(picture, folder) for picture in pictures_under(folder)}
    if not any(files.values()):
        raise BadInput(f"No label file in {folder} has a picture of the same name.")
    return [
        Labelled(picture, _objects(file, names) if file else [], size=WHOLE_PICTURE) for picture, file in files.items()
    ]


def _label_file(picture: Path, folder: Path) -> Path | None:
    parts = picture.relative_to(folder).with_suffix(".txt").parts
    mirrored = ["labels" if part.lower() == "images" else part for part in parts]
    places = folder.joinpath(*mirrored), folder.joinpath(*parts), folder.joinpath("labels", *parts)
    return next((place for place in places if place.is_file()), None)


def _objects(path: Path, names: dict[int, str] | None) -> list[Named]:
    lines = enumerate(read_text(path).splitlines(), 1)
    return [_object(line, names, f"{path}, line {number}") for number, line in lines if line.strip()]


def _object(line: str, names: dict[int, str] | None, where: str) -> Named:
    try:
        number, *values = (float(word.replace(",", ".")) for word in line.split())
    except ValueError:
        raise BadInput(f"{where} is not a class number and a box.") from None
    if len(values) in (4, 5):  # a fifth value is a confidence
        width, height = values[2:4]
        left, top = values[0] - width / 2, values[1] - height / 2
    elif len(values) >= 6 and len(values) % 2 == 0:  # an outline, or a turned box
        left, top = min(values[::2]), min(values[1::2])
        width, height = max(values[::2]) - left, max(values[1::2]) - top
    else:
        raise BadInput(f"{where} is not a class number and a box.")
    if max(left, top, width, height) > 1.5:
        raise BadInput(f"{where}: YOLO boxes are fractions of the picture, not pixels.")
    if names is None and number != 0:
        raise BadInput(f"{where} has class {number:g}: add a data.yaml or classes.txt that names the classes.")
    if names is not None and number not in names:
        raise BadInput(f"{where} has class {number:g}, which is not among the class names.")
    return Named(names[int(number)] if names else "drone", checked_box(left, top, width, height, where))
