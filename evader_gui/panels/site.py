"""Fitting the station to its place: north, watch position, limits, ignored areas and how it behaves."""

from functools import partial
from typing import Any, get_args

from msgspec.structs import replace

from evader_gui.models import survey
from evader_gui.models.app_state import AppState
from evader_gui.panels.page import Choice, Page, entry, label, row
from workers.model.geometry import Box, Pose
from workers.model.overlay import bearing_text, elevation_text
from workers.model.site import Site


class SitePage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._hints = {name: label(kind="hint") for name in ("north", "watch", "limits", "ignored", "sun")}
        self.name = entry("Site name")
        self.add(label("Name", "heading"), row(self.name, self.button("Save site", self._save, main=True)))
        self._add_angles()
        self._add_areas()
        self._add_conduct()
        self.latitude, self.longitude = entry("Latitude"), entry("Longitude")
        self.add(label("Position", "heading"), self._hints["sun"])
        self.add(row(self.latitude, self.longitude, self.button("Set position", self._set_position)))

    def _add_angles(self) -> None:
        self.landmark = entry("Landmark's bearing")
        self.landmark.returnPressed.connect(lambda: self.attempt(self._set_north))
        self.add(label("North", "heading"), self._hints["north"])
        self.add(row(self.landmark, self.button("Set north", self._set_north)))
        here = self.button("Watch from here", lambda: self._change(watch=self._pose))
        clear = self.button("Clear", lambda: self._change(watch=None), "Clear the watch position")
        self.add(label("Watch position", "heading"), self._hints["watch"], row(here, clear))
        edges = [
            self.button(edge.title(), partial(self._set_limit, edge), f"Set the {edge} limit here")
            for edge in get_args(survey.Edge)
        ]
        clear = self.button("Clear", lambda: self._change(limits=None, patrol=None), "Clear the limits")
        self.add(label("Limits", "heading"), self._hints["limits"], row(*edges, clear))

    def _add_areas(self) -> None:
        self.draw = self.button("Draw one", self._explain_drawing, "Draw an ignored area")
        self.draw.setCheckable(True)
        view = self.button("This view", self._ignore_view, "Ignore all that is in view")
        remove = self.button("Remove last", lambda: self._change(ignored=self._site.ignored[:-1]))
        self.add(label("Ignored areas", "heading"), self._hints["ignored"], row(self.draw, view, remove))

    def _add_conduct(self) -> None:
        self._sensitivity = Choice("Sensitivity", {"low": "Low", "normal": "Normal", "high": "High"})
        self._auto = Choice("On a sighting", {"follow": "Follow at once", "ask": "Ask me first"})
        self._patrol = Choice("While watching", {"stay": "Stand still", "sweep": "Sweep the limits"})
        self._kept = Choice("Record", {"all": "Everything", "sightings": "Sightings only"})
        for heading, choice, change in (
            ("Sensitivity", self._sensitivity, lambda value: self._change(sensitivity=value)),
            ("On a sighting", self._auto, lambda value: self._change(auto=value == "follow")),
            ("While watching", self._patrol, self._set_patrol),
            ("Record", self._kept, lambda value: self._change(sightings_only=value == "sightings")),
        ):
            choice.chosen.connect(lambda value, change=change: self.attempt(partial(change, value)))
            self.add(label(heading, "heading"), choice)

    @property
    def _site(self) -> Site:
        return self.state.running().setup.site

    @property
    def _pose(self) -> Pose:
        return self.state.running().known_pose()

    def _change(self, **fields: Any) -> None:
        self.state.use_site(replace(self._site, **fields))

    def enter(self) -> None:
        self.draw.setChecked(False)
        self.refresh(0.0)
        self.name.setText(self._site.name)
        for box, degrees in ((self.latitude, self._site.latitude_deg), (self.longitude, self._site.longitude_deg)):
            box.setText("" if degrees is None else f"{degrees:.5f}")

    def refresh(self, now_s: float) -> None:
        site = self.state.live.setup.site if self.state.live else Site()
        for name, text in _hints(site).items():
            self._hints[name].setText(text)
        self._sensitivity.show_value(site.sensitivity)
        self._auto.show_value("follow" if site.auto else "ask")
        self._patrol.show_value("sweep" if site.patrol else "stay")
        self._kept.show_value("sightings" if site.sightings_only else "all")

    def _save(self) -> str:
        self.state.save_site(self.name.text())
        return f"Saved {self._site.name}. Later changes are saved as you make them."

    def _set_north(self) -> str:
        self.state.use_site(survey.with_north(self._site, self._pose, survey.read_compass(self.landmark.text())))
        self.landmark.clear()
        return "North is set."

    def _set_limit(self, edge: survey.Edge) -> None:
        self.state.use_site(survey.with_limit(self._site, edge, self._pose))

    def _set_patrol(self, value: str) -> None:
        self.state.use_site(survey.with_patrol(self._site, value == "sweep"))

    def _explain_drawing(self) -> str:
        return "Drag a box on the video round what to ignore." if self.draw.isChecked() else ""

    def _ignore_view(self) -> None:
        self.ignore(Box(0, 0, *self.state.running().picture_size()))

    def ignore(self, box: Box) -> None:
        self.draw.setChecked(False)
        self.state.use_site(survey.with_ignored(self._site, self._pose, box, self.state.running().picture_size()))

    def _set_position(self) -> None:
        latitude_deg = survey.read_number(self.latitude.text(), "latitude", -90, 90)
        longitude_deg = survey.read_number(self.longitude.text(), "longitude", -180, 180)
        self._change(latitude_deg=latitude_deg, longitude_deg=longitude_deg)


def _hints(site: Site) -> dict[str, str]:
    north_deg, watch = site.north_deg, site.watch and site.watch.bearing
    protected = None not in (north_deg, site.latitude_deg, site.longitude_deg)
    return {
        "north": f"{'Not set. ' if north_deg is None else 'Set. '}Centre a landmark and type its true bearing.",
        "watch": f"{bearing_text(watch, north_deg)}, elevation {elevation_text(watch)}" if watch else "Not set.",
        "limits": survey.sector_text(site.limits, north_deg)
        if site.limits
        else "None. Turn to each edge and press it.",
        "ignored": "\n".join(survey.sector_text(sector, north_deg) for sector in site.ignored) or "None.",
        "sun": "The camera keeps clear of the sun." if protected else "With north, this keeps the camera off the sun.",
    }
