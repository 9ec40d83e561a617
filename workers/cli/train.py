"""`evader train`: labelled pictures, clips and sessions in, better weights out."""

import math
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from workers.cli.common import BAD_INPUT, complain, progress_bar
from workers.model.errors import BadInput

Data = Annotated[
    list[Path] | None,
    typer.Argument(
        help="YOLO folders, COCO or CSV files, labelled clips, sessions, or folders of any.", readable=False
    ),
]
Empty = Annotated[
    list[Path] | None, typer.Option(help="Pictures, a clip or a session with no flier in it. Repeatable.")
]
Networks = Annotated[list[str] | None, typer.Option(help="scan, verify or paper. Repeatable.  [default: scan, verify]")]
Rate = Annotated[float | None, typer.Option(help="The peak learning rate.  [default: by the variety of the data]")]


def train(
    out: Annotated[Path, typer.Option(help="The folder for the weights, to be given to --model later.")],
    data: Data = None,
    empty: Empty = None,
    network: Networks = None,
    minutes: Annotated[float, typer.Option(help="How long to learn, without reading and scoring.")] = 10,
    steps: Annotated[int | None, typer.Option(min=1, help="Learn for this many steps instead.")] = None,
    model: Annotated[Path | None, typer.Option(help="Start from these weights, not the shipped ones.")] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Start from random weights.")] = False,
    resume: Annotated[bool, typer.Option("--resume", help="Carry on an interrupted run in the same folder.")] = False,
    rate: Rate = None,
    device: Annotated[str, typer.Option(help="auto, cpu, cuda, cuda:N, mps or xpu.")] = "auto",
    threads: Annotated[int | None, typer.Option(min=1, help="CPU threads.  [default: one a core]")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
) -> None:
    """Teach the detectors your site and your drones. New weights are kept only if they score better."""
    if not data and not empty:
        raise BadInput("There is nothing to learn from: name a data set or a session.")
    if not 0 < minutes < math.inf:
        raise BadInput(f"--minutes {minutes} is not a number above zero.")
    if rate is not None and not 0 < rate <= 0.1:
        raise BadInput(f"--rate {rate} is not above 0 and at most 0.1.")
    if missing := [name for name in ("torch", "onnx", "yaml") if not find_spec(name)]:
        raise BadInput(f"Training needs {' and '.join(missing)}: install Evader with its extra, as evader[train].")

    from workers.training.course import Course, Reporter
    from workers.training.job import run_job

    roles = tuple(dict.fromkeys(network or ("scan", "verify")))
    course = Course(out, roles, minutes, steps, model, fresh, resume, rate, device, threads, seed)
    with progress_bar() as bar:
        task = bar.add_task("Reading", total=None)
        reporter = Reporter(
            say=typer.echo,
            complain=complain,
            progress=lambda text, done: bar.update(task, description=text, completed=done, total=1),
        )
        try:
            whole = run_job(data or [], empty or [], course, reporter)
        except KeyboardInterrupt:
            complain("Stopped. If learning had begun, the same command with --resume carries on.")
            raise typer.Exit(130) from None
    if not whole:
        raise typer.Exit(BAD_INPUT)
