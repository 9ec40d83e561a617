"""Fitting the camera to its place: north, watch position, limits, ignored areas and position."""

from functools import partial
from typing import Any

from msgspec.structs import replace

from evader_gui.models.app_state import AppState
from evader_gui.models.setup import survey
from evader_gui.panels.page import SetUpPage, entry, label, row
from workers.model.geometry import Box, Pose
from workers.model.overlay import bearing_text, elevation_text
from workers.model.site import PLACE_ERROR_M, Site


class DirectionsPage(SetUpPage):
    GO_ON = "Next: name and save"

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._shown: Site | None = None
        self._hints = {name: label(kind="hint") for name in _hints(Site())}
        self.landmark = entry("Landmark's bearing", "Its bearing: 047 or NE")
        self.limits = {edge: entry(f"{edge.title()} limit", edge.title()) for edge in survey.EDGES}
        self.latitude, self.longitude = entry("Latitude", "51.4700 N"), entry("Longitude", "0.4543 W")
        self.altitude = entry("Height above sea level", "Height, m")
        self._typed = {
            (self.landmark,): self._set_north,
            tuple(self.limits.values()): self._type_limits,
            (self.latitude, self.longitude, self.altitude): self._set_position,
        }
        for boxes, take in self._typed.items():
            for box in boxes:
                box.returnPressed.connect(partial(self.attempt, take))
        self.draw = self.button("Draw one", self._explain_drawing, "Draw an ignored area")
        self.draw.setCheckable(True)
        self._lay_out()

    def _lay_out(self) -> None:
        def section(name: str, heading: str) -> None:
            self.add(label(heading, "heading"), self._hints[name])

        section("north", "North")
        self.add(row(self.landmark, self.button("Set north", self._set_north)))
        section("limits", "Limits")
        self.add(row(*self.limits.values(), self.button("Set", self._type_limits, "Set the typed limits")))
        edges = [
            self.button(f"{edge.title()}\nis here", partial(self._set_limit, edge), f"Set the {edge} limit here")
            for edge in survey.EDGES
        ]
        self.add(row(*edges, self.button("Clear", lambda: self._clear(limits=None, patrol=None), "Clear the limits")))
        section("watch", "Watch position")
        here = self.button("Watch from here", lambda: self.change_site(watch=self._pose))
        self.add(row(here, self.button("Clear", lambda: self._clear(watch=None), "Clear the watch position")))
        section("ignored", "Ignored areas")
        view = self.button("This view", self._ignore_view, "Ignore all that is in view")
        remove = self.button("Remove last", lambda: self._clear(ignored=self.site.ignored[:-1]))
        self.add(row(self.draw, view, remove))
        section("sun", "Latitude, longitude, and height above sea level")
        self.add(
            row(self.latitude, self.longitude, self.altitude, self.button("Set", self._set_position, "Set position"))
        )

    @property
    def _pose(self) -> Pose:
        return self.state.running().known_pose()

    def _clear(self, **fields: Any) -> str:
        if replace(self.site, **fields) == self.site:
            return ""
        self.change_site(**fields)
        return "Cleared. U undoes that."

    def enter(self) -> None:
        self._shown = None
        self.draw.setChecked(False)
        for boxes in self._typed:
            for box in boxes:
                box.setModified(False)
        self.refresh(0.0)

    def refresh(self, now_s: float) -> None:
        if (site := self.state.live.setup.site if self.state.live else Site()) == self._shown:
            return
        self._shown = site
        for name, text in _hints(site).items():
            self._hints[name].setText(text)
        texts = {box: survey.limit_text(site, edge) for edge, box in self.limits.items()}
        for box, degrees in ((self.latitude, site.latitude_deg), (self.longitude, site.longitude_deg)):
            texts[box] = "" if degrees is None else f"{degrees:.5f}"
        texts[self.altitude] = "" if site.height_m is None else f"{site.height_m:g}"
        for box, text in texts.items():
            if not box.isModified():
                box.setText(text)

    def go_on(self) -> None:
        """What was typed and not yet set counts too."""
        for boxes, take in self._typed.items():
            if any(box.isModified() and box.text().strip() for box in boxes):
                take()
        self.wants_page.emit("site")

    def _set_north(self) -> str:
        self.state.use_site(survey.with_north(self.site, self._pose, survey.read_compass(self.landmark.text())))
        self.landmark.setText("")
        return "North is set."

    def _set_limit(self, edge: survey.Edge) -> None:
        self.state.use_site(survey.with_limit(self.site, edge, self._pose))
        self.limits[edge].setModified(False)

    def _type_limits(self) -> str:
        typed = {edge: box.text() for edge, box in self.limits.items() if box.isModified()}
        self.state.use_site(survey.with_typed_limits(self.site, typed))
        for box in self.limits.values():
            box.setModified(False)
        return "The limits are set."

    def _explain_drawing(self) -> str:
        return "Drag a box on the video round what to ignore." if self.draw.isChecked() else ""

    def _ignore_view(self) -> None:
        self.ignore(Box(0, 0, *self.state.running().picture_size()))

    def ignore(self, box: Box) -> None:
        self.draw.setChecked(False)
        self.state.use_site(survey.with_ignored(self.site, self._pose, box, self.state.running().picture_size()))

    def _set_position(self) -> str:
        self.change_site(
            latitude_deg=survey.read_coordinate(self.latitude.text(), "latitude"),
            longitude_deg=survey.read_coordinate(self.longitude.text(), "longitude"),
            height_m=survey.read_height(self.altitude.text()),
            place_error_m=PLACE_ERROR_M,
        )
        for box in (self.latitude, self.longitude, self.altitude):
            box.setModified(False)
        return "The position is set."


def _hints(site: Site) -> dict[str, str]:
    north_deg, watch = site.north_deg, site.watch and site.watch.bearing
    protected = None not in (north_deg, site.latitude_deg, site.longitude_deg)
    return {
        "north": "North is set. To change it, centre a landmark and type its bearing."
        if north_deg is not None
        else "Centre a landmark with the arrow keys, and type its true bearing.",
        "watch": f"Bearing {bearing_text(watch, north_deg)}, elevation {elevation_text(watch)}."
        if watch
        else "Not set, so the camera watches where it pointed at the start.",
        "limits": f"The camera keeps to {survey.sector_text(site.limits, north_deg)}."
        if site.limits
        else "None. Type two bearings and two elevations, or turn to each edge.",
        "ignored": "\n".join(survey.sector_text(sector, north_deg) for sector in site.ignored) or "None.",
        "sun": "The camera keeps clear of the sun." if protected else "With north, these keep the camera off the sun.",
    }
