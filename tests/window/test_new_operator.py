"""Ordinary keys, pressed as someone would who has read no manual. Set-up and the first start are in test_set_up."""

import dataclasses
import re

from PySide6.QtCore import QPoint
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QLineEdit

from evader_gui.models.view_state import candidates
from evader_gui.panels.drawer import SET_UP
from evader_gui.widgets import marks
from tests.videos import index_of, write_video
from tests.window.rig import is_still, truth
from workers.config.settings import load_settings
from workers.model.geometry import Pose, Sector
from workers.model.messages.health import Tone
from workers.model.site import Site
from workers.simulation.scenarios import make_scene

JARGON = r"_deg|= None|weights|Keep to the new|as it stood|as it did|read back|SEARCHED|Cleared:|\d: \d+ s ago|track \d"


def h_follows_the_drone_that_is_in_view(operator):
    operator.until(lambda: operator.state.alarms.current and operator.state.alarms.current.tone is Tone.SIGHTING)
    assert operator.mode == "MANUAL"
    operator.tap("H")
    operator.until_mode("FOLLOWING")


def a_sighting_is_a_card_with_one_number(operator, field):
    card = operator.window.console.side.card
    operator.until(lambda: card.title == "Drone: sighting 1" and card.card.picture is not None)
    operator.until(lambda: operator.window.video.scene.overlay.followed.name == "sighting 1")
    true_deg = 90 + truth(field).target.bearing.pan_deg
    operator.until(lambda: abs(float(card.facts["Bearing"].strip("~°")) - true_deg) < 5)
    assert re.fullmatch(r"\d\d:\d\d:\d\d UTC", card.facts["First seen"])
    assert card.facts["Elevation"]
    banner = operator.window.console.banner
    operator.until(lambda: re.match(r"Drone sighted at [\d:]+ UTC, bearing .*, elevation", banner.text))
    assert banner.grab().toImage().pixelColor(banner.width() - 9, 9).name() == "#ffd24a"
    assert len(operator.buttons()) <= 10
    operator.check_controls()


def a_replay_shows_the_live_camera(operator):
    monitor = operator.window.console.side.monitor
    operator.tap("F4")
    operator.until(operator.window.drawer.page("sightings").sightings.count)
    operator.press("Review")
    operator.until(lambda: operator.mode == "REPLAY" and monitor.headline.word == "FOLLOWING")
    assert monitor.isVisible()
    assert not monitor.image.isNull()
    operator.tap("Space")
    operator.until(lambda: monitor.headline.word == "MANUAL")
    operator.tap("Esc", "V", "Return")
    operator.until_mode("FOLLOWING")


def a_sighting_goes_with_its_subject(operator):
    operator.press("This sighting is not a drone")
    operator.until(lambda: operator.mode != "FOLLOWING" and operator.state.card is None)
    assert "Drone sighted" not in operator.banner
    operator.tap("U")
    operator.until(lambda: operator.state.card)
    operator.tap("Return")
    operator.until_mode("FOLLOWING")


def handing_back_on_blank_sky_searches_and_then_returns_to_the_watch(operator, field, watch):
    operator.hold("PgUp")
    operator.until(lambda: truth(field).pose.fov_deg < 4)
    operator.let_go("PgUp")
    operator.hold("Right")
    operator.until(lambda: truth(field).target.error_deg > 4)
    operator.let_go("Right")
    field.camera.scene = dataclasses.replace(field.camera.scene, fliers=())
    operator.until(lambda: operator.window.video.scene.prompt == "Enter searches for the drone")
    operator.tap("Return")
    operator.until_mode("SEARCHING")
    operator.until(lambda: operator.mode == "WATCHING" and is_still(field) and truth(field).pose.fov_deg > 40)
    assert truth(field).pose.bearing.apart_deg(watch.bearing) < 5
    assert load_settings().site("Gate").cameras[0].watch == watch


def test_a_sighting_from_its_alarm_to_its_loss(open_site):
    watch = make_scene("hover", 0, (960, 540)).start
    operator = open_site("sim://hover?width=960", Site(name="Gate", north_deg=90.0, watch=watch))
    field = operator.state.live.station

    operator.press("It has not moved")
    h_follows_the_drone_that_is_in_view(operator)
    a_sighting_is_a_card_with_one_number(operator, field)
    a_replay_shows_the_live_camera(operator)
    a_sighting_goes_with_its_subject(operator)
    handing_back_on_blank_sky_searches_and_then_returns_to_the_watch(operator, field, watch)


def test_birds_bring_no_numbers_and_no_pile_of_labels(open_site, monkeypatch):
    operator, labels = open_site("sim://flock?width=640", Site(name="Gate", auto=False)), []
    chip, video = marks.chip, operator.window.video
    monkeypatch.setattr(
        marks, "chip", lambda painter, text, *a, **k: labels.append(text) or chip(painter, text, *a, **k)
    )
    operator.tap("H")
    operator.until(lambda: len(candidates(video.scene.overlay)) >= 2)

    labels.clear()
    video.grab()
    assert labels == ["SIMULATED"]
    operator.tap("Tab")
    assert "unidentified" in labels


