"""What is remembered between runs: preferences and saved sites, in a TOML file that holds no password."""

import math
import os
import re
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec
import platformdirs
import tomli_w
from msgspec import Struct, field
from msgspec.structs import replace

from workers.model.address import redact
from workers.model.errors import BadInput
from workers.model.site import Site

FORMAT = 1
MAX_BYTES = 100_000
NO_SUCH_KEY = "there is no such key"

T = TypeVar("T")
Keys = tuple[str | int, ...]


class Place(Struct, frozen=True, forbid_unknown_fields=True):
    """A site with its equipment. In memory the addresses are whole; they are redacted on the way to a file."""

    source: str
    ptz: str | None = None
    camera: str | None = None  # the path of a camera profile
    site: Site = field(default_factory=Site)

    def __repr__(self) -> str:
        return f"Place({self.site.name!r}, {redact(self.source)!r})"

    def redacted(self) -> "Place":
        return replace(self, source=redact(self.source), ptz=self.ptz and redact(self.ptz))


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    format: int = FORMAT
    theme: Literal["day", "night"] = "day"
    graphs: bool = True
    sessions: str | None = None  # the folder that sessions are recorded into
    last_site: str | None = None
    places: tuple[Place, ...] = ()

    @property
    def sessions_folder(self) -> Path:
        return Path(self.sessions).expanduser() if self.sessions else data_folder() / "sessions"

    def place(self, name: str | None) -> Place | None:
        return next((place for place in self.places if place.site.name == name), None)

    def with_place(self, place: Place) -> "Settings":
        others = [other for other in self.places if other.site.name != place.site.name]
        places = sorted([*others, place], key=lambda each: each.site.name)
        return replace(self, places=tuple(places), last_site=place.site.name)


class _Logins(Struct, frozen=True):
    format: int = FORMAT
    sites: dict[str, dict[str, str]] = {}  # site name, then redacted address, to the whole address


def settings_path() -> Path:
    return Path(os.environ.get("EVADER_HOME") or platformdirs.user_config_dir("evader", False)) / "settings.toml"


def data_folder() -> Path:
    return Path(os.environ.get("EVADER_HOME") or platformdirs.user_data_dir("evader", False))


def _logins_path() -> Path:
    return data_folder() / "logins.toml"


def load_settings() -> Settings:
    settings, logins = read_toml(settings_path(), Settings), read_toml(_logins_path(), _Logins)
    return replace(settings, places=tuple(_with_logins(place, logins) for place in settings.places))


def _with_logins(place: Place, logins: _Logins) -> Place:
    whole = logins.sites.get(place.site.name, {})
    return replace(place, source=whole.get(place.source, place.source), ptz=whole.get(place.ptz or "", place.ptz))


def save_settings(settings: Settings) -> None:
    secrets = {
        place.site.name: {redact(text): text for text in (place.source, place.ptz) if text and redact(text) != text}
        for place in settings.places
    }
    write_toml(_logins_path(), _Logins(sites={name: whole for name, whole in secrets.items() if whole}))
    write_toml(settings_path(), replace(settings, places=tuple(place.redacted() for place in settings.places)))


def write_toml(path: Path, value: Struct) -> None:
    """All or nothing, and readable by its owner alone."""
    text = tomli_w.dumps(_without_none(msgspec.to_builtins(value)))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            draft = Path(scratch, path.name)
            draft.touch(mode=0o600)
            with draft.open("w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}.") from None


def _without_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_none(item) for key, item in value.items() if item is not None}
    return [_without_none(item) for item in value] if isinstance(value, list | tuple) else value


def read_toml(path: Path, kind: type[T]) -> T:
    """A missing file reads as an empty one."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadInput(f"{path} is too large for a settings file: the limit is {MAX_BYTES // 1000} kB.")
        text = path.read_text(encoding="utf-8-sig")
        table = tomllib.loads(text, parse_float=lambda word: float(word) if math.isfinite(float(word)) else word)
    except FileNotFoundError:
        text, table = "", {}
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{path} is not valid TOML: {error}.") from None
    if isinstance(version := table.get("format"), int) and version > FORMAT:
        raise BadInput(f"{path} was written by a newer Evader (format {version}).")
    try:
        value = msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        raise BadInput(f"{path}, {_explain(*_read_complaint(str(error)), text)}.") from None
    if keys := next(_unread_keys(table, msgspec.to_builtins(value)), None):
        raise BadInput(f"{path}, {_explain(keys, NO_SUCH_KEY, text)}.")
    return value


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


def _explain(keys: Keys, reason: str, text: str) -> str:
    key = next((key for key in reversed(keys) if isinstance(key, str)), "the file")
    return f"line {_line_of(keys, text)}: {key}: {reason[0].lower()}{reason[1:]}"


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
