import base64
import json
import threading
from contextlib import closing
from itertools import groupby

import cv2
import msgspec
import numpy as np
import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from tests.alerts.rig import SCRIPT, Alerts, Hook, drone, until
from workers.alerts import outbox
from workers.alerts.alert import Alert
from workers.alerts.mqtt import topic_name
from workers.alerts.notifications import AppriseReceiver
from workers.alerts.receivers import check_addresses
from workers.cli.app import app
from workers.config.folders import settings_path
from workers.config.settings import Settings, load_settings, save_settings
from workers.config.sites import AlertOptions, SavedCamera, SavedSite
from workers.model.errors import BadInput
from workers.model.geodesy import Place
from workers.model.messages.health import AlertedTracks, MountStatus, Notice, Tone
from workers.model.messages.situation import Basis, Position, SiteObject, Situation
from workers.model.messages.tracking import TrackStatus
from workers.model.stage import Role
from workers.runtime.processes import workers_for
from workers.runtime.station_config import StationConfig


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(outbox, "FIRST_RETRY_S", 0.02)
    monkeypatch.setattr("apprise.NotifyBase.throttle", lambda *_, **__: None)


def test_a_sighting_is_one_message_with_site_time_direction_and_picture_and_is_taken_back(tmp_path, hook):
    with Alerts(tmp_path, alerts=(hook.address,)) as station:
        station.sight(7)
        station.send(*station.frame(drone(7)))
        station.send(*station.frame(drone(7, TrackStatus.IGNORED)))
        until(lambda: len(hook.posts) == 2)

    sighted, retracted = hook.posts
    assert hook.titles == ["Drone sighted", "Sighting taken back"]
    for words in "Gate", "047.5°", "+12.0°", "2027-01-15 08:00:00 UTC":
        assert words in sighted["message"]
    picture = cv2.imdecode(np.frombuffer(base64.b64decode(sighted["attachments"][0]["base64"]), np.uint8), 0)
    assert (picture.shape, picture[108, 415] < 40, picture[300, 60] < 40) == ((360, 640), True, True)
    assert "was not a drone" in retracted["message"]


def test_sightings_in_the_cooldown_wait_and_go_together_while_a_fault_goes_at_once(tmp_path, hook):
    with Alerts(tmp_path, alerts=(hook.address,), cooldown_s=3600) as station:
        station.sight(1)
        until(lambda: hook.posts)
        station.sight(1, 2)
        station.sight(1, 2, 3)
        station.send(*station.frame(drone(2, TrackStatus.IGNORED)), Notice(0, Tone.FAULT, "Camera not responding."))
        until(lambda: len(hook.posts) == 2)
    assert hook.titles == ["Drone sighted", "Fault"]

    with Alerts(tmp_path, alerts=(hook.address,)):
        until(lambda: len(hook.posts) == 4)
    assert hook.titles[2:] == ["Drone sighted 2 times", "Sighting taken back"]
    assert hook.posts[2]["message"].count("Bearing") == 2


def test_a_sighted_drone_is_located_once_and_nothing_else_is(tmp_path, hook):
    position = Position(Basis.CAMERAS, Place(47.5, 8.51234, 512.0), 9.0, 4.0, 300.0, 8.0)
    situation = Situation(100.0, (), tuple(SiteObject(number, True, (), position) for number in (6, 7)))
    with Alerts(tmp_path, alerts=(hook.address,)) as station:
        station.sight(7)
        station.send(situation, situation)
        station.send(*station.frame(drone(7, TrackStatus.IGNORED)))
        until(lambda: "Sighting taken back" in hook.titles)

    assert hook.titles == ["Drone sighted", "Drone located", "Sighting taken back"]
    assert "47.50000, 8.51234 (± 9 m), 512 m above sea level" in hook.posts[1]["message"]
    assert Role.ALERTS in situation.TO


def test_a_track_that_is_confirmed_again_is_announced_after_its_retraction():
    waiting = [Alert(kind, 0, "", "", {"track": 7}) for kind in ("sighting", "retraction", "sighting")]

    assert [outbox.next_batch(waiting[sent:], cooling=False) for sent in range(3)] == [[each] for each in waiting]


def test_a_sighting_outlasts_an_outage_and_a_restart_and_holds_up_no_other_receiver(tmp_path, hook):
    hook.accepts, stuck = lambda post: False, threading.Event()
    with Hook() as slow, Hook() as sound:
        slow.accepts = lambda post: stuck.wait(60)
        with Alerts(tmp_path, alerts=(slow.address, hook.address, sound.address)) as station:
            station.sight(7)
            until(lambda: sound.posts and hook.tries >= 2)
            station.wait(32)
            stuck.set()
    hook.accepts = lambda post: True
    [told] = [each.text for each in station.said if isinstance(each, Notice)]
    assert ("not reaching alert address 2 (json)" in told, "hunter2" in told) == (True, False)

    with Alerts(tmp_path, alerts=(hook.address,)):
        until(lambda: hook.posts)
    assert (hook.titles, len(hook.posts[0]["attachments"])) == (["Drone sighted"], 1)
    assert not list(tmp_path.glob(f"{station.stage._outboxes[1].receiver.key}/*"))


