"""The window on a site of two cameras, on the virtual clock and with the stand-in sensor."""

from unittest.mock import patch

import pytest

from tests.site.rig import drone, film, site_recorder, site_run
from tests.window.virtual import VirtualOperator, VirtualStation, virtual_clock
from workers.config.launch_options import LaunchOptions
from workers.config.settings import Settings, load_settings, save_settings
from workers.config.sites import CameraSetup, SavedCamera, SavedSite
from workers.model.geometry import Sector
from workers.model.messages.control import Mode
from workers.model.site import Site
from workers.model.stage import Role


class VirtualSite(VirtualStation):
    def __init__(self, plan):
        self.plan, self.commanded_s, self._unread = plan, 0.0, []
        self.run = site_run(drone(hidden_s=((-1, 0.5),)))
        self.rings, self.send, self._recorder = self.run.frames, self.run.send, site_recorder(self.run, plan.session)

    def step(self):
        said = film(self.run, self.run.step())
        VirtualStation.time_s = self.run.now_s
        said += self._recorder.step(self.run.now_s, [each for each in said if Role.RECORDING in each.TO])
        self._unread += [each for each in said if Role.WINDOW in each.TO]


@pytest.fixture
def operator(open_window):
    cameras = SavedCamera("rtsp://127.0.0.1:1/a", "visca+udp://127.0.0.1:1", "mast"), SavedCamera("0", name="wide")
    site, run = SavedSite(cameras=cameras), site_run()
    for each in cameras:
        site = SavedSite.of(CameraSetup(each.source, each.ptz, None, run.sites[each.name], each.name), site)
    save_settings(Settings(last_site="Gate", sites=(site,), plan=True))
    with virtual_clock(), patch("evader_gui.models.station.client.Station", VirtualSite):
        yield open_window(options=LaunchOptions(), kind=VirtualOperator)


def test_two_cameras_are_watched_steered_and_replayed_together(operator):
    state, side = operator.state, operator.window.console.side
    run, small = state.live.station.run, side.cameras.monitors[0]

    operator.press("It has not moved")
    operator.until(lambda: state.card)  # the PTZ has yet to be started, so only the other camera sees it
    assert (operator.mode, small.title, state.card.alarmed, state.card.picture is None) == (
        "MANUAL",
        "wide",
        True,
        False,
    )
    assert state.card.direction.pan_deg == pytest.approx(36, abs=1)

    operator.tap("H")
    operator.until(lambda: state.card.range_m)
    assert (operator.mode, len(state.live.cards.by_track), len(side.plan.model.tracks)) == ("FOLLOWING", 1, 1)

    operator.click(small)
    state.use_site(state.live.setup.site.after_moving())
    operator.tap("D")
    assert (state.live.setup.name, small.title, run.statuses["mast"].mode) == ("wide", "mast", Mode.FOLLOWING)
    assert [camera.north_deg for camera in load_settings().sites[0].cameras] == [30, None]

    operator.tap("Space")
    assert run.statuses["mast"].mode is Mode.MANUAL

    state.live.station.close()
    state.live.station.step = lambda: None
    state.review(state.live.session, 2.0)
    operator.tap("N")
    operator.window.console.refresh(run.now_s)
    assert (state.replay.session.manifest.camera_name, small.title, small.image is None) == ("wide", "mast", False)
    assert state.replay.player.position_s == pytest.approx(2.0, abs=0.1)
    assert side.plan.isVisible()


def test_a_camera_is_added_to_the_open_site_and_inherits_none_of_the_first_ones_angles(open_site):
    limits = Sector(-40, 40, -5, 60)
    operator = open_site("sim://empty?width=320", Site(name="Gate", limits=limits))
    operator.tap("F3")
    operator.window.drawer.open("camera")
    operator.press("More settings")
    operator.type("New camera's name", "wide")

    operator.press("Add to the site")
    assert "the video of the camera main" in operator.answer

    operator.window.drawer.page("camera").source.show_address("sim://hover?width=320")
    operator.press("Add to the site")
    operator.state.answer("Add it")

    assert [(each.name, each.site.limits) for each in load_settings().setups] == [("main", limits), ("wide", None)]
    assert (operator.state.live.setup.name, operator.state.live.others) == ("wide", ["main"])
