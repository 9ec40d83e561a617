"""`evader run --site` with settings of its own, as a service would start it."""

import json
import math
import os
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psutil

from workers.config.settings import Settings
from workers.config.sites import SavedSite
from workers.config.store import write_toml
from workers.evaluation.station.launching import EVADER, family

PATIENCE_S = 90.0


def waited_s(holds: Callable[[], object], most_s: float = PATIENCE_S) -> float:
    """Infinity if it never does."""
    started_s = time.monotonic()
    while not holds():
        if time.monotonic() - started_s > most_s:
            return math.inf
        time.sleep(0.05)
    return time.monotonic() - started_s


class SiteRun:
    def __init__(self, home: Path, site: SavedSite) -> None:
        write_toml(home / "settings.toml", Settings(sites=(site,)))
        self._output = home / "events.jsonl"
        with self._output.open("wb") as output:
            self.process = psutil.Popen(
                [*EVADER, "run", f"--site={site.name}", "--events"],
                env=os.environ | {"EVADER_HOME": str(home)},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.DEVNULL,
            )

    def events(self, **wanted: object) -> list[dict[str, Any]]:
        lines = self._output.read_text(encoding="utf-8").split("\n")[:-1]
        return [event for event in map(json.loads, lines) if wanted.items() <= event.items()]

    def cut_power(self) -> None:
        """Every process is frozen first, so that none sees another go."""
        processes = family(self.process)
        for act in (psutil.Process.suspend, psutil.Process.kill):
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    act(process)
        self.process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(psutil.NoSuchProcess):
            self.process.terminate()
        self.process.wait()
