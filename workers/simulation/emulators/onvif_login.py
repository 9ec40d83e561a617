"""The camera's side of ONVIF's two logins."""

import base64
import hashlib
import secrets
import time
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal
from urllib.request import parse_http_list, parse_keqv_list
from xml.etree.ElementTree import Element

from workers.control.drivers.onvif.soap import password_digest

_REALM = "Evader"
_TOKEN_LIFE_S = 5.0


@dataclass(slots=True)
class OnvifLogin:
    user: str
    password: str = field(repr=False)
    kind: Literal["token", "digest"] = "token"
    nonce: str = field(default_factory=secrets.token_hex)
    refused: int = 0  # requests that carried a login, as a camera counts them before it locks

    @property
    def challenge(self) -> str:
        return f'Digest realm="{_REALM}", nonce="{self.nonce}", qop="auth"'

    def accepts(self, request: Element, authorization: str, skew_s: float) -> bool:
        try:
            accepted = self._token(request, skew_s) if self.kind == "token" else self._digest(authorization)
        except ValueError, LookupError:
            accepted = False
        self.refused += not accepted and (bool(authorization) or request.find(".//UsernameToken") is not None)
        return accepted

    def _token(self, request: Element, skew_s: float) -> bool:
        user, digest, nonce, created = (
            request.findtext(f".//UsernameToken/{name}", "") for name in ("Username", "Password", "Nonce", "Created")
        )
        fresh = abs(datetime.fromisoformat(created).timestamp() - time.time() - skew_s) < _TOKEN_LIFE_S
        return fresh and (user, digest) == (self.user, password_digest(base64.b64decode(nonce), created, self.password))

    def _digest(self, authorization: str) -> bool:
        given = parse_keqv_list(parse_http_list(authorization.removeprefix("Digest ")))
        secret, target = _md5(self.user, _REALM, self.password), _md5("POST", given["uri"])
        return given["response"] == _md5(secret, self.nonce, given["nc"], given["cnonce"], "auth", target)


def _md5(*parts: str) -> str:
    return hashlib.md5(":".join(parts).encode()).hexdigest()
