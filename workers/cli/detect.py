"""`evader detect`: pictures in, one table of boxes out."""

import csv
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workers.cli.common import BAD_INPUT, ModelOption, complain, make_folder, progress_bar
from workers.model.cores import cores
from workers.model.errors import BadInput
from workers.model.files import replacing, table_of

if TYPE_CHECKING:
    from workers.model.messages.detection import Detection

COLUMNS = ("file", "label", "x", "y", "w", "h", "confidence")


def detect(
    images: Annotated[list[Path], typer.Argument(help="Pictures, or folders of them.", readable=False)],
    out: Annotated[Path, typer.Option(help="The CSV file to write.", readable=False)],
    min_confidence: Annotated[float, typer.Option(help="Leave out weaker detections; from 0 to 1.")] = 0.2,
    model: ModelOption = None,
) -> None:
    """Find drones, and other things that fly, in still pictures."""
    # Read as OpenCV loads. A small file that unpacks to gigabytes is then refused from its header.
    os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(2**26))

    from workers.detection.network import load_networks
    from workers.detection.pictures import PICTURE_SUFFIXES, pictures_under, read_picture
    from workers.detection.stills import find_fliers

    if not 0 <= min_confidence <= 1:
        raise BadInput(f"--min-confidence {min_confidence} is not between 0 and 1.")
    paths = list(
        dict.fromkeys(path for given in images for path in (given.is_dir() and pictures_under(given)) or [given])
    )
    if out.suffix.lower() in PICTURE_SUFFIXES:
        raise BadInput(f"--out {out} names a picture, and the result is a table.")
    networks, names, failures = load_networks(model, cores()), Counter(path.name for path in paths), 0
    rows: list[tuple[str, ...]] = []
    make_folder(out.parent)
    with replacing(out, table_of("table of detections", COLUMNS)) as draft:
        with progress_bar() as bar:
            for path in bar.track(paths, description="Detecting"):
                try:
                    if path.is_dir():
                        raise BadInput(f"The folder {path} holds no pictures.")
                    picture = read_picture(path)
                except BadInput as problem:
                    complain(problem)
                    failures += 1
                    continue
                name = _as_text(path.name if names[path.name] == 1 else str(path))
                rows += _rows(name, find_fliers(picture, networks), picture.shape[1::-1], min_confidence)
        if failures < len(paths) or not out.exists():
            with draft.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
                csv.writer(file).writerows([COLUMNS, *rows])
    if failures:
        raise typer.Exit(BAD_INPUT)


def _as_text(name: str) -> str:
    """The same path, in a form that no spreadsheet takes for a formula."""
    return f"./{name}" if name.startswith(tuple("=+-@\t\r")) else name


def _rows(name: str, found: list[Detection], size: tuple[int, ...], floor: float) -> Iterator[tuple[str, ...]]:
    for one in found:
        label, confidence = ("drone", one.drone) if one.drone >= one.other else ("other", one.other)
        left, top = max(one.box.x, 0), max(one.box.y, 0)
        width, height = min(one.box.x + one.box.w, size[0]) - left, min(one.box.y + one.box.h, size[1]) - top
        if confidence >= floor and min(width, height) > 0:
            yield name, label, *(f"{value:.1f}" for value in (left, top, width, height)), f"{confidence:.4f}"
