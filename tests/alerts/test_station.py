"""The real processes, as a service starts them."""

import json
import urllib.request

from tests.alerts.rig import until
from workers.archive.sighting_log import Query, SightingLog
from workers.config.page_access import page_address
from workers.config.sites import SavedCamera, SavedSite
from workers.evaluation.station.streaming import free_port
from workers.evaluation.unattended.site_run import SiteRun
from workers.model.geometry import Bearing, Pose
from workers.simulation.scenarios import make_scene


def test_a_sighting_that_a_power_cut_kept_from_its_receiver_arrives_after_the_next_start(evader_home, hook, broker):
    def site(scenario):
        camera = SavedCamera(
            f"sim://{scenario}?width=640", north_deg=40.0, watch=Pose(drone.pan_deg, drone.tilt_deg, 15)
        )
        options = {"alerts": (hook.address,), "mqtt": broker.address, "page_port": port}
        return SavedSite(name="Gate", unattended=True, cameras=(camera,), **options)

    def listed():
        with urllib.request.urlopen(page_address(site("hover")).replace("/?", "/sightings.json?")) as reply:
            return json.load(reply)

    drone = Bearing.of(*make_scene("hover").fliers[0].path(0.0).tolist())
    hook.accepts, port = lambda post: False, free_port()
    with SiteRun(evader_home, site("hover")) as run:
        until(lambda: run.events(mode="following") and hook.tries and broker.payloads("picture") and listed())
        run.cut_power()
    until(lambda: broker.payloads("status")[-1] == b"offline")
    hook.accepts = lambda post: True
    with SiteRun(evader_home, site("empty")) as run:
        until(lambda: run.events(mode="watching") and "PRACTICE: Drone sighted" in hook.titles)

    assert hook.posts[hook.titles.index("PRACTICE: Drone sighted")]["attachments"]
    assert SightingLog(evader_home / "sessions").find(Query("practice"))[0].bearing_from == "north"
    assert not any(b"hunter2" in path.read_bytes() for path in evader_home.glob("sessions/*/*.json*"))
