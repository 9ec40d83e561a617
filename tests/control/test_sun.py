from datetime import UTC, datetime

import pytest

from tests.control.rig import fly
from workers.control.safety.sun import sun_bearing
from workers.evaluation.simulation_run import SimulationRun
from workers.evaluation.stand_in import SensorFaults
from workers.model.geometry import Pose
from workers.model.site import Site
from workers.simulation.camera import SimulatedCamera
from workers.simulation.scene import Scene

GOLDEN = Site(latitude_deg=39.742476, longitude_deg=-105.1786, north_deg=180.0)


def test_the_sun_is_where_nrels_worked_example_has_it():
    sun = sun_bearing(GOLDEN, datetime(2003, 10, 17, 19, 30, 30, tzinfo=UTC).timestamp())

    assert (sun.pan_deg + 180, 90 - sun.tilt_deg) == pytest.approx((194.340, 50.112), abs=0.05)


def test_a_camera_left_watching_near_the_sun_moves_aside():
    noon_s = datetime(2003, 10, 17, 19, 30, tzinfo=UTC).timestamp()
    sun = sun_bearing(GOLDEN, noon_s)
    camera = SimulatedCamera(Scene(start=Pose(sun.pan_deg + 10, sun.tilt_deg)))

    SimulationRun(camera, GOLDEN, sensor=SensorFaults(), utc_offset_s=noon_s).run(13)

    assert 15 < camera.pose(13).bearing.apart_deg(sun) < 19


def test_there_is_no_sun_to_avoid_at_night():
    assert sun_bearing(GOLDEN, datetime(2003, 10, 17, 7, tzinfo=UTC).timestamp()) is None


@pytest.mark.parametrize(("site", "protected"), [(GOLDEN, True), (Site(latitude_deg=40, longitude_deg=0), False)])
def test_the_status_says_whether_the_sun_is_avoided(site, protected):
    assert fly([], site).step().status.sun_protection is protected
