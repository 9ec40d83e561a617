from xml.etree import ElementTree

import pytest

from tests.drivers.discovery_peer import DiscoveryPeer, probe_match
from workers.control.drivers.onvif.discovery import FoundCamera, find_cameras, read_match


def test_a_camera_is_listed_once_and_noise_is_passed_over():
    with DiscoveryPeer() as peer:
        match = probe_match("http://127.0.0.1:8000/onvif/device_service")
        peer.replies = [b"\xff\x00", match[:200], match, match]
        found = find_cameras(peer.address, 1.0)

    assert found == [FoundCamera("Gate dome PTZ-30", "127.0.0.1:8000")]
    assert ElementTree.fromstring(peer.probes[0]).findtext(".//{*}Probe/{*}Types").endswith(":NetworkVideoTransmitter")


@pytest.mark.parametrize(
    ("urls", "place"),
    [
        ("http://elsewhere.invalid/onvif/device_service", "127.0.0.1"),
        ("http://[::1]:81/a http://127.0.0.1:82/b", "127.0.0.1:82/b"),
        ("http://127.0.0.1/x@elsewhere.invalid", "127.0.0.1"),
        ("http://127.0.0.1:port/", None),
        ("", None),
    ],
)
def test_the_host_is_the_one_that_answered(urls, place):
    camera = read_match(probe_match(urls), "127.0.0.1")

    assert (camera and camera.place) == place
