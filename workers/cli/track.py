"""`evader track`: videos and sessions in, a table of boxes for each out."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from workers.cli.common import BAD_INPUT, ModelOption, ProfileOption, complain, make_folder, progress_bar
from workers.model.cores import cores
from workers.model.errors import BadInput
from workers.model.geometry import Box
from workers.model.site import Site

BOXED_PROFILES = ("meanshift", "colour")
JobsOption = Annotated[int | None, typer.Option(min=1, help="How many clips run at once.  [default: one a core]")]


def track(
    videos: Annotated[list[Path], typer.Argument(help="Video files, or session folders.", readable=False)],
    out: Annotated[Path, typer.Option(help="The folder for the track files.")],
    profile: ProfileOption = "default",
    box: Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="The target in frame 0, in pixels.")] = None,
    video: Annotated[bool, typer.Option("--video", help="Also write an annotated copy.")] = False,
    live: Annotated[
        bool, typer.Option("--live", help="Write only what was known at each frame, and the alarms.")
    ] = False,
    jobs: JobsOption = None,
    model: ModelOption = None,
) -> None:
    """Find and follow the drone in recorded video, and write a row for every frame."""
    from workers.offline.track_files import TrackJob, clip_name, in_parallel, networks_for, run_job, table_paths

    first_box = None if box is None else parse_box(box)
    if first_box is None and profile in BOXED_PROFILES:
        raise BadInput(f"The {profile} profile follows what it is shown: give it --box X,Y,W,H.")
    videos = list(dict.fromkeys(videos))
    at_once = min(jobs or cores(), len(videos))
    threads, site = max(1, cores() // at_once), Site(profile=profile, model=str(model) if model else None)
    if profile != "paper":  # whose network is the whole cost; otherwise decoding makes better use of the cores
        threads = max(1, threads // 2)
    networks_for(model, threads)
    make_folder(out)
    work = [
        TrackJob(*paths, site, first_box, video, threads, live)
        for paths in zip(videos, table_paths(videos, out), strict=True)
    ]
    failed = False
    with progress_bar() as bar:
        task = bar.add_task("Tracking", total=len(work))
        finished = 0

        def show(done: int, total: int | None) -> None:
            bar.update(task, completed=finished + min(done / (total or done + 1000), 1.0))

        run = partial(run_job, progress=show if at_once == 1 else None)
        for job, problem in zip(work, in_parallel(run, work, at_once), strict=True):
            finished += 1
            bar.update(task, completed=finished)
            if problem:
                complain(problem)
                failed = True
            elif job.table.stem != clip_name(job.source):
                typer.echo(f"{job.source} shares its name with another input: its track is {job.table}.")
    if failed:
        raise typer.Exit(BAD_INPUT)


def parse_box(text: str) -> Box:
    try:
        box = Box(*map(float, text.split(",")))
    except TypeError, ValueError:
        box = None
    if box is None or not box.usable:
        raise BadInput(f"--box {text} is not X,Y,W,H: four numbers, with a width and height above zero.")
    return box
