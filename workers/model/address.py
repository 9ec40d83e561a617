"""Addresses of video sources and cameras, as users type them."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import msgspec

from workers.model.errors import BadInput
from workers.model.secret import redact

_SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]+)://")


def scheme_of(text: str) -> str:
    """Lower case; empty for a file name or device number."""
    return match[1].lower() if (match := _SCHEME.match(text)) else ""


@dataclass(frozen=True, slots=True)
class Address:
    scheme: str
    host: str  # for a serial scheme, the device
    port: int | None
    path: str = field(repr=False)
    shown: str  # safe for messages
    options: dict[str, str] = field(repr=False)
    user: str = field(repr=False)
    password: str = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> Address:
        text = text.strip()
        shown, scheme = redact(text), scheme_of(text)
        if not scheme:
            raise BadInput(f"{shown} is not an address: it should look like SCHEME://HOST:PORT.")
        try:
            parts = urlsplit(text)
            serial = scheme.endswith("serial")
            port = None if serial else parts.port
        except ValueError:
            raise BadInput(
                f"{shown} has a malformed host or port. A port is a number up to 65535, "
                "and / ? # in a password are written %2F %3F %23."
            ) from None
        host = unquote(parts.netloc + parts.path) if serial else parts.hostname
        if not host or (not serial and re.search(r"\s", host)):
            raise BadInput(f"{shown} does not name a {'device' if serial else 'host'}.")
        login = unquote(parts.username or ""), unquote(parts.password or "")
        return cls(scheme, host, port, parts.path, shown, dict(parse_qsl(parts.query, True)), *login)

    def options_as[Options: msgspec.Struct](self, kind: type[Options], **defaults: Any) -> Options:
        if not set(self.options) <= set(kind.__struct_fields__):
            raise BadInput(f"{self.shown} has an unknown option. Choose from {', '.join(kind.__struct_fields__)}.")
        try:
            return msgspec.convert(defaults | self.options, kind, strict=False)
        except msgspec.ValidationError as problem:
            raise BadInput(f"{self.shown} has a bad option: {str(problem).replace('$.', '')}.") from None
