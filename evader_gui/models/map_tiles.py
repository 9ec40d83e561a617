"""The user's own offline map: a raster MBTiles file."""

import math
import sqlite3
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from workers.model.errors import BadInput
from workers.model.geodesy import Place

EQUATOR_M = 40_075_016.7
TILE_PX = 256
DEEPEST_ZOOM = 30
MOST_ACROSS = 12  # a map with only close-up tiles is left out of a far view
MERCATOR_LIMIT_DEG = 85.0


class MapTile(NamedTuple):
    key: tuple[int, int, int]  # zoom, column, and row from the south
    west_m: float  # of its top left corner, from the centre that was asked about
    north_m: float
    side_m: float


class MapTiles:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise BadInput(f"There is no map file {path}.")
        try:
            self._database = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)
            self.close = weakref.finalize(self, self._database.close)
            facts = dict(self._database.execute("SELECT name, value FROM metadata"))
            levels = self._database.execute("SELECT min(zoom_level) FROM tiles UNION SELECT max(zoom_level) FROM tiles")
            self._zooms = [zoom for (zoom,) in levels if isinstance(zoom, int) and 0 <= zoom <= DEEPEST_ZOOM]
        except sqlite3.Error as error:
            raise BadInput(f"{path} is not an MBTiles map: {error}.") from None
        if facts.get("format") == "pbf":
            raise BadInput(f"{path} holds vector tiles. Evader needs a map of pictures: PNG, JPEG or WebP.")
        if not self._zooms:
            raise BadInput(f"The map {path} holds no tiles.")
        self.attribution = str(facts.get("attribution") or "")

    def around(self, centre: Place, reach_m: float, m_per_px: float) -> Iterator[MapTile]:
        """Those that cover a square, at the zoom nearest to this scale."""
        if abs(centre.latitude_deg) > MERCATOR_LIMIT_DEG:
            return
        latitude = math.radians(centre.latitude_deg)
        world_m = EQUATOR_M * math.cos(latitude)
        zoom = min(max(round(math.log2(world_m / TILE_PX / m_per_px)), min(self._zooms)), max(self._zooms))
        count = 2**zoom
        side_m, reach = world_m / count, reach_m * count / world_m
        x, y = count * (0.5 + centre.longitude_deg / 360), count * (0.5 + math.asinh(math.tan(latitude)) / math.tau)
        if 2 * reach > MOST_ACROSS:
            return
        for column in range(math.floor(x - reach), math.floor(x + reach) + 1):
            for row in range(math.floor(y - reach), math.floor(y + reach) + 1):
                yield MapTile((zoom, column % count, row), (column - x) * side_m, (row + 1 - y) * side_m, side_m)

    def picture(self, key: tuple[int, int, int]) -> bytes:
        """Empty where the map has none, or is damaged."""
        query = "SELECT tile_data FROM tiles WHERE zoom_level = ? AND tile_column = ? AND tile_row = ?"
        try:
            found = self._database.execute(query, key).fetchone()
        except sqlite3.Error:
            return b""
        return found[0] if found and isinstance(found[0], bytes) else b""
