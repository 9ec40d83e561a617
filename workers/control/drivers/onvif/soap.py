"""SOAP calls to an ONVIF camera, with both kinds of login. Calls block, so they are made from threads."""

import base64
import contextlib
import hashlib
import os
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat
from xml.sax.saxutils import escape

import requests
from msgspec import Struct
from msgspec.structs import replace
from requests.auth import HTTPDigestAuth

from workers.control.drivers.connection import LinkFault
from workers.model.errors import login_retry_s

NAMESPACES = {
    "tds": "http://www.onvif.org/ver10/device/wsdl",
    "trt": "http://www.onvif.org/ver10/media/wsdl",
    "tr2": "http://www.onvif.org/ver20/media/wsdl",
    "tptz": "http://www.onvif.org/ver20/ptz/wsdl",
    "tt": "http://www.onvif.org/ver10/schema",
    "s": "http://www.w3.org/2003/05/soap-envelope",
}
CONTENT_TYPE = "application/soap+xml; charset=utf-8"
MOST_BYTES = 1_000_000

_WSS = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-"
_TIMEOUT_S = 2.5
_SAME_TIME_S = 2.0  # the camera gives whole seconds


class Refusal(LinkFault):
    """The camera answered, but not as asked."""


class LoginState(Struct, frozen=True):
    """What has been found out about logging in to a camera. It holds no secret."""

    clock_url: str = ""
    claimed_skew_s: float = 0.0  # the camera's clock less ours, by its own account
    skew_s: float = 0.0  # the same for the clock that it checks tokens against, which may be another
    uses_token: bool | None = None  # or HTTP Digest; None until a login has worked


def envelope(body: str, header: str = "") -> bytes:
    prefixes = "".join(f' xmlns:{prefix}="{name}"' for prefix, name in NAMESPACES.items())
    root = f"<s:Envelope{prefixes}>{header}<s:Body>{body}</s:Body></s:Envelope>"
    return f'<?xml version="1.0" encoding="UTF-8"?>{root}'.encode()


def tag(name: str, *content: str) -> str:
    return f"<{name}>{''.join(content)}</{name}>"


def parse(document: bytes) -> Element | None:
    """The tree with prefixes dropped, since cameras get their declarations wrong. None if it is not XML."""

    def refuse_entities(*_: object) -> None:
        raise ValueError

    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler = lambda name, attributes: builder.start(name.rpartition(":")[2], attributes)
    parser.EndElementHandler = lambda name: builder.end(name.rpartition(":")[2])
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = refuse_entities
    try:
        parser.Parse(document.lstrip(), True)
    except expat.ExpatError, ValueError, LookupError:
        return None
    return builder.close()


def password_digest(nonce: bytes, created: str, password: str) -> str:
    return base64.b64encode(hashlib.sha1(nonce + created.encode() + password.encode()).digest()).decode()


