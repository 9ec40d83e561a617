"""The named scenes. Each goes on for ever, and differs with the seed."""

import math
from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from workers.model.camera import CameraCalibration
from workers.model.driver import Carrier
from workers.model.errors import BadInput
from workers.model.geometry import Pose, Sector, Size
from workers.simulation.camera import DEFAULT_SIZE, SimulatedCamera
from workers.simulation.hardware import STANDARD
from workers.simulation.paths import Airspace, first_leg, flown, jinks, place, shuttle, sway
from workers.simulation.scene import Flier, Scene
from workers.simulation.scenery import Backdrop

Rng = np.random.Generator

_OPEN_HEADINGS_DEG = {"lake": (-85, -45), "meadow": (115, 190)}  # where trees do not fill the sky
_WOODED = {"lake": ((150, 200), (-8, 1)), "meadow": ((-95, -70), (-3, 9))}  # headings, and the tilts below the sky
_ENTRY_PX = 3.0


def backdrop(seed: int) -> Backdrop:
    name = list(_OPEN_HEADINGS_DEG)[seed % 2]
    return Backdrop(name, np.random.default_rng([seed, 4]).uniform(*_OPEN_HEADINGS_DEG[name]))


def _seed(rng: Rng) -> int:
    return int(rng.integers(1 << 20))


def _start_m(rng: Rng) -> np.ndarray:
    return place(rng.uniform(-12, 12), rng.uniform(15, 20), 60.0)


def _hover(rng: Rng, view: Backdrop, focal_px: float) -> Scene:
    drift = sway(_start_m(rng), (0.15, 0.08, 0.15), rng.uniform(5, 11, 3), rng.uniform(0, math.tau, 3))
    return Scene((Flier(drift, seed=_seed(rng)),), backdrop=view)


def _jink(rng: Rng, view: Backdrop, focal_px: float) -> Scene:
    seed, airspace = _seed(rng), Airspace(Sector(-50, 50, 8, 32), 48, 72)
    return Scene((Flier(flown(jinks(first_leg(1.0, _start_m(rng)), airspace, rng)), seed=seed),), backdrop=view)


def _crossing(rng: Rng, view: Backdrop, focal_px: float) -> Scene:
    way, speed_mps = int(rng.choice([-1, 1])), rng.uniform(6, 9)
    leg = first_leg(90 / speed_mps, (-30 * way, rng.uniform(16, 24), 65), (way * speed_mps, 0, 0))
    pass_s = 120 / speed_mps + 2 * speed_mps / leg.acceleration_mps2
    return Scene((Flier(flown(shuttle(leg, pass_s)), seed=_seed(rng)),), backdrop=view)


def _low(rng: Rng, view: Backdrop, focal_px: float) -> Scene:
    """The drone, some 18 px wide at first, wanders in front of trees and ground."""
    (headings_deg, tilts_deg), range_m = _WOODED[view.panorama], max(0.6 * focal_px / 18, 30.0)
    seed, airspace = _seed(rng), Airspace(Sector(-20, 20, *tilts_deg), 0.8 * range_m, 1.2 * range_m)
    leg = first_leg(0.5, place(rng.uniform(-15, 15), rng.uniform(*tilts_deg), range_m))
    drone = Flier(flown(jinks(leg, airspace, rng, top_mps=4.0)), seed=seed)
    return Scene((drone,), Pose(tilt_deg=4.0), Backdrop(view.panorama, rng.uniform(*headings_deg)))


def _bird(rng: Rng) -> Flier:
    range_m = rng.uniform(90, 190)
    radius_m = range_m * rng.uniform(0.25, 0.45)
    lap_s, phase = math.tau * radius_m / rng.uniform(8, 13) * rng.choice([-1, 1]), rng.uniform(0, math.tau)
    centre_m = place(rng.uniform(-18, 18), rng.uniform(10, 22), range_m)
    circle = sway(centre_m, (radius_m, 4, radius_m), (lap_s, lap_s / 2.7, lap_s), (phase, 0, phase + math.pi / 2))
    weave = sway((0, 0, 0), (2.5, 0.5, 2.5), rng.uniform((7, 2.5, 7), (12, 4, 12)))
    return Flier(lambda time_s: circle(time_s) + weave(time_s), "bird", rng.uniform(0.5, 1.1), _seed(rng))