def test_stray_files_in_an_outbox_neither_flood_its_receiver_nor_stop_it(tmp_path, hook):
    waiting, later = (Alert("fault", utc_s, title, "text") for utc_s, title in ((1.0, "Waiting"), (2.0, "Later")))
    stored = msgspec.msgpack.encode(waiting)
    for name, data in (
        (waiting.id, stored),
        (f"{waiting.id} (copy)", stored),
        ("cut", stored[:20]),
        ("garbled", stored.replace(b"Waiting", b"Wait\xff\xff\xff")),
    ):
        (tmp_path / name).write_bytes(data)

    with closing(outbox.Outbox(AppriseReceiver(hook.address, 1), tmp_path)) as box:
        box.add(later)
        until(lambda: len(hook.posts) >= 2)

    assert hook.titles == ["Waiting", "Later"]


def test_a_receiver_that_refuses_pictures_and_a_disk_that_takes_nothing_still_get_the_words_out(tmp_path, hook):
    hook.accepts = lambda post: not post["attachments"]
    (tmp_path / "file").touch()
    with Alerts(tmp_path / "file", alerts=(hook.address,)) as station:
        station.sight(7)
        until(lambda: hook.posts)

    assert hook.titles == ["Drone sighted"]


def test_a_restarted_process_repeats_no_sighting_and_misses_none(tmp_path, hook):
    with Alerts(tmp_path, alerts=(hook.address,), cooldown_s=0) as station:
        station.sight(7)
        until(lambda: hook.posts)
        station.stage.close()
        station.start(*[each for each in station.said if isinstance(each, AlertedTracks)][-1:])
        station.send(*station.frame(drone(7), drone(8), replace(drone(9), picked=True)))
        station.send(*station.frame(drone(7, TrackStatus.CANDIDATE)))
        until(lambda: len(hook.posts) == 3)

    assert hook.titles == ["Drone sighted", "Drone sighted", "Sighting taken back"]
    assert "Bearing 048.5°" in hook.posts[1]["message"]


def test_only_a_lasting_fault_is_reported_and_so_is_its_end(tmp_path, hook):
    with Alerts(tmp_path, alerts=(hook.address,)) as station:
        for seconds, video in ((5, True), (20, False), (5, True), (100, False), (5, True), (5, False), (40, True)):
            station.wait(seconds, video)
        station.send(MountStatus("The mount has moved."), *[Notice(0, Tone.FAULT, "Stalled.")] * 3)
        station.sight(7)
        until(lambda: len(hook.posts) == 4)

    assert hook.titles == ["Fault", "Fault cleared", "Fault", "Drone sighted"]
    assert "Video lost" in hook.posts[0]["message"]
    assert "direction is unsure" in hook.posts[3]["message"]


def test_video_that_is_mostly_missing_is_one_fault_though_it_keeps_coming_back(tmp_path, hook):
    with Alerts(tmp_path, alerts=(hook.address,)) as station:
        for _ in range(12):
            station.wait(2)
            station.wait(10, video=False)
        station.sight(7)
        until(lambda: "Drone sighted" in hook.titles)

    assert hook.titles == ["Fault", "Drone sighted"]


def test_home_assistant_is_shown_only_lasting_faults(tmp_path, broker):
    with Alerts(tmp_path, mqtt=broker.address) as station:
        station.wait(1)
        until(lambda: broker.payloads("fault"))
        for seconds, video in ((5, False), (20, True), (40, False), (40, True)):
            station.wait(seconds, video)
        station.sight(7)
        until(lambda: len(broker.payloads("event")) == 3)

    assert [state for state, _ in groupby(broker.payloads("fault"))] == [b"OFF", b"ON", b"OFF"]


def test_the_heartbeat_keeps_its_pace_through_a_restart(tmp_path, hook):
    with Alerts(tmp_path, alerts=(hook.address,), heartbeat_hours=0.05) as station:
        station.wait(40)
        until(lambda: hook.posts)
        station.stage.close()
        station.start()
        station.wait(100)
        station.sight(7)
        until(lambda: len(hook.posts) == 2)
        station.wait(100, video=False)
        until(lambda: len(hook.posts) == 4)

    assert hook.titles == ["Running", "Drone sighted", "Fault", "Running, with a fault"]
    assert "WATCHING. No fault." in hook.posts[0]["message"]


@pytest.mark.parametrize("markup", ["html", "markdown"])
def test_a_sites_name_stays_text_in_a_message(tmp_path, hook, markup):
    with Alerts(tmp_path, f"{SCRIPT}\r\nBcc: [x](y)", alerts=(f"{hook.address}?format={markup}",)) as station:
        station.sight(7)
        until(lambda: hook.posts)

    [post] = hook.posts
    assert (post["title"], "script" in post["message"], "\r" in post["message"]) == ("Drone sighted", True, False)
    assert not any(raw in post["message"] for raw in ("<script>", "[x](y)" if markup == "markdown" else "<script>"))