def the_tripods_answer_can_be_undone(operator, site):
    operator.press("It has moved: set them again")
    assert load_settings().site("Gate").limits is None
    operator.tap("U")
    assert load_settings().site("Gate").setups[0].site == site


def each_clear_button_can_be_undone(operator, site):
    for name in ("Clear the limits", "Clear the watch position", "Remove last"):
        operator.press(name)
        assert load_settings().site("Gate").setups[0].site != site
        operator.tap("U")
        assert load_settings().site("Gate").setups[0].site == site
    operator.tap("Esc")


def a_typed_path_is_no_commands_and_opening_it_asks_first(operator, clip):
    sent = operator.listen()
    operator.tap("Ctrl+O")
    operator.write(str(clip))
    operator.tap("Return")
    assert sent == []
    operator.until(lambda: "Opening clip.mp4 ends the watch" in operator.window.console.question.text.text())
    operator.tap("Return")  # once too often


def whatever_ends_the_watch_asks_first(operator):
    operator.tap("Ctrl+Q")
    operator.press("Keep watching")
    QApplication.sendEvent(operator.window.windowHandle(), QCloseEvent())  # as the title bar's button does
    operator.press("Keep watching")
    operator.tap("Ctrl+N")
    operator.press("Connect")
    operator.press("Keep watching")
    operator.tap("Esc")


def a_pulled_cable_is_one_fault(operator, camera):
    operator.acknowledge_all()
    height = operator.window.console.banner.height()
    camera.cable.plugged = False
    operator.until_mode("NO CAMERA")
    operator.tap("M")
    assert operator.banner.startswith("No video and no control")
    assert operator.window.console.banner.height() == height
    assert len(operator.acknowledge_all()) == 1
    camera.cable.plugged = True
    operator.until_mode("WATCHING")


def the_words_are_plain(operator):
    window, words = operator.window, []
    for page in (*SET_UP, "keys", "tripod", "sightings"):
        window.drawer.open(page)
    log = window.drawer.page("sightings").log
    operator.until(lambda: any("Settings changed" in log.item(row).text() for row in range(log.count())))
    words += [log.item(row).text() for row in range(log.count())]
    for parent in (window, *window.drawer.pages.values()):
        words += [each.text() for kind in (QLabel, QAbstractButton) for each in parent.findChildren(kind)]
        words += [box.placeholderText() for box in parent.findChildren(QLineEdit)]
    assert [each for each in (*words, window.console.health.accessibleDescription()) if re.search(JARGON, each)] == []


def test_no_slip_ends_a_watch_or_erases_a_setting(open_site, tmp_path):
    write_video(clip := tmp_path / "clip.mp4")
    areas = {"limits": Sector(-90, 90, -10, 60), "ignored": (Sector(70, 80, 0, 10),)}
    site = Site(name="Gate", north_deg=90.0, watch=Pose(0, 10, 50), **areas)
    operator = open_site("sim://empty?width=320", site)
    operator.until_ready()
    live, camera = operator.state.live, operator.state.live.station

    the_tripods_answer_can_be_undone(operator, site)
    each_clear_button_can_be_undone(operator, site)
    operator.tap("H")
    operator.until(lambda: operator.mode == "WATCHING" and is_still(camera))
    assert len(operator.buttons()) <= 10
    a_typed_path_is_no_commands_and_opening_it_asks_first(operator, clip)
    whatever_ends_the_watch_asks_first(operator)
    assert (operator.state.live, operator.state.question, operator.window.isVisible()) == (live, None, True)
    a_pulled_cable_is_one_fault(operator, camera)
    the_words_are_plain(operator)

    operator.tap("Ctrl+Q")
    operator.press("Quit")
    assert operator.state.live is None


def test_a_file_opens_in_a_player(open_window, tmp_path):
    write_video(clip := tmp_path / "clip.mp4", count=100)
    operator = open_window()
    operator.state.alarms.tell(Tone.SIGHTING, "Drone sighted.", 0.0)
    operator.tap("Ctrl+O")
    operator.write(str(clip))
    operator.tap("Return")
    console = operator.window.console
    operator.until(lambda: operator.state.file and console.timeline.isVisible())
    assert "Drone sighted" not in operator.banner

    operator.tap("Space")
    operator.until_mode("PAUSED", "PLAYING", "ENDED")
    operator.state.replay.player.pause()
    track = console.timeline.track
    operator.click(console.timeline, QPoint(round(track.x() + 0.8 * track.width()), round(track.center().y())))
    operator.until(lambda: operator.mode == "PAUSED" and abs(index_of(console.video.scene.frame) - 79) <= 1)
    shown = index_of(console.video.scene.frame)
    operator.tap(".")
    operator.until(lambda: index_of(console.video.scene.frame) == shown + 1)
    assert not console.side.isVisible()
    assert not {"STOP", "Left", "Watch"} & {button.text() for button in operator.buttons()}
    operator.check_controls()

    operator.press("Play or pause")
    operator.until(lambda: operator.mode == "ENDED" and index_of(console.video.scene.frame) == 99)
    operator.until(lambda: operator.state.live.watch.ended)
    operator.wait(0.2)
    assert (operator.state.alarms.current, console.video.scene.overlay.detail_text) == (None, "")
