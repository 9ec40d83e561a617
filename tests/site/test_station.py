"""Real processes, against the served site."""

import json
import time

import psutil

from tests.processes import hear
from tests.site.rig import MAST, WIDE, drone
from workers.config.launch_options import LaunchOptions
from workers.config.settings import load_settings
from workers.evaluation.site.served import NAME, ServedSite
from workers.model.geometry import Pose
from workers.model.messages.control import ControlStatus, Mode
from workers.model.messages.health import Notice
from workers.model.messages.situation import Situation
from workers.model.messages.tracking import TrackingReport
from workers.model.stage import Role
from workers.recording.reader import Session
from workers.runtime.events import Events
from workers.runtime.station import Station
from workers.runtime.station_config import config_for
from workers.simulation.site.world import World


def await_search(station, camera):
    since_s = time.monotonic()

    def searched(said):
        return isinstance(said, TrackingReport) and said.camera_name == camera and (said.searched_s or 0) > since_s

    return hear(station, searched)


def test_a_served_site_is_watched_cued_and_recorded_and_each_camera_returns_by_itself(evader_home, tmp_path):
    world = World({"mast": MAST, "wide": WIDE._replace(watch=Pose(-60, 15))}, (drone((0, 300, 1500)),), size=(320, 180))
    with ServedSite(world, "visca", fps=15) as served:
        served.write_settings(evader_home)
        config = config_for(LaunchOptions(site=NAME).for_command(), tmp_path / "s", saved=load_settings().site(NAME))
        with Station(config) as station:
            situation = hear(station, lambda said: isinstance(said, Situation) and len(said.cues) == 3)
            cued = hear(station, lambda said: isinstance(said, ControlStatus) and said.mode is Mode.CUED)
            await_search(station, "wide")
            steering = station.pids_of("mast")[Role.CONTROL]

            psutil.Process(station.pids_of("wide")[Role.CAPTURE]).kill()
            fault = hear(station, lambda said: isinstance(said, Notice) and "capture worker" in said.text)
            await_search(station, "mast")
            await_search(station, "wide")
            assert station.pids_of("mast")[Role.CONTROL] == steering

    assert (cued.camera_name, json.loads(next(Events().lines([fault])))["camera_name"]) == ("mast", "wide")
    assert {cue.name for cue in situation.cues} == {"MAVLink 1", "SIM0001", "SIM123"}
    assert [stream.heard for stream in served.streams] == [0, 0]
    assert all(Session(tmp_path / "s").camera(name).frame_count for name in ("mast", "wide"))
