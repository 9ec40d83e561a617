"""A camera is the same camera, however its address is typed and whoever opens it."""

import subprocess
import sys

from workers.config.launch_options import LaunchOptions
from workers.config.settings import Settings, save_settings
from workers.config.sites import CameraSetup
from workers.control.drivers.registry import camera_identity
from workers.model.geometry import Sector
from workers.model.site import Site
from workers.runtime import supervisor
from workers.runtime.station import Station
from workers.runtime.station_config import StationConfig

SOURCE, PTZ = "rtsp://127.0.0.1:9/a", "onvif://127.0.0.1:9"
SITE = Site(name="Roof", limits=Sector(-10, 10, 0, 60), north_deg=40.0)
FIRST_STATION = f"""
from workers.runtime.camera_lock import claim_cameras
from workers.runtime.station_config import StationConfig
held = claim_cameras(StationConfig({SOURCE!r}, {PTZ!r}))
input("held\\n")
"""


def with_login(address):
    return address.replace("//", "//me:hunter2@")


def test_a_saved_camera_that_is_run_by_its_addresses_keeps_its_site_and_its_passwords():
    save_settings(Settings().with_setup(CameraSetup(with_login(SOURCE), with_login(PTZ), site=SITE)))

    setup = LaunchOptions(SOURCE, PTZ).for_command(camera_identity)

    assert (setup.site, setup.source, setup.ptz) == (SITE, with_login(SOURCE), with_login(PTZ))
    assert "hunter2" not in repr(setup)


def test_the_site_goes_with_the_steered_camera_and_its_passwords_go_to_no_other_address():
    save_settings(Settings().with_setup(CameraSetup(with_login(SOURCE), with_login(PTZ), site=SITE)))

    same = LaunchOptions("rtsp://127.0.0.2:9/a", f"{PTZ}?bounded=1").for_command(camera_identity)
    other = LaunchOptions(SOURCE, "onvif://127.0.0.1:10").for_command(camera_identity)

    assert (same.site, same.source) == (SITE, "rtsp://127.0.0.2:9/a")
    assert other.site == Site()


def test_a_second_station_is_told_and_only_watches_until_the_first_has_gone(monkeypatch):
    monkeypatch.setattr(supervisor, "workers_for", lambda _: [])
    plan = StationConfig(SOURCE, with_login(PTZ), site=SITE)
    command = [sys.executable, "-c", FIRST_STATION]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as first:
        assert first.stdout.readline() == "held\n"

        with Station(plan) as second:
            assert "Another station" in second.receive()[0].text
            assert (second.plan.ptz, second.plan.site.north_deg) == (None, None)
        first.kill()

    with Station(plan) as third, Station(plan) as its_successor:
        assert third.plan == its_successor.plan == plan
