"""Evader's own CSV: `file` or `frame`, then `label,x,y,w,h`, as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from workers.model.errors import BadInput
from workers.training.datasets.labels import Album, Labelled, Named, checked_box, read_text

CLIP_SUFFIXES = (".mp4", ".mkv", ".avi", ".mov", ".ts", ".webm", ".m4v", ".mpg")
HEADER_WITHIN_ROWS = 20
SYNONYMS = {"filename": "file", "image": "file", "class": "label", "left": "x", "top": "y", "width": "w", "height": "h"}

CORNERS = ("xmin", "ymin", "xmax", "ymax")  # where these are given, width and height are the picture's

_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


class NoLabels(BadInput):
    """The file is about something else."""


def clip_beside(table: Path) -> Path | None:
    clips = (table.with_suffix(form) for suffix in CLIP_SUFFIXES for form in (suffix, suffix.upper()))
    return next((clip for clip in clips if clip.is_file()), None)


def read_table(path: Path) -> list[Labelled]:
    """A row with an empty box says that its picture has no flier, unless a model wrote it and may have missed one."""
    album, clip = Album(path), clip_beside(path)
    labelled: dict[tuple[Path, int | None], Labelled] = {}
    for where, row, delimiter in _rows(path):
        by_model, cells = "confidence" in row, [row[column] for column in _box_columns(row)]
        if by_model and not any(cells):
            continue
        key: tuple[Path, int | None]
        if "frame" in row:
            if clip is None:
                raise BadInput(f"{path} labels frames, but no clip of the same name lies beside it.")
            key = clip, _frame_number(row["frame"], where, delimiter)
        elif row["file"]:
            key = album.find(row["file"]), None
        else:
            raise BadInput(f"{where}: the file name is empty.")
        entry = labelled.setdefault(key, Labelled(key[0], frame=key[1], model_labelled=by_model))
        if any(cells):
            left, top, width, height = (_number(cell, where, delimiter) for cell in cells)
            if "xmax" in row:
                width, height = width - left, height - top
            if row.get("label") == "":
                raise BadInput(f"{where}: the label is empty.")
            entry.objects.append(Named(row.get("label", "drone"), checked_box(left, top, width, height, where)))
    return list(labelled.values())


def _box_columns(columns: Container[str]) -> Sequence[str]:
    return CORNERS if "xmax" in columns else "xywh"


def _column(title: str) -> str:
    word = re.sub(r"\(.*\)|\[.*\]|[\W_]", "", title.lower())
    return SYNONYMS.get(word, word)


def _rows(path: Path) -> Iterator[tuple[str, dict[str, str], str]]:
    """The header is the first row that names the columns, under whichever delimiter makes it do so."""
    text = read_text(path)
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            titles = (
                [_column(cell) for cell in row] for _, row in zip(range(HEADER_WITHIN_ROWS), reader, strict=False)
            )
            header = next((row for row in titles if {*_box_columns(row)} < {*row} and {"file", "frame"} & {*row}), None)
            if header is None:
                continue
            if not {"label", "confidence"} & set(header):  # only a track file may go without
                raise BadInput(f"{path} has no column label to say which boxes are drones.")
            for row in reader:
                cells, where = [cell.strip() for cell in row], f"{path}, line {reader.line_num}"
                if any(cells[len(header) :]):
                    raise BadInput(f"{where} has more values than the header has columns.")
                if any(cells) and [_column(cell) for cell in cells] != header:
                    yield where, dict(zip(header, cells + [""] * len(header), strict=False)), delimiter
        except csv.Error as error:
            raise BadInput(f"{path}, line {reader.line_num} is not CSV: {error}.") from None
        return
    raise NoLabels(f"{path} has no header with the columns file (or frame), label, x, y, w and h.")


def _number(cell: str, where: str, delimiter: str) -> float:
    digits = re.sub(r"\s", "", cell).replace("\N{MINUS SIGN}", "-")
    if "," in digits and "." in digits:
        digits = digits.replace(min(",.", key=digits.index), "")
    elif delimiter != ";" and _THOUSANDS.fullmatch(digits):
        raise BadInput(f"{where}: {cell} could be a fraction or a thousand; write it without the comma.")
    try:
        return float(digits.replace(",", "."))
    except ValueError:
        raise BadInput(f"{where}: {cell!r} is not a number.") from None


def _frame_number(cell: str, where: str, delimiter: str) -> int:
    number = _number(cell, where, delimiter)
    if not (number >= 0 and number.is_integer()):
        raise BadInput(f"{where}: {cell!r} is not a frame number.")
    return int(number)
