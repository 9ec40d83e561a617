"""Reads and writes every TOML file: a fault is named with its line, and a write is all or nothing."""

import math
import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import tomli_w
from msgspec import Struct

from workers.model.errors import BadInput
from workers.model.files import FileKind, replacing
from workers.model.secret import mask

MAX_BYTES = 200_000
PATH_KEYS = ("sessions", "source", "calibration", "camera", "model")
NO_SUCH_KEY = "there is no such key"
IN_OWN_FOLDER = FileKind("file of Evader's", lambda _: True)

Keys = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class TomlFile:
    path: Path
    text: str = field(repr=False)
    table: dict[str, Any] = field(repr=False)

    def convert[T](self, kind: type[T]) -> T:
        try:
            value = msgspec.convert(self.table, kind)
        except msgspec.ValidationError as error:
            raise self._fault(*_read_complaint(str(error))) from None
        if keys := next(_unread_keys(self.table, _stored(value)), None):
            raise self._fault(keys, NO_SUCH_KEY)
        for keys, text in _texts(self.table):
            if keys[-1] in PATH_KEYS and re.search(r"[\x00-\x1f]", text):
                raise self._fault(keys, "in double quotes a backslash starts an escape, so write it as 'D:\\folder'")
        return value

    def _fault(self, keys: Keys, reason: str) -> BadInput:
        key = next((key for key in reversed(keys) if isinstance(key, str)), None)
        where = f", line {_line_of(keys, self.text)}: {key}" if key else ""
        return BadInput(f"{self.path}{where}: {reason[0].lower()}{reason[1:]}.")


def read_toml(path: Path, newest_format: int = 1, optional: bool = False) -> TomlFile:
    """An `optional` file that is missing reads as an empty one."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise BadInput(f"{path} is too large: the limit is {MAX_BYTES // 1000} kB.")
        text = data.decode("utf-8-sig").replace("\r\n", "\n")
        table = tomllib.loads(text, parse_float=lambda word: float(word) if math.isfinite(float(word)) else word)
    except OSError as error:
        if optional and isinstance(error, FileNotFoundError):
            return TomlFile(path, "", {})
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{path} is not valid TOML: {error}.") from None
    if isinstance(version := table.get("format"), int) and version > newest_format:
        raise BadInput(f"{path} was written by a newer Evader (format {version}).")
    return TomlFile(path, text, table)


def toml_of(name: str, kind: type[Struct]) -> FileKind:
    def recognises(path: Path) -> bool:
        try:
            return bool(read_toml(path).convert(kind))
        except BadInput:
            return False

    return FileKind(name, recognises)


def write_toml(path: Path, value: Struct, kind: FileKind = IN_OWN_FOLDER, private: bool = True) -> None:
    """Addresses are masked. A `private` file is readable by its owner alone."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}.") from None
    with replacing(path, kind, private) as draft:
        draft.write_text(tomli_w.dumps(_without_none(_stored(value))), encoding="utf-8")


def _stored(value: object) -> Any:
    return msgspec.to_builtins(value, enc_hook=mask)


def _texts(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, str]]:
    if isinstance(value, str):
        yield keys, value
    for key, item in _items(value):
        yield from _texts(item, (*keys, key))


def _items(value: Any) -> Iterable[tuple[Any, Any]]:
    return value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()


def _without_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_none(item) for key, item in value.items() if item is not None}
    return [_without_none(item) for item in value] if isinstance(value, list | tuple) else value


def _unread_keys(written: Any, read: Any, keys: Keys = ()) -> Iterator[Keys]:
    """Types such as Pose pass over a key that they do not know, which would hide a typo."""
    for key, item in _items(written):
        if isinstance(key, str) and key not in read:
            yield (*keys, key)
        else:
            yield from _unread_keys(item, read[key], (*keys, key))


def _read_complaint(complaint: str) -> tuple[Keys, str]:
    """msgspec's words, as the place that they are about and the reason."""
    reason, _, where = complaint.partition(" - at `$")
    keys = tuple(name or int(index) for name, index in re.findall(r"\.(\w+)|\[(\d+)\]", where))
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", reason):
        return (*keys, unknown[1]), NO_SUCH_KEY
    return keys, reason


def _line_of(keys: Keys, text: str) -> int:
    """tomllib keeps no positions, so read ever more of the file until the key is there."""
    lines, start = text.split("\n"), 1
    for count in range(1, len(lines) + 1):
        try:
            value: Any = tomllib.loads("\n".join(lines[:count]))
            for key in keys:
                value = value[key]
            break
        except tomllib.TOMLDecodeError:
            continue  # in the middle of a value that spans lines
        except LookupError:
            start = count + 1
    return start