def test_ntfy_gets_the_picture_and_the_name_as_it_was_written(tmp_path, ntfy):
    with Alerts(tmp_path, f"{SCRIPT} Zürich", alerts=(ntfy.address,)) as station:
        station.sight(7)
        until(ntfy.messages)

    [message] = ntfy.messages()
    assert message["message"].startswith(f"{SCRIPT} Zürich: Bearing 047.5°")
    assert ("content_type" in message, "icon" in message) == (False, False)
    assert ntfy.fetch(message["attachment"]["url"]).startswith(b"\xff\xd8")


def test_mosquitto_gets_discovery_states_and_events_even_after_an_outage(tmp_path, broker):
    broker.stop()
    with Alerts(tmp_path, "North/gate #1+", mqtt=broker.address) as station:
        station.wait(1)
        station.sight(7)
        station.wait(1)
        broker.start()
        until(lambda: broker.payloads("event") and broker.payloads("config"))
        broker.client.publish("homeassistant/status", "online")
        until(lambda: len(broker.payloads("config")) > 1 and b"ON" in broker.payloads("drone"))
        station.wait(11)
        until(lambda: broker.payloads("drone")[-1] == b"OFF")
    until(lambda: broker.payloads("status")[-1] == b"offline")

    config, event = (json.loads(broker.payloads(topic)[0]) for topic in ("config", "event"))
    parts, topics = config["components"].values(), {topic for topic, _, _ in broker.heard}
    assert {config["availability_topic"], *(each.get("state_topic") or each["image_topic"] for each in parts)} <= topics
    assert event["event_type"] in config["components"]["event"]["event_types"]
    assert (event["site"], event["bearing_deg"], event["utc"]) == ("North/gate #1+", 47.5, "2027-01-15T08:00:01.200Z")
    assert broker.payloads("picture")[0].startswith(b"\xff\xd8")


def test_sites_whose_names_no_topic_can_hold_get_one_each():
    assert topic_name("North gate") == "north_gate"
    assert len({topic_name(name) for name in ("北门", "南门", "a/b", "a+b", "a b")}) == 5


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"alerts": ("hunter2",)}, "does not understand alert address 1"),
        ({"alerts": ("nothing://hunter2",)}, "does not understand"),
        ({"alerts": ("ntfy://hunter2",)}, "public ntfy.sh"),
        ({"alerts": ("json://***1",)}, "not stored"),
        ({"mqtt": "http://me:hunter2@127.0.0.1"}, "must begin with mqtt"),
    ],
)
def test_a_bad_address_is_named_and_not_repeated(options, words):
    with pytest.raises(BadInput, match=words) as problem:
        check_addresses(AlertOptions(**options))

    assert "hunter2" not in str(problem.value)


def test_a_bad_address_is_an_alarm_and_the_others_are_still_used(tmp_path, hook):
    with Alerts(tmp_path, alerts=("nothing://", hook.address)) as station:
        station.sight(7)
        until(lambda: hook.posts)

    assert (station.said[0].tone, "alert address 1" in station.said[0].text) == (Tone.FAULT, True)


def test_with_nothing_configured_no_process_can_send_or_listen():
    assert not {"alerts", "page"} & {worker.role for worker in workers_for(StationConfig("sim://jink"))}


def save_site(**options):
    save_settings(Settings(sites=(SavedSite(name="Gate", cameras=(SavedCamera("sim://empty"),), **options),)))


def test_alert_addresses_stay_out_of_the_settings_and_survive_editing_by_hand():
    addresses = "tgram://hunter2:abc/123", "ntfy://127.0.0.1/hunter2", "ntfy://127.0.0.1/hunter3"
    save_site(alerts=addresses, mqtt="mqtt://me:hunter2@127.0.0.1")
    text = settings_path().read_text()
    assert "hunter" not in text + repr(load_settings())

    settings_path().write_text(text.replace('"ntfy://***2"', '"json://127.0.0.1/hunter4"'))
    save_settings(load_settings())

    [site] = load_settings().sites
    assert site.alerts == (addresses[0], "json://127.0.0.1/hunter4", addresses[2])
    assert (site.mqtt, "hunter" in settings_path().read_text()) == ("mqtt://me:hunter2@127.0.0.1", False)


def test_the_command_tests_each_receiver_and_fails_if_one_is_not_reached(hook):
    with Hook() as broken:
        broken.accepts = lambda post: False
        save_site(alerts=(hook.address, broken.address), page_port=8765)
        listed, tested = (CliRunner().invoke(app, ["alerts", "--site", "Gate", *more]) for more in ([], ["--test"]))

    assert (hook.titles, listed.exit_code, tested.exit_code) == (["Test"], 0, 1)
    assert "http://127.0.0.1:8765/?token=" in listed.output
    assert ("reached alert address 1" in tested.output, "not reach alert address 2" in tested.output) == (True, True)
    assert "hunter2" not in listed.output + tested.output
