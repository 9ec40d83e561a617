"""How soon a cued camera follows, and how good two cameras' positions are. All is judged from the truth."""

import math
from collections.abc import Iterator
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from workers.calibration.siting import Landmark, fit_site
from workers.cues.remote_id import RemoteIdReader
from workers.evaluation.figure import Figure
from workers.evaluation.site.run import UTC_OFFSET_S, SimulatedSite, each_second
from workers.evaluation.stand_in import SensorFaults
from workers.model.geometry import Bearing, Pose, Sector
from workers.model.messages.health import Tone
from workers.model.messages.situation import Basis, SightLine, Situation
from workers.model.site import Site
from workers.simulation.paths import Airspace, place
from workers.simulation.site.transmitters import Report, remote_id_pack
from workers.simulation.site.world import BASELINE_M, Mounted, World, compass_vector, place_at, roaming

APPEARS_S, WANTED_S, PATIENCE_S = 1.0, 4.0, 8.0
CUE_AGE_S, CUE_ERROR_M = 1.0, 10.0
FLIGHT_S = 6.0
SURVEY_M, LANDMARK_M, SIGHTED_DEG = 0.3, 1.0, 0.03  # standard deviations
FAR = Airspace(Sector(-8, 0, 13, 19), 280, 320)
LEFT = (-BASELINE_M, 0, 0)


class CueResult(NamedTuple):
    seconds: float  # from the drone's appearing until the PTZ follows it; infinite if it never did
    alarms: int


class Located(NamedTuple):
    miss_m: float
    stated_m: float
    mispaired: bool


def surveyed(world: World) -> dict[str, Site]:
    """Each camera as its owner would site it: a measured position, and three landmarks read from a map."""
    rng, sites = np.random.default_rng([world.seed, 8]), {}
    for name, mount in world.mounts.items():
        spread_deg = 60 if mount.steered else 0.4 * mount.watch.fov_deg
        marks = []
        for side in (-1, 0, 1):
            pan_deg, tilt_deg = side * spread_deg + (0 if mount.steered else mount.watch.pan_deg), rng.uniform(4, 9)
            point_m = place(pan_deg, tilt_deg, rng.uniform(400, 1200)) + mount.at_m + rng.normal(0, LANDMARK_M, 3)
            seen = Bearing(*rng.normal((pan_deg, tilt_deg), SIGHTED_DEG).tolist())
            marks.append(Landmark(place_at(point_m), seen, LANDMARK_M, SIGHTED_DEG))
        at = place_at(rng.normal(mount.at_m, SURVEY_M))
        rough = replace(world.site(name), latitude_deg=at.latitude_deg, longitude_deg=at.longitude_deg)
        rough = replace(rough, height_m=at.height_m, north_deg=None, place_error_m=SURVEY_M)
        sites[name] = fit_site(rough, marks, fixed=not mount.steered).site
    return sites


def handover(seed: int, by_camera: bool, sensor: SensorFaults | None) -> CueResult:
    """The drone appears a quarter turn from where the PTZ points."""
    rng = np.random.default_rng([seed, 9])
    airspace = Airspace(Sector(-10, 10, 14, 22), 80, 120) if by_camera else Airspace(Sector(-10, 10, 14, 22), 100, 300)
    drone = roaming(rng, airspace, APPEARS_S)
    away_deg = Bearing.of(*drone.path(APPEARS_S).tolist()).pan_deg + float(rng.choice([-90, 90]))
    mounts = {"mast": Mounted((0, 0, 0), Pose(away_deg, 12.0), steered=True)}
    world = World(mounts | ({"wide": Mounted(LEFT, Pose(25.0, 14.0))} if by_camera else {}), (drone,), seed)
    run = SimulatedSite(world, surveyed(world), sensor)
    run.run(APPEARS_S)
    if not by_camera:
        error_m = place(rng.uniform(-180, 180), math.degrees(math.asin(rng.uniform(-1, 1))), CUE_ERROR_M)

        def say(time_s: float) -> bytes:
            then_s = time_s - CUE_AGE_S
            return remote_id_pack(Report.of(drone.path, then_s, then_s + UTC_OFFSET_S, error_m), "TEST0001")

        run.listen(RemoteIdReader(), each_second(say))
    seconds = run.seconds_until(lambda: run.followed_flier("mast") == 0, PATIENCE_S)
    return CueResult(seconds or math.inf, sum(notice.tone is Tone.SIGHTING for notice in run.notices))


def positions(seed: int, drones: int, sensor: SensorFaults | None) -> list[Located]:
    """At 300 m. One drone has a PTZ and a fixed camera. Two have fixed cameras that both see both, the harder case."""
    rng = np.random.default_rng([seed, 10])
    mast = Mounted((0, 0, 0), Pose(-4.0, 15.0, 60.0 if drones == 1 else 18.0), steered=drones == 1)
    fliers = tuple(roaming(rng, FAR) for _ in range(drones))
    world = World({"mast": mast, "wide": Mounted(LEFT, Pose(5.0, 15.0, 18.0))}, fliers, seed)
    run, found = SimulatedSite(world, surveyed(world), sensor), []
    for message in run.run(FLIGHT_S):
        found += judged(world, message) if isinstance(message, Situation) else []
    return found


def judged(world: World, situation: Situation) -> list[Located]:
    points_m = [flier.path(situation.time_s) for flier in world.fliers]

    def flier_on(line: SightLine) -> int:
        bearings = [Bearing.of(*compass_vector(each - world.mounts[line.camera].at_m).tolist()) for each in points_m]
        return min(range(len(bearings)), key=lambda index: bearings[index].apart_deg(line.direction))

    found = []
    for item in situation.objects:
        if item.position and item.position.basis is Basis.CAMERAS:
            fliers = set(map(flier_on, item.lines))
            miss_m = math.hypot(*item.position.place.offset_to(place_at(points_m[min(fliers)])))
            found.append(Located(miss_m, item.position.error_m, len(fliers) > 1))
    return found


def handover_figures(seeds: range, by_camera: bool, sensor: SensorFaults | None) -> Iterator[Figure]:
    what, results = "camera" if by_camera else "broadcast", [handover(seed, by_camera, sensor) for seed in seeds]
    times_s = [min(each.seconds, PATIENCE_S) for each in results]
    yield Figure(f"cued by a {what}: followed within 4 s", fmean(each <= WANTED_S for each in times_s), least=1)
    yield Figure(f"cued by a {what}: median time", median(times_s), "s", most=WANTED_S)
    yield Figure(f"cued by a {what}: longest time, up to {PATIENCE_S:g} s", max(times_s), "s")
    yield Figure(f"cued by a {what}: second alarms", sum(max(0, each.alarms - 1) for each in results), most=0)


def position_figures(seeds: range, drones: int, sensor: SensorFaults | None) -> Iterator[Figure]:
    what = "one drone" if drones == 1 else "two drones"
    found = [each for seed in seeds for each in positions(seed, drones, sensor)]
    yield Figure(f"{what}: positions", len(found), f"of {5 * FLIGHT_S * drones * len(seeds):.0f} possible", least=1)
    if found:
        yield Figure(f"{what}: median error", median(each.miss_m for each in found), "m", most=10)
        yield Figure(f"{what}: median stated error", median(each.stated_m for each in found), "m")
        yield Figure(f"{what}: truth covered", fmean(each.miss_m <= each.stated_m for each in found), least=0.9)
        yield Figure(f"{what}: wrongly paired", fmean(each.mispaired for each in found), most=0.01)
