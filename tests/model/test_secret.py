"""A secret, wherever it is in whatever address, reaches no message, session, export or settings file."""

import pickle
import random
import socket
import sys
from contextlib import closing
from itertools import count

import msgspec
import pytest

from evader_gui.main import main
from evader_gui.models.setup.login import Login
from tests.capture.feeds import is_loss, until
from tests.recording.rig import Rig, contents
from workers.capture.live import follow_live
from workers.config.folders import settings_path
from workers.config.settings import Settings, load_settings, save_settings
from workers.config.sites import CameraSetup, SavedCamera, SavedSite
from workers.control.drivers.registry import SCHEMES
from workers.model.errors import BadInput
from workers.model.messages.health import Notice, Tone
from workers.model.secret import Secret, mask, redact, reveal
from workers.model.site import Site
from workers.recording.export.evidence import export
from workers.recording.reader import Session
from workers.runtime.sources import resolve
from workers.runtime.station_config import StationConfig

WORD = "hunter"
VIDEO_SCHEMES = ("rtsp", "rtsps", "http", "https", "rtp", "udp", "srt", "usb", "sim")
PLAIN_PATH = "{scheme}://{place}/{secret}/live"
FORMS = (
    "{scheme}://admin:{secret}@{place}/live",
    "{scheme}://{secret}@{place}",
    "{scheme}://{secret}:pw@{place}",
    PLAIN_PATH,
    "{scheme}://{place}/user=admin_password={secret}_channel=1.sdp",
    "{scheme}://{place}/live;session={secret}",
    "{scheme}://{place}/live?jwt={secret}",
    "{scheme}://{place}?streamid=read:cam:admin:{secret}",
    "{scheme}://{place}/v.cgi?user=a&p={secret}&size=640x480",
    "{scheme}://{place}/live?{secret}",
    "{scheme}://admin:pw@{place}/live#{secret}",
    "{scheme}:/admin:{secret}@{place}/live",
    "{scheme}:/{place}/live?sig={secret}",
    "admin:{secret}@{place}",
    "{place}/v.cgi?pwd={secret}",
)


def addresses(schemes, place, seed=0):
    """(form, address). Each secret is one word several times over, between the signs that mean something."""
    chance = random.Random(seed)
    for scheme in schemes:
        for form in FORMS:
            for signs in range(4):
                secret = WORD + "".join(chance.choice("@&=/?#:; %+'") + WORD for _ in range(signs))
                yield form, form.format(scheme=scheme, place=place, secret=secret)


@pytest.fixture(scope="module")
def place():
    """A port of our own on which nothing listens."""
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{ours.getsockname()[1]}"


def test_a_secret_cannot_be_printed_or_stored_by_accident():
    whole = "rtsp://admin:hunter@camera:554/hunter?jwt=hunter"
    secret = pickle.loads(pickle.dumps(CameraSetup(whole))).source

    assert {str(secret), f"{secret}", "%s" % secret, "" + secret, secret + ""} == {"rtsp://camera:554"}  # noqa: UP031
    assert WORD not in repr([secret, StationConfig(whole, whole), Secret(whole)])
    with pytest.raises(TypeError):
        msgspec.json.encode(secret)
    assert reveal(secret) == secret == whole


def test_no_complaint_about_an_address_holds_its_secret(place):
    refused = 0
    for _, address in addresses([*VIDEO_SCHEMES, *SCHEMES], place):
        if "serial://" in address or "usb://" in address:  # a device's name is a path, and is no secret
            address = address.replace(f"{place}/", f"{place}?")
        assert WORD not in redact(address) + repr(CameraSetup(address).source if "://" in address else "")
        for config in StationConfig(address), StationConfig("0", address):
            try:
                resolve(config)
            except BadInput as problem:
                refused += 1
                assert WORD not in str(problem), address
    assert refused > 1000


def test_settings_and_the_address_box_hide_all_but_a_plain_path_and_lose_nothing(place):
    found = [each for form, each in addresses(("rtsp", "srt", "onvif"), place) if "://" in form and form != PLAIN_PATH]
    sites = tuple(SavedSite(name=f"Gate {n}", cameras=(SavedCamera(each),)) for n, each in enumerate(found))

    save_settings(Settings(sites=sites))

    assert WORD not in settings_path().read_text(encoding="utf-8")
    assert [site.cameras[0].source for site in load_settings().sites] == found
    assert not any(WORD in Login.split(each).address for each in found)


def test_no_secret_is_in_what_a_live_source_says_nor_in_its_session_or_export(place, tmp_path, capfd):
    """Only addresses that name our own port are tried."""
    reaching = [each for form, each in addresses(("rtsp", "rtsps", "http", "https"), place) if "://{place}" in form]
    logins = [f"rtsp://admin:{WORD}{sign}{WORD}@{place}/live" for sign in "@:&="]
    rig = Rig(tmp_path / "s", source=reaching[-1])
    for address in [*random.Random(0).sample(reaching, 30), *logins]:
        with closing(follow_live(address, count())) as feed:
            status = until(feed, is_loss)[-1]
        assert WORD not in status.explanation
        rig.send(status, Notice(rig.now_s, Tone.FAULT, f"Lost {Secret(address)}."))
    rig.raw(range(3))

    export(Session(rig.close()), tmp_path / "out")

    assert not any(WORD.encode() in data for data in contents(tmp_path).values())
    assert WORD not in "".join(capfd.readouterr())


@pytest.mark.parametrize(
    "words", ["{}", "run --source 0 {}", "track {} --out t", "export {} --list", "detect {} --out d.csv", "--camera={}"]
)
def test_an_address_typed_where_a_file_belongs_is_not_quoted_back(words, place, monkeypatch, capsys):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("evader_gui.commands.add_window_commands", lambda _: None)
    for _, address in addresses(["rtsp"], place):
        monkeypatch.setattr(sys, "argv", ["evader", *(word.format(address) for word in words.split())])
        with pytest.raises(SystemExit, match="2"):
            main()
    assert WORD not in "".join(capsys.readouterr())


@pytest.mark.parametrize(
    ("address", "shown", "masked"),
    [
        ("rtsp://me:pw@cam:554/a/b?channel=1", "rtsp://cam:554", "rtsp://***@cam:554/a/b?***"),
        ("rtsp://cam/a/user=me_password=pw", "rtsp://cam", "rtsp://cam/a/***"),
        ("visca+udp://[::1]:1259?model=sony", "visca+udp://[::1]:1259", None),
        ("pelco+serial:///dev/ttyUSB0?baud=9600&address=2", "pelco+serial:///dev/ttyUSB0", None),
        (f"rtsps://cam/a#trust={'ab' * 32}", "rtsps://cam", None),
        ("C:\\me@work\\clip.mp4", "C:\\me@work\\clip.mp4", None),
    ],
)
def test_what_is_safe_stays_readable(address, shown, masked):
    assert (redact(address), mask(address)) == (shown, masked or address)


def test_a_site_from_before_is_masked_when_it_is_next_saved():
    whole = "rtsp://cam/live?jwt=hunter"
    settings_path().write_text(f'format = 1\n[[places]]\nsource = "{whole}"\n[places.site]\nname = "Gate"\n')

    save_settings(load_settings())

    assert WORD not in settings_path().read_text(encoding="utf-8")
    assert load_settings().setups == [CameraSetup(whole, site=Site(name="Gate"))]