def _token(user: str, password: str, utc_s: float) -> str:
    nonce, created = os.urandom(16), datetime.fromtimestamp(utc_s, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return (
        f'<s:Header><wsse:Security xmlns:wsse="{_WSS}wssecurity-secext-1.0.xsd"'
        f' xmlns:wsu="{_WSS}wssecurity-utility-1.0.xsd"><wsse:UsernameToken>'
        f"<wsse:Username>{escape(user)}</wsse:Username>"
        f'<wsse:Password Type="{_WSS}username-token-profile-1.0#PasswordDigest">'
        f"{password_digest(nonce, created, password)}</wsse:Password>"
        f'<wsse:Nonce EncodingType="{_WSS}soap-message-security-1.0#Base64Binary">'
        f"{base64.b64encode(nonce).decode()}</wsse:Nonce>"
        f"<wsu:Created>{created}</wsu:Created></wsse:UsernameToken></wsse:Security></s:Header>"
    )


class Soap:
    """One kept-alive connection, for one thread at a time. The password itself is never sent.

    Cameras count refused logins, so a request carries one kind, and the other is tried only until one has worked.
    """

    def __init__(self, user: str, password: str, login: LoginState | None = None) -> None:
        self.login = login or LoginState()
        self._user, self._password = user, password
        self._session = requests.Session()
        self._session.trust_env = False  # no proxy, and no .netrc
        self._digest = HTTPDigestAuth(user, password)

    def read_clock(self, url: str) -> bool:
        """Whether it has stepped. A token stamped far from the camera's own time looks like a wrong password."""
        old = self.login = replace(self.login, clock_url=url)
        reply = self._post(url, "tds:GetSystemDateAndTime", tag("tds:GetSystemDateAndTime"), None)[1]
        step_s = 0.0 if (utc_s := _utc_s(reply)) is None else utc_s - time.time() - old.claimed_skew_s
        if stepped := abs(step_s) > _SAME_TIME_S:
            self.login = replace(old, claimed_skew_s=old.claimed_skew_s + step_s, skew_s=old.skew_s + step_s)
        return stepped

    def call(self, url: str, name: str, *content: str) -> Element:
        for login in self._logins():
            status, reply = self._post(url, name, tag(name, *content), login)
            if not _login_failed(status, reply):
                self.login = login or self.login
                break
        else:
            advice = "Check the user and password" if self._user else "Write it as onvif://USER:PASSWORD@HOST"
            raise LinkFault(
                f"The camera refused the login. {advice}.", login_retry_s(self.login.uses_token is not None)
            )
        if status >= 300 or reply.find("Body/Fault") is not None:
            raise Refusal(f"The camera refused {name.partition(':')[2]}: {_fault_text(reply) or f'HTTP {status}'}.")
        return reply

    def close(self) -> None:
        self._session.close()

    def _logins(self) -> Iterator[LoginState | None]:
        """Each is asked for only when the one before has been refused."""
        if not self._user:
            yield None
        elif self.login.uses_token is None:
            yield replace(self.login, uses_token=True)
            yield replace(self.login, uses_token=False)
            if self.login.skew_s:  # some give their local time as UTC, and check tokens against the true one
                yield replace(self.login, uses_token=True, skew_s=0.0)
        else:
            yield self.login
            if self.login.uses_token and self.read_clock(self.login.clock_url):
                yield self.login

    def _post(
        self, url: str, name: str, body: str, login: LoginState | None, again: bool = True
    ) -> tuple[int, Element]:
        self._session.auth = self._digest if login and not login.uses_token else None
        prefix, _, operation = name.partition(":")
        headers = {"Content-Type": f'{CONTENT_TYPE}; action="{NAMESPACES[prefix]}/{operation}"'}
        token = _token(self._user, self._password, time.time() + login.skew_s) if login and login.uses_token else ""
        document = b""
        try:
            with self._session.post(
                url, envelope(body, token), headers=headers, timeout=_TIMEOUT_S, allow_redirects=False, stream=True
            ) as response:
                for piece in response.iter_content(65536):
                    if len(document := document + piece) > MOST_BYTES:
                        break
        except requests.Timeout:
            raise LinkFault("The camera does not answer.") from None
        except OSError, ValueError, LookupError, TypeError:  # the last two: a malformed Digest challenge
            if again:  # cameras close idle connections without warning, and every call is safe to repeat
                return self._post(url, name, body, login, again=False)
            raise LinkFault("The camera cannot be reached, or does not speak HTTP on this port.") from None
        reply = parse(document)
        return response.status_code, Element("Envelope") if reply is None else reply


def _utc_s(reply: Element) -> float | None:
    with contextlib.suppress(ValueError, OverflowError):
        year, month, day, hour, minute, second = (
            int(reply.findtext(f".//UTCDateTime//{name}", ""))
            for name in ("Year", "Month", "Day", "Hour", "Minute", "Second")
        )
        if 1970 <= year < 3000:  # its seconds are whole, so it is half a second later on average
            return datetime(year, month, day, hour, minute, second, tzinfo=UTC).timestamp() + 0.5
    return None


def _fault_text(reply: Element) -> str:
    parts = (*reply.iterfind("Body/Fault//Subcode/Value"), *reply.iterfind("Body/Fault/Reason/Text"))
    return " ".join(word for part in parts for word in (part.text or "").split())[:200].rstrip(".")


def _login_failed(status: int, reply: Element) -> bool:
    text = _fault_text(reply).lower().replace(" ", "")
    return status in (401, 403) or "notauthorized" in text or "failedauthentication" in text
