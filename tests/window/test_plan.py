import sqlite3
from contextlib import closing

import cv2
import numpy as np
import pytest

from evader_gui.models.map_tiles import MapTiles
from evader_gui.models.plan import PlanModel
from evader_gui.models.station.cards import SightingCard
from evader_gui.theme import theme
from evader_gui.widgets.plan import PlanView
from workers.config.settings import load_settings
from workers.model.errors import BadInput
from workers.model.geodesy import Place
from workers.model.geometry import Bearing
from workers.model.messages.situation import Basis, CameraView, Cue, Position, SightLine, SiteObject, Situation
from workers.model.site import Site

MAST = Place(47.5, 8.5, 452.0)
MAST_TILE = 14, 8578, 5729  # zoom, column, and row from the north, as web maps count


def at(east_m, up_m, north_m):
    return MAST.moved(np.array([east_m, up_m, north_m], float))


def situation(time_s=0.0, north_m=300):
    cameras = CameraView("mast", MAST, 20.0, 8.0, (-60.0, 200.0)), CameraView("wide", at(-50, 0, 0), 25.0, 70.0)
    position = Position(Basis.CAMERAS, at(100, 60, north_m), 9.0, 2.0, 322.0, 8.0)
    lines = SightLine("mast", Bearing(18.4, 11)), SightLine("wide", Bearing(26.6, 10))
    objects = (
        SiteObject(7, True, lines, position, "TEST0001"),
        SiteObject(8, False, (SightLine("wide", Bearing(0, 9)),)),
    )
    cues = Cue("a", "TEST0001", 0, at(104, 60, 296), 5), Cue("b", "SWR12", 0, at(-250, 900, -200), 40, crewed=True)
    return Situation(time_s, cameras, objects, cues)


def make_map(path, kind="png", tiles=True):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE metadata (name, value)")
        database.execute("CREATE TABLE tiles (zoom_level, tile_column, tile_row, tile_data)")
        facts = ("format", kind), ("attribution", '<a href="x">© Somebody</a>')
        database.executemany("INSERT INTO metadata VALUES (?, ?)", facts)
        zoom, column, row = MAST_TILE
        green = cv2.imencode(".png", np.full((256, 256, 3), (0, 255, 0), np.uint8))[1].tobytes()
        if tiles:
            database.execute("INSERT INTO tiles VALUES (?, ?, ?, ?)", (zoom, column, 2**zoom - 1 - row, green))
    return path


@pytest.fixture
def view(qtbot):
    qtbot.addWidget(view := PlanView())
    view.resize(300, 300)
    view.refresh(situation(), {7: 2})
    return view


def colour_at(view, at_m):
    return view.grab().toImage().pixelColor(view.pixel(at_m).toPoint())


def test_a_drone_is_drawn_where_it_is_with_its_range_and_claim(view):
    assert colour_at(view, (100, 300)).name() == theme.colours.trace[1].lower()
    assert view.model.tracks[0].label == "Drone 2 claims TEST0001\n322 m ± 8, 60 m up"
    assert [cue.label for cue in view.model.cues] == ["", "SWR12"]
    assert [line.label for line in view.model.lines] == ["", "", "?"]


def test_the_plan_widens_at_once_for_a_far_drone_and_narrows_only_later():
    model, reaches_m = PlanModel(), []
    for time_s, north_m in ((0, 300), (1, 700), (2, 300), (20, 300)):
        model.take(situation(time_s, north_m), {})
        reaches_m.append(model.reach_m)

    assert reaches_m == [400, 800, 800, 400]


def test_the_users_map_lies_under_the_site_with_its_credit(view, tmp_path):
    view.use_map(str(make_map(tmp_path / "site.mbtiles")))

    colour = colour_at(view, (-30, -30))
    assert colour.green() > colour.red() + 100
    assert view.footnote == "© Somebody"
    view.use_map(None)


def test_a_map_that_cannot_be_shown_says_why(tmp_path):
    (tmp_path / "text").write_text("not a database " * 100)
    faults = {
        make_map(tmp_path / "vector", "pbf"): "vector tiles",
        make_map(tmp_path / "empty", tiles=False): "no tiles",
        tmp_path / "text": "not an MBTiles map",
        tmp_path / "absent": "no map file",
    }
    for path, why in faults.items():
        with pytest.raises(BadInput, match=why):
            MapTiles(path)


def test_the_plan_shares_the_graphs_place_and_gives_a_card_its_range(open_site):
    operator = open_site("sim://empty?width=320", Site(name="Gate"))
    live, side = operator.state.live, operator.window.console.side
    operator.until_ready()
    operator.tap("P")
    assert "needs the camera's north" in operator.banner
    assert side.graphs.isVisible()

    live.watch.take([situation()])
    live.cards.by_track[7] = SightingCard(7, "12:00:00 UTC", live.station.now_s())
    operator.tap("P", "+")
    assert (side.plan.isVisible(), side.graphs.isVisible(), load_settings().plan) == (True, False, True)
    assert side.card.facts["Range"] == "322 m"
    reach_m = side.plan.model.reach_m
    operator.tap("-")
    assert side.plan.model.reach_m > reach_m
