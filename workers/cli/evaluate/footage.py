"""`evader evaluate footage` and `stills`: trackers on labelled clips, and the detector on labelled pictures."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from workers.cli.common import BAD_INPUT, JsonOption, ModelOption, complain, echo_json, progress_bar, show_figures
from workers.cli.track import BOXED_PROFILES, JobsOption
from workers.detection.classes import means_drone
from workers.evaluation.figure import Figure
from workers.model.cores import cores
from workers.model.errors import BadInput, check_known
from workers.model.geometry import Box
from workers.model.site import PROFILES

if TYPE_CHECKING:
    from workers.training.datasets.labels import Labelled

HEADINGS = (
    *("Clips", "Tracker", "Box given", "Copy"),
    *("Held", "Wrong", "False", "State accuracy", "Lock (s)", "CPU (ms)", "False alarms"),
)


def footage(
    folder: Annotated[Path, typer.Argument(help="Videos, each with a CSV of frame,label,x,y,w,h of the same name.")],
    trackers: Annotated[str, typer.Option(help="Profiles, and csrt, kcf or mosse.")] = "default,csrt,kcf,mosse",
    copies: Annotated[str, typer.Option(help="Of original, mirrored, smaller, larger, darkened, shaken.")] = "original",
    box: Annotated[bool | None, typer.Option(help="Only with, or only without, the first box.")] = None,
    seconds: Annotated[float | None, typer.Option(min=0.1, help="Use only this much of each clip.")] = None,
    live: Annotated[bool, typer.Option("--live", help="Use no hindsight.")] = False,
    clips: Annotated[bool, typer.Option("--clips", help="Give each clip's figures too.")] = False,
    jobs: JobsOption = None,
    model: ModelOption = None,
    json: JsonOption = False,
) -> None:
    """Score trackers on labelled clips: left to find the drone, and given its first box."""
    from workers.evaluation.footage.copies import COPIES
    from workers.evaluation.footage.trials import OPENCV, ClipScore, ClipTrial, by_camera, run_trial
    from workers.evaluation.tables import table
    from workers.offline.track_files import in_parallel

    labelled, unread = _read(folder)
    trials = [
        ClipTrial(clip, labels, tracker, boxed, copy, seconds or math.inf, model, live)
        for copy in _choices(copies, tuple(COPIES), "copy")
        for boxed in ((False, True) if box is None else (box,))
        for tracker in _choices(trackers, (*PROFILES, *OPENCV), "tracker")
        if boxed or tracker not in (*OPENCV, *BOXED_PROFILES)
        for clip, labels in labelled.items()
    ]
    with progress_bar() as bar:
        results = list(bar.track(in_parallel(run_trial, trials, jobs or cores()), len(trials), description="Scoring"))
    scores = [result for result in results if isinstance(result, ClipScore)]
    rows = (scores if clips else []) + by_camera(scores)
    typer.echo(table(HEADINGS, map(msgspec.structs.astuple, rows), digits=3))
    if json:
        echo_json(rows)
    problems = dict.fromkeys(result for result in (*unread, *results) if isinstance(result, str))
    for problem in problems:
        complain(problem)
    if problems:
        raise typer.Exit(BAD_INPUT)


def stills(
    tables: Annotated[list[Path], typer.Argument(help="CSV files of file,label,x,y,w,h, beside their pictures.")],
    model: ModelOption = None,
    json: JsonOption = False,
) -> None:
    """Score `evader detect` on the pictures that each file labels."""
    from workers.evaluation.footage.stills import average_precision, detected
    from workers.training.datasets.tables import read_table

    def figures(table: Path) -> Iterator[Figure]:
        labels = {entry.path.resolve(): _drones(entry) for entry in read_table(table) if entry.frame is None}
        if not any(labels.values()):
            raise BadInput(f"{table} labels no drone in a still picture.")
        name, found = f"{table.resolve().parent.name}/{table.name}", detected(list(labels), model)
        yield Figure(f"{name}: drones", sum(map(len, labels.values())))
        yield Figure(f"{name}: detections", len(found))
        yield Figure(f"{name}: average precision", average_precision(found, labels))

    show_figures((figure for table in tables for figure in figures(table)), json)


def _drones(entry: Labelled) -> list[Box]:
    return [Box(*one.box) for one in entry.objects if one.name == "target" or means_drone(one.name)]


def _read(folder: Path) -> tuple[dict[Path, dict[int, list[Box]]], list[str]]:
    """The drones in each frame of each clip, and what was wrong with the label files that could not be read."""
    from workers.training.datasets.tables import clip_beside, read_table

    if not folder.is_dir():
        raise BadInput(f"{folder} is not a folder.")
    clips = {table: clip for table in sorted(folder.glob("*.csv")) if (clip := clip_beside(table))}
    if not clips:
        raise BadInput(f"{folder} holds no video with a label file of the same name beside it.")
    labelled, unread = {}, []
    for table, clip in clips.items():
        try:
            labelled[clip] = {entry.frame or 0: _drones(entry) for entry in read_table(table)}
        except BadInput as problem:
            unread.append(str(problem))
    return labelled, unread


def _choices(text: str, known: tuple[str, ...], kind: str) -> list[str]:
    names = list(dict.fromkeys(name.strip() for name in text.split(",")))
    check_known(kind, known, *names)
    return names
