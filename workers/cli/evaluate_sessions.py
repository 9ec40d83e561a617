"""`evader evaluate sessions`: crashes, the cost of recording, and long sessions."""

import json
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from statistics import median
from typing import Annotated

import typer

from workers.cli.common import JsonOption, progress_bar

Figure = tuple[str, float, float | None]  # name, value, the most that it may be
SHORT_S = 120.0


def sessions(
    kills: Annotated[int, typer.Option(min=0, help="How many times to kill the station.")] = 50,
    seconds: Annotated[float, typer.Option(min=0, help="How long to measure the recorder's CPU for.")] = 30.0,
    minutes: Annotated[float, typer.Option(min=0, help="The long session's length. An hour takes 3.7 GB.")] = 120.0,
    seed: int = 0,
    as_json: JsonOption = False,
) -> None:
    """Kill the station at random moments, measure what recording costs, and replay a long session. 0 skips a part."""
    figures = {}
    for name, value, most in chain(_crashes(kills, seed), _benchmark(seconds, minutes)):
        figures[name] = round(value, 3)
        verdict = "" if most is None else f"  {'met' if value <= most else 'MISSED'}: at most {most:g}"
        typer.echo(f"{name:<28}{figures[name]:>10g}{verdict}")
    if as_json:
        typer.echo(json.dumps(figures))


def _crashes(kills: int, seed: int) -> Iterator[Figure]:
    from workers.evaluation.sessions import crashes

    if not kills:
        return
    with progress_bar() as bar:
        task = bar.add_task("Killing the station", total=kills)
        found = crashes(kills, seed, lambda: bar.advance(task))
    yield "kills", len(found), None
    yield "not_played_and_exported", sum(not 0 < crash.frames == crash.exported for crash in found), 0
    yield "missing_median_s", median(crash.missing_s for crash in found), None
    yield "missing_worst_s", max(crash.missing_s for crash in found), 1.0


def _benchmark(seconds: float, minutes: float) -> Iterator[Figure]:
    from workers.evaluation.sessions import recording_cost, write_clip
    from workers.evaluation.sessions_long import measure_export, measure_opening

    if not (seconds or minutes):
        return
    with tempfile.TemporaryDirectory() as name, progress_bar() as bar:
        bar.add_task("Recording and replaying", total=None)
        scratch = Path(name)
        clip = write_clip(scratch / "camera.mp4", (1920, 1080), 4 * round(seconds / 4 + 3))
        if seconds:
            cost = recording_cost(clip, scratch / "live", seconds)
            yield "recorded_mbit_per_s", cost.megabits_per_s, None
            yield "recorder_percent_of_core", 100 * cost.recorder, None
            yield "added_percent_of_core", 100 * (cost.recorder + cost.senders), 5.0
        if minutes:
            short = measure_opening(clip, scratch / "short", SHORT_S)
            long = measure_opening(clip, scratch / "long", max(2.0, 60 * minutes))
            yield "long_session_gb", long.gigabytes, None
            yield "open_s", long.open_s, 1.0
            yield "open_cpu_s", long.open_cpu_s, None
            yield "seek_median_ms", 1000 * long.seek_median_s, None
            yield "seek_worst_ms", 1000 * long.seek_worst_s, 200.0
            yield "seek_median_cpu_ms", 1000 * long.seek_median_cpu_s, None
            yield "seek_worst_cpu_ms", 1000 * long.seek_worst_cpu_s, None
            yield "memory_mb", long.memory_mb, None
            yield "memory_against_two_minutes", long.memory_mb / short.memory_mb, 2.0
            export_s, export_cpu_s = measure_export(scratch / "short", scratch / "export")
            yield "export_two_minutes_s", export_s, 60.0
            yield "export_two_minutes_cpu_s", export_cpu_s, None
