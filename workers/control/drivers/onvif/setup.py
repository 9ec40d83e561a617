"""Finding an ONVIF camera's clock, services, PTZ profile and stream."""

import contextlib
from urllib.parse import urlsplit
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

from msgspec import Struct

from workers.control.drivers.connection import LinkFault
from workers.control.drivers.links import place_of
from workers.control.drivers.onvif.soap import NAMESPACES, LoginState, Refusal, Soap, tag
from workers.model.address import Address

_RTSP = tag("trt:StreamSetup", tag("tt:Stream", "RTP-Unicast"), tag("tt:Transport", tag("tt:Protocol", "RTSP")))


class OnvifSetup(Struct, frozen=True):
    """All that a PTZ call needs but the password. It is also the handover."""

    url: str
    profile: str
    zooms: bool
    login: LoginState


def discover(soap: Soap, address: Address, wanted: str) -> tuple[OnvifSetup, str]:
    """Also gives the stream's address, if there is one."""
    path = address.path if address.path.strip("/") else "/onvif/device_service"
    device = f"http://{place_of(address.host, address.port)}{path}"
    soap.read_clock(device)
    services = _services(soap, device, address)
    media = next((prefix for prefix in ("trt", "tr2") if prefix in services), None)
    if "tptz" not in services or media is None:
        raise LinkFault("The camera offers no ONVIF PTZ service. Check its port, and that ONVIF is switched on.")
    listed = soap.call(services[media], f"{media}:GetProfiles", tag("tr2:Type", "All") if media == "tr2" else "")
    token, zooms = _choose_profile(listed, wanted)
    stream = _stream(soap, services[media], media, token, address)
    return OnvifSetup(services["tptz"], token, zooms, soap.login), stream


def _services(soap: Soap, device: str, address: Address) -> dict[str, str]:
    offered: dict[str, str | None] = {}
    with contextlib.suppress(Refusal):
        reply = soap.call(device, "tds:GetCapabilities", tag("tds:Category", "All"))
        offered = {"trt": reply.findtext(".//Media/XAddr"), "tptz": reply.findtext(".//PTZ/XAddr")}
    if not (offered and all(offered.values())):
        reply = soap.call(device, "tds:GetServices", tag("tds:IncludeCapability", "false"))
        urls = {each.findtext("Namespace", "").strip(): each.findtext("XAddr") for each in reply.iter("Service")}
        offered = {prefix: urls.get(name) for prefix, name in NAMESPACES.items()}
    return {prefix: _service_url(url, address) for prefix, url in offered.items() if url}


def _service_url(offered: str, address: Address) -> str:
    """On the host that the user typed: a camera behind a router names an address that nobody else can reach."""
    try:
        parts = urlsplit(offered.strip())
        port = parts.port if parts.hostname == address.host and parts.scheme == "http" else None
    except ValueError:
        raise LinkFault("The camera names its services by malformed addresses.") from None
    return f"http://{place_of(address.host, port or address.port)}/{parts.path.lstrip('/')}"


def _choose_profile(reply: Element, wanted: str) -> tuple[str, bool]:
    """Its token, and whether it has a zoom."""
    profiles = {each.get("token", ""): each for each in reply.iter("Profiles")}
    if not profiles or (wanted and wanted not in profiles):
        raise LinkFault(f"The camera has no such media profile. It has: {', '.join(profiles) or 'none'}.")
    settings = {
        token: [each.tag for path in ("PTZConfiguration/*", "Configurations/PTZ/*") for each in profile.iterfind(path)]
        for token, profile in profiles.items()
    }
    token = wanted or max(settings, key=lambda each: bool(settings[each]))
    spaces = [name for name in settings[token] if name.endswith("Space")]
    return token, not spaces or any("Zoom" in name for name in spaces)


def _stream(soap: Soap, url: str, media: str, token: str, address: Address) -> str:
    with contextlib.suppress(Refusal, ValueError):
        form = _RTSP if media == "trt" else tag("tr2:Protocol", "RTSP")
        reply = soap.call(url, f"{media}:GetStreamUri", form, tag(f"{media}:ProfileToken", escape(token)))
        parts = urlsplit(reply.findtext(".//Uri", "").strip())
        if parts.hostname:
            return parts._replace(netloc=place_of(address.host, parts.port)).geturl()
    return ""
