"""What the window opens on."""

from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from workers.model.errors import BadInput
from workers.model.settings import Place, Settings

PRACTICE = Place("sim://jink")


@dataclass(frozen=True, slots=True)
class Wishes:
    """From the command line. None leaves the choice to the site."""

    source: str | None = field(default=None, repr=False)
    ptz: str | None = field(default=None, repr=False)
    camera: Path | None = None
    profile: str | None = None
    model: Path | None = None


def choose_place(wishes: Wishes, settings: Settings) -> Place:
    """A source that belongs to a saved site opens that site, so that its limits hold."""
    last = settings.place(settings.last_site)
    if wishes.source is None:
        if last is None and wishes.ptz is not None:
            raise BadInput("--ptz needs --source too: there is no saved site to take the video from.")
        place = last or PRACTICE
    else:
        known = (each for each in (last, *settings.places) if each and each.source == wishes.source)
        place = next((each for each in known if wishes.ptz in (None, each.ptz)), Place(wishes.source))
    site = replace(place.site, profile=wishes.profile or place.site.profile)
    return replace(
        place,
        ptz=place.ptz if wishes.ptz is None else wishes.ptz,
        camera=str(wishes.camera.absolute()) if wishes.camera else place.camera,
        site=replace(site, model=str(wishes.model.absolute())) if wishes.model else site,
    )
