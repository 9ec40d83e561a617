"""Reads and writes every TOML file: a fault is named with its line, and a write is all or nothing."""

import math
import os
import re
import tempfile
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import tomli_w
from msgspec import Struct

from workers.model.errors import BadInput

MAX_BYTES = 200_000
NO_SUCH_KEY = "there is no such key"

T = TypeVar("T")
Keys = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class TomlFile:
    path: Path
    text: str = field(repr=False)
    table: dict[str, Any] = field(repr=False)

    def convert(self, kind: type[T]) -> T:
        try:
            value = msgspec.convert(self.table, kind)
        except msgspec.ValidationError as error:
            raise self._fault(*_read_complaint(str(error))) from None
        if keys := next(_unread_keys(self.table, msgspec.to_builtins(value)), None):
            raise self._fault(keys, NO_SUCH_KEY)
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


def write_toml(path: Path, value: Struct, private: bool = True) -> None:
    """A `private` file is readable by its owner alone."""
    text = tomli_w.dumps(_without_none(msgspec.to_builtins(value)))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            draft = Path(scratch, path.name)
            draft.touch(mode=0o600 if private else 0o666)
            with draft.open("w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise BadInput(f"Cannot save {path}: {error.strerror}.") from None


def _without_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_none(item) for key, item in value.items() if item is not None}
    return [_without_none(item) for item in value] if isinstance(value, list | tuple) else value


def _unread_keys(written: Any, read: Any, keys: Keys = ()) -> Iterator[Keys]:
    """Types such as Pose pass over a key that they do not know, which would hide a typo."""
    pairs = written.items() if isinstance(written, dict) else enumerate(written) if isinstance(written, list) else ()
    for key, item in pairs:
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
