"""From the command line and the saved sites to the camera that is run."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from workers.config.settings import Settings, load_settings
from workers.config.sites import CameraSetup
from workers.model.errors import BadInput
from workers.model.secret import HIDDEN, guard_addresses, mask, reveal

PRACTICE = CameraSetup("sim://jink")


@dataclass(frozen=True, slots=True)
class LaunchOptions:
    """From the command line. None leaves the choice to the site."""

    source: str | None = field(default=None, repr=False)
    ptz: str | None = field(default=None, repr=False)
    camera: Path | None = None
    profile: str | None = None
    model: Path | None = None
    site: str | None = None
    camera_name: str | None = None

    def __post_init__(self) -> None:
        guard_addresses(self, object.__setattr__)

    def for_command(self, identify: Callable[[str], str] = mask) -> CameraSetup:
        """A saved site's camera brings its site, so that its limits hold. `identify` tells control addresses apart."""
        if self.site is not None:
            return self._applied_to(self._camera_of(self.site, load_settings()))
        if self.source is None:
            raise BadInput("Give --source, or --site with the name of a saved site.")
        if self.ptz is not None:
            wanted = identify(self.ptz)
            for saved in load_settings().setups:
                with suppress(BadInput):  # another site's address is no concern of this run
                    if saved.ptz and identify(saved.ptz) == wanted:
                        source, ptz = _with_login(self.source, saved.source), _with_login(self.ptz, saved.ptz)
                        return replace(self._applied_to(saved), source=source, ptz=ptz)
        return self._applied_to(CameraSetup(self.source))

    def for_window(self, settings: Settings) -> CameraSetup:
        """A source that belongs to a saved site opens that site, so that its limits hold."""
        if self.site is not None:
            setup = self._camera_of(self.site, settings)
        elif self.source is not None:
            known = (each for each in settings.setups if each.source == self.source and self.ptz in (None, each.ptz))
            setup = next(known, CameraSetup(self.source))
        elif settings.last_site and settings.sites:
            setup = self._camera_of(settings.last_site, settings)
        elif self.ptz is not None:
            raise BadInput("--ptz needs --source too: there is no saved site to take the video from.")
        else:
            setup = PRACTICE
        return self._applied_to(setup)

    def _camera_of(self, name: str, settings: Settings) -> CameraSetup:
        """The one that the other options apply to."""
        site = settings.named_site(name)
        names = ", ".join(repr(each.name) for each in site.cameras)
        setups = [each for each in site.setups if self.camera_name in (None, each.name)]
        if not setups:
            raise BadInput(f"The site {name!r} has no camera {self.camera_name!r}. Choose from {names}.")
        if len(setups) == 1 or (self.source, self.ptz, self.camera) == (None, None, None):
            return setups[0]
        if found := [each for each in setups if each.source == self.source]:
            return found[0]
        raise BadInput(f"The site {name!r} has several cameras ({names}). Say which is meant by its own --source.")

    def _applied_to(self, setup: CameraSetup) -> CameraSetup:
        model = str(self.model.absolute()) if self.model else setup.site.model
        return replace(
            setup,
            source=setup.source if self.source is None else self.source,
            ptz=setup.ptz if self.ptz is None else self.ptz,
            calibration=str(self.camera.absolute()) if self.camera else setup.calibration,
            site=replace(setup.site, profile=self.profile or setup.site.profile, model=model, clock_checked=False),
        )


def _with_login(typed: str, saved: str) -> str:
    """The saved address, if all that it adds to the typed one is its secrets."""
    return saved if reveal(typed) in (mask(saved), mask(saved).replace(f"{HIDDEN}@", "", 1)) else typed
