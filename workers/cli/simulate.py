"""`evader simulate`: the whole loop against a simulated camera, judged from the truth."""

import re
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import asdict

from workers.cli.common import JsonOption, ModelOption, ProfileOption, echo_json, progress_bar, use_one_thread
from workers.cli.track import BOXED_PROFILES
from workers.model.errors import BadInput, check_known

if TYPE_CHECKING:
    from workers.evaluation.simulation_run import PointingScore
    from workers.model.site import Site
    from workers.simulation.camera import SimulatedCamera

FLIGHT_S, CHASE_S = 30.0, 300.0
_LONGEST_S = 86_400


def simulate(
    scenario: Annotated[
        str, typer.Argument(help="hover, jink, crossing, low, birds, flock, empty, airborne, rover, site.")
    ],
    profile: ProfileOption = "default",
    seed: Annotated[int, typer.Option(min=0, help="Chooses the scenery, the fliers and their paths.")] = 0,
    delay_ms: Annotated[int | None, typer.Option(min=0, max=2000, help="Video delay.  [default: 200]")] = None,
    seconds: Annotated[
        float | None, typer.Option(help="Simulated time.  [default: 30; rover 300; with --serve, no end]")
    ] = None,
    size: Annotated[str, typer.Option(help="The picture's size.")] = "1280x720",
    hidden: Annotated[bool, typer.Option(help="A camera drawn from the seed; the station gets only a preset.")] = False,
    serve: Annotated[str | None, typer.Option(help="Be a camera that speaks this protocol, such as visca.")] = None,
    bind: Annotated[str, typer.Option(help="The address that --serve listens on.")] = "127.0.0.1",
    yard: Annotated[str | None, typer.Option(help="For rover: standard, dark, outdoor, forest, snow, similar.")] = None,
    model: ModelOption = None,
    json: JsonOption = False,
) -> None:
    """Follow a simulated drone, as fast as the machine allows, and score that from the truth."""
    from workers.model.site import Site
    from workers.simulation.camera import DEFAULT_SIZE
    from workers.simulation.hardware import random_calibration
    from workers.simulation.scenarios import ROVER, SITE, make_camera

    use_one_thread()
    if seconds is not None and not 0.1 <= seconds <= _LONGEST_S:
        raise BadInput(f"--seconds must be from 0.1 to {_LONGEST_S}.")
    pixels, delay_s = _parse_size(size), None if delay_ms is None else delay_ms / 1000
    if scenario == ROVER:
        if serve or hidden or model or delay_ms is not None or pixels != DEFAULT_SIZE:
            raise BadInput(
                "The rover has its own camera: it takes only --profile, --seed, --seconds, --yard and --json."
            )
        _chase(profile, seed, yard or "standard", seconds or CHASE_S, json)
        return
    if yard is not None:
        raise BadInput("--yard is only for the rover.")
    if scenario == SITE:
        from workers.cli.simulate_site import simulate_site

        if hidden or model or profile != "default":
            raise BadInput("The site takes no --hidden, --model or --profile.")
        simulate_site(seed, pixels, delay_s, seconds, serve, bind, json)
        return
    camera = make_camera(scenario, seed, delay_s, pixels, random_calibration(seed) if hidden else None)
    run = {"scenario": scenario, "seed": seed, "delay_ms": round(camera.calibration.delay_s * 1000)}
    if serve is None:
        score = _fly(camera, Site(profile=profile, model=str(model) if model else None), hidden, seconds or FLIGHT_S)
        typer.echo(_how_followed(score))
        run["profile"] = profile
    else:
        from workers.evaluation.serve import Served
        from workers.evaluation.serve import serve as serve_camera

        score = serve_camera(Served(scenario, serve, seed, delay_s, pixels, hidden, bind), seconds)
    typer.echo(_how_seen(score))
    if json:
        echo_json(run | asdict(score))


def _parse_size(text: str) -> tuple[int, int]:
    width, height = map(int, match.groups()) if (match := re.fullmatch(r"(\d{1,4})[xX](\d{1,4})", text)) else (0, 0)
    if not (160 <= width <= 3840 and 120 <= height <= 2160) or width % 2 or height % 2:
        raise BadInput(f"--size {text} is not two even numbers from 160x120 to 3840x2160.")
    return width, height


def _fly(camera: SimulatedCamera, site: Site, hidden: bool, seconds: float) -> PointingScore:
    from workers.control.drivers.registry import preset_for
    from workers.evaluation.simulation_run import SimulationRun

    assumed = preset_for("visca+udp://127.0.0.1") if hidden else camera.calibration
    with SimulationRun(camera, site, assumed=assumed) as flight, progress_bar() as progress:
        if site.profile in BOXED_PROFILES:
            flight.pick_target()
        task = progress.add_task("Simulating", total=seconds)
        return flight.run(seconds, lambda step: progress.update(task, completed=step.time_s))


def _chase(profile: str, seed: int, yard: str, seconds: float, json: bool) -> None:
    from workers.simulation.rover.arena import FPS, SETTINGS
    from workers.simulation.rover.chase import Chase, score_chase

    profile = "colour" if profile == "default" else profile
    if profile not in BOXED_PROFILES:
        raise BadInput(f"The {profile} profile looks for drones. For the rover, choose colour or meanshift.")
    check_known("yard", SETTINGS, yard)
    chase = Chase(profile, seed, yard)
    with progress_bar() as progress:
        score = score_chase(chase.step() for _ in progress.track(range(round(seconds * FPS)), description="Chasing"))
    typer.echo(
        f"The target was in view for {score.in_view:.1%} of {score.frames} frames, and held for {score.held:.1%}. "
        f"Median error {score.median_error_deg:.2f} degrees; median range {score.median_range_m:.1f} m."
    )
    if json:
        echo_json({"scenario": "rover", "profile": profile, "seed": seed, "yard": yard} | asdict(score))


def _how_followed(score: PointingScore) -> str:
    if score.first_followed_s is None:
        return "Nothing was followed."
    return f"Following began at {score.first_followed_s:.1f} s and lasted for {score.followed:.0%} of the run."


def _how_seen(score: PointingScore) -> str:
    if score.in_view is None:
        return "No drone came into view."
    return (
        f"The drone was in view for {score.in_view:.1%} of {score.counted_frames} frames. "
        f"Median error {score.median_error_deg:.2f} degrees; median width {score.median_width:.1%} of the picture."
    )