def _flock(rng: Rng, view: Backdrop, focal_px: float) -> Scene:
    return Scene(tuple(_bird(rng) for _ in range(4)), backdrop=view)


def _birds(rng: Rng, view: Backdrop, focal_px: float) -> Scene:
    """The drone flies in at the side of the picture after about 2 s, at the distance that makes it 3 px wide."""
    flock, side = _flock(rng, view, focal_px).fliers, rng.choice([-1, 1])
    depth_m = 0.6 * focal_px / _ENTRY_PX
    right, up, sight = Scene().start.axes()
    entry_m = depth_m * (sight + right * side * math.tan(math.radians(30)) + up * rng.uniform(0.03, 0.2))
    velocity_mps = -8.0 * side * right
    seed, airspace = _seed(rng), Airspace(Sector(-24, 24, 10, 24), 0.7 * depth_m, 1.1 * depth_m)
    legs = jinks(first_leg(10.0, entry_m - 2 * velocity_mps, velocity_mps), airspace, rng, top_mps=8.0)
    return Scene((Flier(flown(legs), seed=seed), *flock), backdrop=view)


def _empty(rng: Rng, view: Backdrop, focal_px: float) -> Scene:
    return Scene(backdrop=view)


def _airborne(rng: Rng, view: Backdrop, focal_px: float) -> Scene:
    """The camera rides a drone that flies figures of eight and rocks. A white drone jinks above and below it."""
    course = sway((0, 0, 0), (18, 3, 9), np.array([24, 17, 12]) * rng.uniform(0.9, 1.2))
    wander = sway((0, 0, 0), (12, 2.5, 4), rng.uniform((18, 7, 7), (28, 11, 11)))
    rock = sway((0, 0, 0), (0.3, 0.6, 1.2), rng.uniform(1.8, 3.0, 3))

    def mount(time_s: float) -> Carrier:
        return Carrier(time_s, *(wander(time_s) + rock(time_s)).tolist())

    seed, airspace = _seed(rng), Airspace(Sector(-40, 40, -10, 20), 50, 72)
    target = Flier(flown(jinks(first_leg(1.0, _start_m(rng)), airspace, rng)), seed=seed, grey=215)
    return Scene((target,), Pose(tilt_deg=8.0), view, course, mount)


SCENARIOS: dict[str, Callable[[Rng, Backdrop, float], Scene]] = {
    "hover": _hover,
    "jink": _jink,
    "crossing": _crossing,
    "low": _low,
    "birds": _birds,
    "flock": _flock,
    "empty": _empty,
    "airborne": _airborne,
}
ROVER, SITE = "rover", "site"


def make_scene(name: str, seed: int = 0, size: Size = DEFAULT_SIZE) -> Scene:
    if name == SITE:
        raise BadInput("The site has several cameras. Start it with `evader simulate site --serve visca`.")
    if name not in SCENARIOS:
        raise BadInput(f"There is no scenario {name!r}. Choose from {', '.join([*SCENARIOS, ROVER, SITE])}.")
    if seed < 0:
        raise BadInput("The seed cannot be negative.")
    return SCENARIOS[name](np.random.default_rng([seed, 5]), backdrop(seed), Pose().focal_px(size[0]))


def make_camera(
    name: str,
    seed: int = 0,
    delay_s: float | None = None,
    size: Size = DEFAULT_SIZE,
    calibration: CameraCalibration | None = None,
) -> SimulatedCamera:
    """With no `calibration` it is the standard camera, and with no `delay_s` the calibration's own delay holds."""
    calibration = calibration or STANDARD
    if delay_s is not None:
        calibration = replace(calibration, delay_s=delay_s)
    return SimulatedCamera(make_scene(name, seed, size), calibration, size, seed=seed)
