"""SOAP calls to an ONVIF camera, with both kinds of login. Calls block, so they are made from threads."""

import base64
import hashlib
import os
import time
from datetime import UTC, datetime
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat
from xml.sax.saxutils import escape

import requests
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


class Refusal(LinkFault):
    """The camera answered, but not as asked."""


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

    def __init__(self, user: str, password: str, skew_s: float = 0.0, uses_token: bool | None = None) -> None:
        self.skew_s = skew_s  # the camera's clock less ours
        self.uses_token = uses_token  # or HTTP Digest; None until a login has worked
        self._user, self._password = user, password
        self._session = requests.Session()
        self._session.trust_env = False  # no proxy, and no .netrc
        self._digest = HTTPDigestAuth(user, password)

    def call(self, url: str, name: str, *content: str, anonymous: bool = False) -> Element:
        kinds = [True, False] if self.uses_token is None else [self.uses_token]
        for with_token in kinds if self._user and not anonymous else [None]:
            status, reply = self._post(url, name, tag(name, *content), with_token)
            if not _login_failed(status, reply):
                self.uses_token = self.uses_token if with_token is None else with_token
                break
        if _login_failed(status, reply) and not anonymous:
            advice = "Check the user and password" if self._user else "Write it as onvif://USER:PASSWORD@HOST"
            raise LinkFault(f"The camera refused the login. {advice}.", login_retry_s(self.uses_token is not None))
        if status >= 300 or reply.find("Body/Fault") is not None:
            raise Refusal(f"The camera refused {name.partition(':')[2]}: {_fault_text(reply) or f'HTTP {status}'}.")
        return reply

    def close(self) -> None:
        self._session.close()

    def _post(self, url: str, name: str, body: str, with_token: bool | None, again: bool = True) -> tuple[int, Element]:
        """With a token, with Digest, or for None with no login."""
        self._session.auth = self._digest if with_token is False else None
        prefix, _, operation = name.partition(":")
        headers = {"Content-Type": f'{CONTENT_TYPE}; action="{NAMESPACES[prefix]}/{operation}"'}
        token = _token(self._user, self._password, time.time() + self.skew_s) if with_token else ""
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
                return self._post(url, name, body, with_token, again=False)
            raise LinkFault("The camera cannot be reached, or does not speak HTTP on this port.") from None
        reply = parse(document)
        return response.status_code, Element("Envelope") if reply is None else reply


def _fault_text(reply: Element) -> str:
    parts = (*reply.iterfind("Body/Fault//Subcode/Value"), *reply.iterfind("Body/Fault/Reason/Text"))
    return " ".join(word for part in parts for word in (part.text or "").split())[:200].rstrip(".")


def _login_failed(status: int, reply: Element) -> bool:
    text = _fault_text(reply).lower().replace(" ", "")
    return status in (401, 403) or "notauthorized" in text or "failedauthentication" in text
