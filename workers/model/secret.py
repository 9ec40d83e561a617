"""Any part of an address may hold a password. So none is searched for: only what is known to be safe is let out."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

HIDDEN = "***"  # what stands for a secret
OWN_OPTIONS = frozenset(
    {"model", "interval_ms", "baud", "address", "pan_steps", "tilt_steps", "counts_per_degree", "pan_counts_left"}
    | {"zoom_end", "tilt_counts_up", "ask", "system", "component", "vehicle", "gimbal", "takeover", "profile"}
    | {"bounded", "top_zoom", "size", "fps", "format", "width", "seed", "delay_ms", "takeoff_m"}
)

_SCHEME = r"[a-zA-Z][a-zA-Z0-9+.-]+"
_PATH, _TRUST = r"(?:/[^/?#=&;]*(?=[/?#]|\Z))*", r"#trust=[0-9a-fA-F:]{64,}"
_PARTS = re.compile(rf"({_SCHEME}://)(?:([^/?#]*)@)?([^/?#]*)({_PATH})(.*?)({_TRUST})?", re.S)
_PLACE = re.compile(r"([\w.-]+|\[[\w:.%]+\])(:\d{1,5})?")
_MISTYPED = re.compile(rf"(^|[/\\\s]){_SCHEME}:/|:[^\\].*@|\?.*=", re.S)


class Secret(str):
    """A whole address. It prints, formats and concatenates as `redact` gives it, and msgspec refuses to store it.

    It still compares and parses as the text that was typed, which `reveal` returns.
    """

    __slots__ = ()

    @classmethod
    def of(cls, text: str) -> str:
        """A file's name or a device's number stays as it is."""
        return cls(reveal(text)) if _PARTS.fullmatch(text.strip()) else text

    def __str__(self) -> str:
        return redact(self)

    def __repr__(self) -> str:
        return f"Secret({redact(self)!r})"

    def __format__(self, spec: str) -> str:
        return format(redact(self), spec)

    def __add__(self, other: str) -> str:
        return redact(self) + other

    def __radd__(self, other: str) -> str:
        return other + redact(self)


def guard_addresses(holder: Any, set_field: Callable[[Any, str, Any], None]) -> None:
    """Makes secrets of the `source` and `ptz` of something frozen that has just been made."""
    for name in ("source", "ptz"):
        if text := getattr(holder, name):
            set_field(holder, name, Secret.of(text))


def reveal(text: str) -> str:
    return str.__str__(text)


@dataclass(frozen=True, slots=True)
class Parts:
    scheme: str  # with its ://
    login: str | None = field(repr=False)
    place: str  # host and port, or a device. Empty if it cannot be told from the password
    path: str = field(repr=False)  # as far as it looks like one
    rest: str = field(repr=False)  # the query, or a path that holds options as some recorders' do
    trust: str

    @classmethod
    def of(cls, address: str) -> Self | None:
        if (match := _PARTS.fullmatch(address.strip())) is None:
            return None
        scheme, login, place, path, rest, trust = match.groups()
        if scheme.lower().endswith(("serial://", "usb://")):
            place, path = place + path, ""
        elif not _PLACE.fullmatch(place):
            return cls(scheme, login, "", "", place + path + rest, trust or "")
        if "@" in place + path + rest:  # a password may hold / ? or #, and what seemed the host be its beginning
            place, path, rest = "", "", place + path + rest
        return cls(scheme, login, place, path, rest, trust or "")

    @property
    def hidden(self) -> str:
        """The end of `rest` that `mask` leaves out."""
        own = re.fullmatch(r"[?&]((\w+)=[\w.+-]*(&|\Z))+", self.rest) and self.place
        if own and set(re.findall(r"(\w+)=", self.rest)) <= OWN_OPTIONS:
            return ""
        return self.rest[1:] if self.place else self.rest


def looks_like_address(text: str) -> bool:
    """Also one that is mistyped, or has been taken for a file's path."""
    return bool(_MISTYPED.search(text))


def redact(address: str) -> str:
    """For messages, sessions and exports: the scheme, host and port alone."""
    if parts := Parts.of(address):
        return parts.scheme + (parts.place or HIDDEN)
    return HIDDEN if looks_like_address(address) else reveal(address)


def mask(address: str) -> str:
    """For settings, where it must be recognised: the path stays, and options if all are Evader's own."""
    if (parts := Parts.of(address)) is None:
        return redact(address)
    login = "" if parts.login is None else f"{HIDDEN}@"
    rest = parts.rest.removesuffix(parts.hidden) + HIDDEN if parts.hidden else parts.rest
    return parts.scheme + login + parts.place + parts.path + rest + parts.trust


def redact_within(text: str, *known: str) -> str:
    """For words that are not this release's own. A `known` address is found even if it holds a space."""
    for address in filter(None, known):
        text = text.replace(address, redact(address))
    return re.sub(rf"{_SCHEME}://\S*[^\s.,:)]", lambda found: redact(found[0]), text)
