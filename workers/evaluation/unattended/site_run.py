"""`evader run --site` with settings of its own, as a service would start it."""

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psutil

from workers.config.settings import Settings
from workers.config.sites import SavedSite
from workers.config.store import write_toml
from workers.evaluation.station.launching import EVADER, kill_together


class SiteRun:
    def __init__(self, home: Path, site: SavedSite, *options: str) -> None:
        write_toml(home / "settings.toml", Settings(sites=(site,)))
        self._output = home / "events.jsonl"
        with self._output.open("wb") as output:
            self.process = psutil.Popen(
                [*EVADER, "run", f"--site={site.name}", "--events", *options],
                env=os.environ | {"EVADER_HOME": str(home)},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.DEVNULL,
            )

    def events(self, **wanted: object) -> list[dict[str, Any]]:
        lines = self._output.read_text(encoding="utf-8").split("\n")[:-1]
        return [event for event in map(json.loads, lines) if wanted.items() <= event.items()]

    def cut_power(self) -> None:
        kill_together(self.process)
        self.process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(psutil.NoSuchProcess):
            self.process.terminate()
        self.process.wait()
