"""The real window, worked by key and mouse."""

import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QColor, QDragEnterEvent, QDropEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QLineEdit, QMenu, QWidget

from evader_gui.devices.speaker import TUNES, Speaker, samples
from evader_gui.models.input.actions import ACTIONS, Screen
from evader_gui.models.view_state import outline_near
from evader_gui.panels.drawer import SET_UP
from evader_gui.theme import THEMES
from evader_gui.widgets.button_panel import PAD
from tests.videos import MjpegCamera
from tests.window.rig import steers
from workers.config.settings import load_settings
from workers.config.sites import CameraSetup
from workers.model.messages.health import Tone
from workers.model.messages.operator import GoTo, Pick, SetRecording, Steer, Stop
from workers.model.site import Site

PAGES = *SET_UP, "sightings", "log", "keys", "go_to", "export", "about", "tripod", "carry_on"


def drop(qapp, window, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    rest = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    qapp.sendEvent(window, QDragEnterEvent(QPointF(50, 200), *rest))
    qapp.sendEvent(window, QDropEvent(QPointF(50, 200), *rest))


def contrast(first, second):
    def luminance(name):
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in QColor(name).getRgbF()[:3]]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    return max(luminance(first), luminance(second)) / min(luminance(first), luminance(second))


def test_daylight_text_has_a_contrast_of_seven():
    day = THEMES["day"]
    pairs = [(ink, ground) for ink in (day.text, day.muted) for ground in (day.card, day.surface)]
    fills = day.accent, day.good, day.warn, day.bad, day.replay, day.idle, day.sighting[0]

    assert min(contrast(*pair) for pair in (*pairs, *((day.ink_on(fill), fill) for fill in fills))) >= 7


def test_the_three_alarms_sound_different_and_a_missing_speaker_is_no_fault(monkeypatch):
    monkeypatch.setenv("SDL_AUDIODRIVER", "absent")
    speaker = Speaker()
    speaker.play(Tone.FAULT)

    assert not speaker.works
    assert len({samples(tone).tobytes() for tone in TUNES}) == 3


def test_graphs_show_at_first_and_fold_to_leave_the_video_most_of_the_screen(open_window):
    operator = open_window()
    operator.until(lambda: operator.window.console.side.graphs and operator.window.console.side.graphs.isVisible())

    operator.tap("G", "F2")

    operator.until(lambda: not operator.window.console.side.graphs.isVisible())
    picture = operator.window.video.picture_area((1920, 1080))
    assert operator.window.size().toTuple() == (1366, 768)
    assert picture.width() * picture.height() >= 0.7 * 1366 * 768
    assert (load_settings().graphs, load_settings().theme) == (False, "night")


def test_every_action_has_a_key_of_its_own_and_a_menu_item_or_a_place_on_the_pad(open_window):
    listed = {item.data() for menu in open_window().window.findChildren(QMenu) for item in menu.actions()}
    for screen in (Screen.LIVE, Screen.FILE, Screen.REPLAY):
        keys = [action.key for action in ACTIONS.values() if action.screen & screen]
        assert len(keys) == len(set(keys))

    assert set(ACTIONS) <= listed | set(PAD)


def test_every_control_is_named_large_and_reached_by_the_keyboard(open_window, session):
    operator = open_window()
    window = operator.window

    def check():
        operator.check_controls()
        assert all(label.textFormat() is Qt.TextFormat.PlainText for label in window.drawer.findChildren(QLabel))

    for page in PAGES:
        window.drawer.open(page)
        window.video.setFocus()
        check()
        assert not window.video.geometry().intersects(window.drawer.geometry())
    operator.state.review(session)
    operator.tap("Ctrl+O")
    operator.until(lambda: window.console.timeline.isVisible())
    check()


