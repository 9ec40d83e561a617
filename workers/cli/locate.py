"""`evader locate`: where a camera stands and how it is turned, from landmarks or a cooperative flight."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from workers.cli.common import CameraNameOption, JsonOption, echo_json
from workers.model.errors import BadInput

if TYPE_CHECKING:
    from workers.calibration.siting import Landmark
    from workers.config.sites import CameraSetup

LANDMARK = "LATITUDE,LONGITUDE,HEIGHT,PAN,TILT, or with --size X,Y in the picture for the last two. Give two or more."


def locate(
    site: Annotated[str, typer.Option(help="A saved site.")],
    camera_name: CameraNameOption = None,
    landmark: Annotated[list[str] | None, typer.Option(help=LANDMARK)] = None,
    size: Annotated[str | None, typer.Option(help="A fixed camera's picture, such as 1920x1080.")] = None,
    flight: Annotated[
        Path | None, typer.Option(help="A session in which it followed one drone that broadcast.")
    ] = None,
    save: Annotated[bool, typer.Option(help="Keep the result in the site's settings.")] = True,
    as_json: JsonOption = False,
) -> None:
    """Find a camera's position, height, north and lean, and say how good the fit is."""
    from workers.calibration.flight import fit_flight
    from workers.calibration.siting import fit_site
    from workers.config.launch_options import LaunchOptions
    from workers.config.settings import load_settings, save_settings
    from workers.config.sites import SavedSite

    if bool(landmark) == bool(flight):
        raise BadInput("Give either --landmark, two or more times, or --flight.")
    settings = load_settings()
    saved = settings.named_site(site)
    if camera_name is None and len(saved.cameras) > 1:
        raise BadInput(f"Choose a camera with --camera-name: {', '.join(repr(each.name) for each in saved.cameras)}.")
    name = LaunchOptions(site=site, camera_name=camera_name).for_command().name
    setup = next(each for each in saved.setups if each.name == name)
    if flight:
        found = fit_flight(setup.site, name, flight, fixed=not setup.ptz)
    else:
        found = fit_site(setup.site, [_landmark(text, size, setup) for text in landmark or ()], fixed=not setup.ptz)
    typer.echo(found.text)
    if flight and found.site.aim_error_deg > setup.site.aim_error_deg:
        typer.echo(f"Not saved: its aim is already known to {setup.site.aim_error_deg:g}°. Fly further out and wider.")
    elif save:
        save_settings(settings.with_site(SavedSite.of(msgspec.structs.replace(setup, site=found.site), saved)))
        typer.echo(f"{site} now uses it.")
    if as_json:
        echo_json(found.fields | {"misses_deg": found.misses_deg})


def _landmark(text: str, size: str | None, setup: CameraSetup) -> Landmark:
    from workers.calibration.siting import Landmark
    from workers.model.geodesy import Place
    from workers.model.geometry import Bearing, Box

    try:
        latitude_deg, longitude_deg, height_m, across, up = map(float, text.split(","))
    except ValueError:
        raise BadInput(f"--landmark {text} is not five numbers: {LANDMARK}") from None
    if not (place := Place(latitude_deg, longitude_deg, height_m)).usable:
        raise BadInput(f"--landmark {text} is no place on the Earth.")
    if size is None:
        if not (abs(across) <= 360 and abs(up) <= 90):
            raise BadInput(f"--landmark {text} has no such pan or tilt. For pixels, give --size.")
        return Landmark(place, Bearing(across, up))
    if not (sides := re.fullmatch(r"([1-9]\d{1,4})[xX]([1-9]\d{1,4})", size)):
        raise BadInput(f"--size {size} should look like 1920x1080.")
    if setup.ptz or setup.site.watch is None:
        raise BadInput("--size is for a fixed camera whose settings give `watch`, with a rough field of view.")
    pixels = int(sides[1]), int(sides[2])
    if not Box(0, 0, *pixels).contains((across, up)):
        raise BadInput(f"--landmark {text} lies outside a picture of {size}.")
    return Landmark(place, setup.site.watch.bearing_of((across, up), pixels))
