"""Small sites on the virtual clock, with the stand-in sensor."""

from functools import partial

import numpy as np
from msgspec.structs import replace

from workers.cues.remote_id import RemoteIdReader
from workers.evaluation.site.run import UTC_OFFSET_S, SimulatedSite, each_second
from workers.evaluation.stand_in import SensorFaults
from workers.model.frame import Frame
from workers.model.geometry import Pose
from workers.model.messages.health import Tone
from workers.model.messages.video import FrameReady
from workers.recording.site import SiteRecorder
from workers.recording.stage import RecordingStage
from workers.simulation.paths import straight
from workers.simulation.scene import Flier
from workers.simulation.site.transmitters import Report, remote_id_pack
from workers.simulation.site.world import Mounted, World

MAST = Mounted((0, 0, 0), Pose(-90.0, 12.0), steered=True)
WIDE = Mounted((-50, 0, 0), Pose(30.0, 15.0))
GREYS = {"mast": 60, "wide": 180}


def drone(at_m=(0, 25, 70), velocity_mps=(1, 0, 0), **options):
    return Flier(straight(at_m, velocity_mps), **options)


def site_run(*fliers, mounts=None, **options):
    """`options` change the first camera's site."""
    world = World(mounts or {"mast": MAST, "wide": WIDE}, fliers)
    first, sites = next(iter(world.mounts)), {name: replace(world.site(name), name="Gate") for name in world.mounts}
    return SimulatedSite(world, sites | {first: replace(sites[first], **options)}, SensorFaults())


def broadcast(run, flier, identity="TEST0001"):
    def say(time_s):
        return remote_id_pack(Report.of(flier.path, time_s - 1, time_s - 1 + UTC_OFFSET_S, (6, -5, 6)), identity)

    run.listen(RemoteIdReader(), each_second(say))


def alarms(run, tone=Tone.SIGHTING):
    return [notice for notice in run.notices if notice.tone is tone]


def film(run, said):
    """Small grey pictures stand for each camera's video."""
    for ready in (each for each in said if isinstance(each, FrameReady)):
        picture = np.full((36, 64, 3), GREYS[ready.camera_name], np.uint8)
        run.frames[ready.camera_name].put(Frame.from_bgr(ready.frame, ready.time_s, picture))
    return [replace(each, width=64, height=36) if isinstance(each, FrameReady) else each for each in said]


def site_recorder(run, folder):
    def open_camera(name, folder, resume):
        others = {other: frames for other, frames in run.frames.items() if other != name}
        make = partial(RecordingStage, source="sim://site", utc_offset_s=lambda: UTC_OFFSET_S, resume=resume)
        return make(folder, run.frames[name], run.sites[name], name=name, others=others)

    return SiteRecorder(list(run.frames), open_camera, folder, resume=False)