def test_the_hand_rules_the_camera_and_letting_go_in_any_way_ends_its_motion(open_window, camera, qapp, qtbot, session):
    operator = open_window(CameraSetup(camera.source, camera.ptz))
    operator.until_ready()
    window, head, sent = operator.window, camera.camera.head, operator.listen()
    other = QWidget()
    qtbot.addWidget(other)

    def switch_windows():
        other.show()
        other.activateWindow()

    for let_go in (
        lambda: operator.let_go("Right"),
        lambda: operator.tap("Space"),
        lambda: operator.state.review(session),
        switch_windows,
    ):
        operator.state.replay = None
        operator.hold("Right")
        assert sent[-1] == Steer(pan=1)  # in the key's own event, with no timer between
        operator.until(lambda: head.drive.pan > 0 and operator.mode == "MANUAL" and len(steers(sent)) > 3)
        let_go()
        operator.until(lambda: not head.drive.moving and steers(sent)[-1] == Steer())
        sent.clear()
    window.activateWindow()
    operator.until(window.isActiveWindow)

    pad = operator.control(ACTIONS["up"].description)
    QTest.mousePress(pad, Qt.MouseButton.LeftButton)
    operator.until(lambda: head.drive.tilt > 0)
    QTest.mouseRelease(pad, Qt.MouseButton.LeftButton)
    operator.until(lambda: not head.drive.moving)

    none = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
    qapp.sendEvent(window.video, QWheelEvent(QPointF(9, 9), QPointF(9, 9), QPoint(), QPoint(0, 120), *none))
    assert sent[-1] == Steer(zoom=1)
    operator.until(lambda: steers(sent)[-1] == Steer())

    operator.until(lambda: not outline_near(window.video.scene.overlay, (240, 45), 40))
    wanted = window.video.scene.pose.bearing_of((240, 45), (320, 180))
    operator.click_picture((240, 45))
    assert isinstance(sent[-1], GoTo)
    assert sent[-1].bearing.apart_deg(wanted) < 1
    operator.drag_picture((100, 100), (60, 70))
    assert isinstance(sent[-1], Pick)
    assert (sent[-1].frame, sent[-1].box.centre) == (window.video.scene.frame.number, pytest.approx((80, 85), abs=1))

    operator.tap("F3")
    operator.press("Set up: North")
    operator.press("Draw an ignored area")
    operator.drag_picture((100, 100), (60, 70))
    assert len(operator.state.live.setup.site.ignored) == 1
    operator.press("Set up: Save")
    operator.type("Site name", "a b")
    sent.clear()
    operator.tap("Space", "W")
    assert not sent
    operator.tap("Esc")
    assert (sent, window.focusWidget()) == ([Stop()], window.video)

    operator.hold("R")
    operator.until(lambda: SetRecording(False) in sent and operator.readout("recording") == "NOT RECORDING")
    operator.let_go("R")
    operator.tap("R")
    operator.until(lambda: operator.readout("recording") == "Recording")


def test_the_window_works_with_the_camera_off_and_warns_each_time_video_is_lost(open_window, qapp, session):
    with MjpegCamera() as camera:
        camera.state = "off"
        source = camera.url.replace("://", "://admin:hunter2@")
        operator = open_window(CameraSetup(source, site=Site(auto=False)))
        window = operator.window
        operator.until(lambda: len(list(filter(None, window.video.scene.notice))) == 3)
        assert window.video.scene.notice[0] == "Waiting for video"
        drop(qapp, window, session)
        operator.until(lambda: window.video.scene.replay and window.video.frames_painted > 1)
        operator.tap("V", "F3")

        for fault in ("off", "frozen"):
            camera.state = "on"
            operator.until(lambda: not operator.state.readouts["picture"].fault)
            operator.until(lambda: not (window.video.scene.replay or window.video.scene.notice))
            operator.state.review(session)  # live alarms come through a replay
            operator.acknowledge_all()
            camera.state = fault
            operator.until(lambda: any("Video lost" in text for text in operator.acknowledge_all()))
            operator.tap("V")
            operator.until(lambda: "No video for" in "".join(window.video.scene.notice[:1]))
        operator.press("Set up: Camera")
        shown = [box.displayText() for box in window.findChildren(QLineEdit)]
        shown += [label.text() for label in window.findChildren(QLabel)]
        assert "hunter2" not in str([shown, window.windowTitle(), window.video.scene.notice, operator.banner])
        camera.state = "on"
        operator.until(lambda: not window.video.scene.notice)

        pids = operator.state.live.station.pids
        operator.type("Video address", "rtps://127.0.0.1/stream")
        operator.press("Connect")
        assert "rtps" in window.drawer.answer.text()
        assert operator.state.live.station.pids.keys() == pids.keys()


def test_replay_obeys_its_keys_and_its_timeline(open_window, qapp, session):
    operator = open_window()
    drop(qapp, operator.window, session / "session.json")
    replay, bar = operator.state.replay, operator.window.console.timeline
    operator.until(bar.isVisible)
    replay.player.pause()

    operator.tap(*"LLLLLL")
    assert replay.player.speed == 16
    operator.tap(*"JJJJJJJ")
    assert replay.player.speed == 0.25
    QTest.mouseClick(bar, Qt.MouseButton.LeftButton, pos=bar.track.center().toPoint())
    assert replay.player.position_s == pytest.approx(replay.session.duration_s / 2, abs=0.05)
    operator.tap("Left", "]")
    timeline = replay.session.timeline
    assert replay.player.position_s in [*(m.time_s for m in timeline.marks), *(s.start_s for s in timeline.sightings)]

    loss = timeline.sightings[0].losses[0]
    replay.player.seek(loss.time_s)
    operator.until(lambda: loss.text in operator.window.video.scene.prompt)

    operator.tap("F4")
    operator.type("Add a note (Enter)", "<b>Police told</b>")
    operator.tap("Return")
    log = operator.window.drawer.page("sightings").log
    operator.until(lambda: log.count() and "<b>Police told</b>" in log.item(0).text())

    drop(qapp, operator.window, session.parent)
    operator.until(lambda: "not an Evader session" in operator.banner)
    assert operator.state.replay is replay
