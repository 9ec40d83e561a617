"""`evader evaluate sessions`: crashes, the cost of recording, and long sessions."""

import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from statistics import median
from typing import Annotated

import typer

from workers.cli.common import JsonOption, progress_bar, show_figures
from workers.evaluation.figure import Figure

SHORT_S = 120.0


def sessions(
    kills: Annotated[int, typer.Option(min=0, help="How many times to kill the station.")] = 50,
    seconds: Annotated[float, typer.Option(min=0, help="How long to measure the recorder's CPU for.")] = 30.0,
    minutes: Annotated[float, typer.Option(min=0, help="The long session's length. An hour takes 3.7 GB.")] = 120.0,
    seed: int = 0,
    as_json: JsonOption = False,
) -> None:
    """Kill the station at random moments, measure what recording costs, and replay a long session. 0 skips a part."""
    show_figures(chain(_crashes(kills, seed), _benchmark(seconds, minutes)), as_json)


def _crashes(kills: int, seed: int) -> Iterator[Figure]:
    from workers.evaluation.station.sessions import crashes

    if not kills:
        return
    with progress_bar() as bar:
        task = bar.add_task("Killing the station", total=kills)
        found = crashes(kills, seed, lambda: bar.advance(task))
    failed = sum(not 0 < crash.frames == crash.exported for crash in found)
    yield Figure(f"of {kills} kills, sessions that fail to play or export", failed, most=0)
    yield Figure("missing after a kill, median", median(crash.missing_s for crash in found), "s")
    yield Figure("missing after a kill, worst", max(crash.missing_s for crash in found), "s", most=1)


def _benchmark(seconds: float, minutes: float) -> Iterator[Figure]:
    from workers.evaluation.station.sessions import recording_cost, write_clip

    if not (seconds or minutes):
        return
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        clip = write_clip(scratch / "camera.mp4", (1920, 1080), 4 * round(seconds / 4 + 3))
        if seconds:
            cost = recording_cost(clip, scratch / "live", seconds)
            yield Figure("recorded, 1080p30 H.264", cost.megabits_per_s, "Mbit/s")
            yield Figure("CPU of the recorder", 100 * cost.recorder, "% of a core")
            yield Figure("CPU that recording adds", 100 * (cost.recorder + cost.senders), "% of a core", most=5)
        if minutes:
            yield from _replay(clip, scratch, max(2.0, 60 * minutes))


def _replay(clip: Path, scratch: Path, seconds: float) -> Iterator[Figure]:
    from workers.evaluation.station.sessions_long import measure_export, measure_opening

    short, long = measure_opening(clip, scratch / "short", SHORT_S), measure_opening(clip, scratch / "long", seconds)
    yield Figure("long session", long.gigabytes, "GB")
    yield Figure("opening it", long.open_s, "s", most=1)
    yield Figure("opening it, CPU", long.open_cpu_s, "s")
    yield Figure("exact seek, median", 1000 * long.seek_median_s, "ms")
    yield Figure("exact seek, worst", 1000 * long.seek_worst_s, "ms", most=200)
    yield Figure("exact seek, median CPU", 1000 * long.seek_median_cpu_s, "ms")
    yield Figure("exact seek, worst CPU", 1000 * long.seek_worst_cpu_s, "ms")
    yield Figure("memory", long.memory_mb, "MB")
    yield Figure("memory against a two-minute session's", long.memory_mb / short.memory_mb, "times", most=2)
    export_s, export_cpu_s = measure_export(scratch / "short", scratch / "export")
    yield Figure("exporting two minutes", export_s, "s", most=60)
    yield Figure("exporting two minutes, CPU", export_cpu_s, "s")
