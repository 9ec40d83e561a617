"""What the window opens on."""

from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from workers.config.settings import Place, Settings
from workers.model.errors import BadInput

PRACTICE = Place("sim://jink")


@dataclass(frozen=True, slots=True)
class LaunchOptions:
    """From the command line. None leaves the choice to the site."""

    source: str | None = field(default=None, repr=False)
    ptz: str | None = field(default=None, repr=False)
    camera: Path | None = None
    profile: str | None = None
    model: Path | None = None


def choose_place(options: LaunchOptions, settings: Settings) -> Place:
    """A source that belongs to a saved site opens that site, so that its limits hold."""
    last = settings.place(settings.last_site)
    if options.source is None:
        if last is None and options.ptz is not None:
            raise BadInput("--ptz needs --source too: there is no saved site to take the video from.")
        place = last or PRACTICE
    else:
        known = (each for each in (last, *settings.places) if each and each.source == options.source)
        place = next((each for each in known if options.ptz in (None, each.ptz)), Place(options.source))
    site = replace(place.site, profile=options.profile or place.site.profile)
    return replace(
        place,
        ptz=place.ptz if options.ptz is None else options.ptz,
        camera=str(options.camera.absolute()) if options.camera else place.camera,
        site=replace(site, model=str(options.model.absolute())) if options.model else site,
    )
