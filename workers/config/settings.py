"""What is remembered between runs: preferences and saved sites, in a TOML file that holds no password."""

from itertools import count
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from workers.config.folders import data_folder, settings_path
from workers.config.sites import CameraSetup, SavedCamera, SavedSite
from workers.config.store import read_toml, write_toml
from workers.model.address import scheme_of
from workers.model.errors import BadInput
from workers.model.secret import HIDDEN, mask, reveal

FORMAT = 2


class _Preferences(Struct, frozen=True, forbid_unknown_fields=True):
    format: int = FORMAT
    theme: Literal["day", "night"] = "day"
    graphs: bool = True
    sessions: str | None = None  # the folder that sessions are recorded into
    last_site: str | None = None


class Settings(_Preferences, frozen=True):
    sites: tuple[SavedSite, ...] = ()
    plan: bool = False  # in place of the graphs

    @property
    def sessions_folder(self) -> Path:
        return Path(self.sessions).expanduser() if self.sessions else data_folder() / "sessions"

    @property
    def setups(self) -> list[CameraSetup]:
        """Every saved camera, those of the last site first."""
        sites = sorted(self.sites, key=lambda site: site.name != self.last_site)
        return [setup for site in sites for setup in site.setups]

    def site(self, name: str | None) -> SavedSite | None:
        return next((site for site in self.sites if site.name == name), None)

    def named_site(self, name: str) -> SavedSite:
        if site := self.site(name):
            return site
        names = ", ".join(repr(each.name) for each in self.sites)
        advice = f"Choose from {names}." if names else "None is saved yet: save one in the window's Set up (F3)."
        raise BadInput(f"There is no site {name!r}. {advice}")

    def with_setup(self, setup: CameraSetup) -> Settings:
        saved = self.site(setup.site.name)
        sites = [*(site for site in self.sites if site is not saved), SavedSite.of(setup, saved)]
        return replace(self, sites=tuple(sorted(sites, key=lambda site: site.name)), last_site=setup.site.name)

    def with_site(self, site: SavedSite) -> Settings:
        return replace(self, sites=tuple(site if each.name == site.name else each for each in self.sites))

    def with_calibration(self, setup: CameraSetup, path: Path, keeps_angles: bool = True) -> Settings:
        """Only that camera's calibration changes, and the angles that it robs of their meaning."""
        for saved in self.setups:
            if (saved.site.name, saved.name) == (setup.site.name, setup.name):
                site = saved.site if keeps_angles else saved.site.after_moving()
                changed = self.with_setup(replace(saved, calibration=str(path.absolute()), site=site))
                return replace(changed, last_site=self.last_site)
        raise BadInput(f"The site {setup.site.name!r} no longer has the camera {setup.name!r}.")


class _SettingsFormat1(_Preferences, frozen=True):
    places: tuple[CameraSetup, ...] = ()

    def migrated(self) -> Settings:
        sites = tuple(map(SavedSite.of, self.places))
        return Settings(FORMAT, self.theme, self.graphs, self.sessions, self.last_site, sites)


class _Logins(Struct, frozen=True):
    format: int = 1
    sites: dict[str, dict[str, str]] = {}  # site name, then masked address, to the whole address

    @classmethod
    def of(cls, sites: tuple[SavedSite, ...]) -> _Logins:
        """Where two addresses of a site are masked alike, as a recorder's channels are, the camera's name is added."""
        found: dict[str, dict[str, str]] = {}
        for site in sites:
            if receivers := {short: text for text, short in _receiver_masks(site).items() if short != text}:
                found[site.name] = receivers
            for camera in site.cameras:
                for text in (text for text in camera.addresses if mask(text) != text):
                    kept = found.setdefault(site.name, {})
                    if kept.setdefault(mask(text), reveal(text)) != text:
                        kept[f"{camera.name} {mask(text)}"] = reveal(text)
        return cls(sites=found)

    def restore(self, site: SavedSite) -> SavedSite:
        kept = self.sites.get(site.name, {})

        def whole(camera: SavedCamera) -> SavedCamera:
            return camera.readdressed(lambda text: kept.get(f"{camera.name} {reveal(text)}") or kept.get(text, text))

        site = _with_receivers(site, {text: kept.get(text, text) for text in _receiver_masks(site)})
        return replace(site, cameras=tuple(map(whole, site.cameras)))


def _receiver_masks(site: SavedSite) -> dict[str, str]:
    """Any part of an alert address may be its secret, so a number stands for all but its scheme."""
    free = (number for number in count(1) if not any(text.endswith(f"{HIDDEN}{number}") for text in site.alerts))
    masks = {text: text if HIDDEN in text else f"{scheme_of(text)}://{HIDDEN}{next(free)}" for text in site.alerts}
    return masks | {text: mask(text) for text in (site.mqtt, *site.cues) if text}


def _with_receivers(site: SavedSite, changed: dict[str, str]) -> SavedSite:
    alerts, cues = (tuple(changed[text] for text in texts) for texts in (site.alerts, site.cues))
    return replace(site, alerts=alerts, cues=cues, mqtt=site.mqtt and changed[site.mqtt])


def _logins_path() -> Path:
    return data_folder() / "logins.toml"


def load_settings() -> Settings:
    file = read_toml(settings_path(), FORMAT, optional=True)
    version = file.table.get("format", 1 if "places" in file.table else FORMAT)
    settings = file.convert(Settings) if version == FORMAT else file.convert(_SettingsFormat1).migrated()
    logins = read_toml(_logins_path(), optional=True).convert(_Logins)
    alike = (site.name for site in settings.sites if site.name.casefold() == (settings.last_site or "").casefold())
    last_site = settings.last_site if settings.site(settings.last_site) else next(alike, settings.last_site)
    return replace(settings, last_site=last_site, sites=tuple(map(logins.restore, settings.sites)))


def save_settings(settings: Settings) -> None:
    write_toml(_logins_path(), _Logins.of(settings.sites))
    sites = tuple(_with_receivers(site, _receiver_masks(site)) for site in settings.sites)
    write_toml(settings_path(), replace(settings, sites=sites))
