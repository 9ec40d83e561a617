"""Flights with the stand-in sensor: control is the real thing, and no pixel is drawn."""

from msgspec.structs import replace

from workers.control.drivers.registry import preset_for
from workers.evaluation.field.trial import seconds_until
from workers.evaluation.pointing.calibration import ANY_VISCA
from workers.evaluation.simulation_run import SimulationRun
from workers.evaluation.stand_in import SensorFaults
from workers.model.geometry import Bearing, Pose
from workers.model.messages.health import Notice
from workers.simulation.camera import SimulatedCamera
from workers.simulation.hardware import CAPABILITIES, STANDARD
from workers.simulation.head import FAULTLESS
from workers.simulation.paths import sweep
from workers.simulation.scene import Flier, Scene

START = Pose(10.0, 15.0)
PRESET = preset_for(ANY_VISCA)


def drone(pan_dps=0.0, **options):
    return Flier(sweep(Bearing(4, 19), 45, pan_dps), **options)


def fly(scene, site=None, *, calibration=STANDARD, assumed="true", blank=0.3, quirks=FAULTLESS, utc_s=0.0, **abilities):
    """`scene` may be just its fliers. `blank` is the share of the time in which the background gives no hold."""
    scene = scene if isinstance(scene, Scene) else Scene(tuple(scene), START)
    camera = SimulatedCamera(scene, calibration, quirks=quirks, capabilities=replace(CAPABILITIES, **abilities))
    return SimulationRun(camera, site, assumed=assumed, sensor=SensorFaults(no_motion=blank), utc_offset_s=utc_s)


def seconds_to(flight, mode, most_s=5):
    return seconds_until(flight, lambda step: step.status.mode is mode, most_s)


def notices(steps):
    return [message for step in steps for message in step.messages if isinstance(message, Notice)]


def true_pose(flight):
    return flight.camera.pose(flight.now_s)


def is_at(flight, pose, within_deg=0.5):
    now = true_pose(flight)
    return now.bearing.apart_deg(pose.bearing) < within_deg and abs(now.fov_deg / pose.fov_deg - 1) < 0.1
