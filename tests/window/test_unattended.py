from datetime import date

from evader_gui.models.station.unfinished import UnfinishedRun
from tests.alerts.rig import SCRIPT, Hook
from tests.archive.rig import DAY_S, record
from tests.recording.rig import START_UTC_S
from workers.archive.sighting_log import Query, SightingLog
from workers.config.folders import data_folder, settings_path
from workers.config.launch_options import LaunchOptions
from workers.config.settings import Settings, load_settings, save_settings
from workers.config.sites import CameraSetup, SavedCamera, SavedSite
from workers.config.store import write_toml
from workers.model.messages.health import MountStatus
from workers.model.messages.operator import TrustMount


def test_an_unattended_site_watches_after_a_crash_and_after_being_left_in_manual(open_window, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    camera = SavedCamera("sim://empty?width=320", north_deg=40.0)
    save_settings(Settings(sites=(SavedSite(name="Gate", unattended=True, manual_timeout_s=600, cameras=(camera,)),)))
    write_toml(data_folder() / "running" / "1.toml", UnfinishedRun(str(tmp_path), CameraSetup(camera.source), 1, 0.0))

    operator = open_window(options=LaunchOptions(site="Gate"))
    operator.until_mode("WATCHING")
    assert operator.window.drawer.current == ""

    operator.tap("Space")
    operator.until(lambda: any("Back to the watch in" in badge for badge in operator.window.video.scene.badges))
    operator.state.live.station.commanded_s -= 600
    operator.until_mode("WATCHING")

    sent = operator.listen()
    operator.state.live.watch.take([MountStatus("The mount has moved by about 3°.")])
    operator.press("It has not moved")
    assert TrustMount() in sent

    with Hook() as hook:
        operator.tap("F3")
        operator.press("Set up: Alerts")
        operator.type("Days to keep", "7")
        operator.press("Delete older")
        operator.press("Delete it")
        operator.type("Alert address", hook.address)
        operator.press("Add the address")
        operator.press("Test the alerts")
        operator.until(lambda: "The test reached" in operator.window.drawer.answer.text())
        assert (hook.titles, "alerts" in operator.state.live.station.pids) == (["Test"], True)
        operator.wait(2.0)  # for the other workers to take their ends of its pipes
        operator.window.close()
    [site] = load_settings().sites
    assert (site.keep_days, site.alerts, "hunter2" in settings_path().read_text()) == (7, (hook.address,), False)


def test_last_tuesdays_sighting_is_found_labelled_reviewed_and_offered_for_export(open_window):
    folder = load_settings().sessions_folder
    first = record(folder, 0, seen=[1, 7], site=SCRIPT)
    record(folder, 7, seen=[2])
    record(folder, 8, seen=[2], source="sim://jink")
    operator = open_window()

    operator.tap("F4")
    operator.press("All sessions")
    page = operator.window.drawer.page("log")
    operator.until(lambda: page.count.text() == "3 sightings")
    operator.type("To day", str(date.fromtimestamp(START_UTC_S + DAY_S)))
    operator.tap("Return")
    assert (page.count.text(), SCRIPT in page.rows.index(0).data()) == ("2 sightings", True)
    assert not page.rows.index(0).data(1).isNull()

    operator.press("It was: Bird")
    assert [(each.session, each.number) for each in SightingLog(folder).find(Query(label="bird"))] == [(first.name, 2)]
    operator.press("By week")
    assert page.weeks.item(0).text().endswith(": 2\n1 bird, 1 not labelled")
    operator.press("By week")
    operator.press("Review")
    assert (operator.state.replay.session.folder, operator.state.replay.span.start_s) == (first, 7)
    operator.press("Export")
    assert operator.window.drawer.current == "export"
