"""Turning to a bearing that came over the radio."""

from evader_gui.models.app_state import AppState
from evader_gui.models.setup.survey import typed_bearing
from evader_gui.panels.page import Page, entry, label


class GoToPage(Page):
    TITLE = "Go to a bearing"
    WIDTH_PX = 290

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.bearing, self.elevation = entry("Bearing", "047"), entry("Elevation", "as it is now")
        self._hint = label(kind="hint")
        self.add(label("Bearing", "heading"), self.bearing, self._hint, label("Elevation", "heading"), self.elevation)
        self.add(self.button("Go (Enter)", self._go, "Go to the bearing", main=True))
        self.column.addStretch()
        for box in (self.bearing, self.elevation):
            box.returnPressed.connect(lambda: self.attempt(self._go))

    def enter(self) -> None:
        north_set = self.state.running().setup.site.north_deg is not None
        self._hint.setText("Degrees from north, or a point such as NE." if north_set else "Degrees from mount.")
        self.bearing.clear()
        self.elevation.clear()
        self.bearing.setFocus()

    def _go(self) -> None:
        live = self.state.running()
        bearing = typed_bearing(self.bearing.text(), self.elevation.text(), live.setup.site, live.known_pose())
        live.go_to(bearing)
        self.wants_page.emit("")
