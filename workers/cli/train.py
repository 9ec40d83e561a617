"""`evader train`: labelled pictures, clips and sessions in, better weights out."""

import math
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from workers.cli.common import BAD_INPUT, JsonOption, complain, progress_bar, show_figures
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
Networks = Annotated[
    list[str] | None,
    typer.Option(help="scan, verify, paper, judge, sequence or verdict. Repeatable.  [default: scan, verify]"),
]
Rate = Annotated[float | None, typer.Option(help="The peak learning rate.  [default: by the variety of the data]")]


Threads = Annotated[int | None, typer.Option(min=1, help="CPU threads.  [default: one a core]")]


def _some_minutes(minutes: float) -> float:
    if not 0 < minutes < math.inf:
        raise BadInput(f"--minutes {minutes} is not a number above zero.")
    return minutes


Minutes = Annotated[float, typer.Option(help="How long to learn, without reading and scoring.", callback=_some_minutes)]


def require_extra() -> None:
    if missing := [name for name in ("torch", "onnx", "yaml") if not find_spec(name)]:
        raise BadInput(f"Training needs {' and '.join(missing)}: install Evader with its extra, as evader[train].")


def train(
    out: Annotated[Path, typer.Option(help="The folder for the weights, to be given to --model later.")],
    data: Data = None,
    empty: Empty = None,
    network: Networks = None,
    minutes: Minutes = 10,
    steps: Annotated[int | None, typer.Option(min=1, help="Learn for this many steps instead.")] = None,
    model: Annotated[Path | None, typer.Option(help="Start from this detector, not Evader's own.")] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Start from random weights.")] = False,
    resume: Annotated[bool, typer.Option("--resume", help="Carry on an interrupted run in the same folder.")] = False,
    rate: Rate = None,
    device: Annotated[str, typer.Option(help="auto, cpu, cuda, cuda:N, mps or xpu.")] = "auto",
    threads: Threads = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
) -> None:
    """Teach the detectors your site and your drones. New weights are kept only if they score better."""
    if not data and not empty:
        raise BadInput("There is nothing to learn from: name a data set or a session.")
    if rate is not None and not 0 < rate <= 0.1:
        raise BadInput(f"--rate {rate} is not above 0 and at most 0.1.")
    require_extra()

    from workers.training.config import TrainingConfig, TrainingReporter
    from workers.training.job import run_job

    roles = tuple(dict.fromkeys(network or ("scan", "verify")))
    config = TrainingConfig(out, roles, minutes, steps, model, fresh, resume, rate, device, threads, seed)
    with progress_bar() as bar:
        task = bar.add_task("Reading", total=None)
        reporter = TrainingReporter(
            say=typer.echo,
            complain=complain,
            progress=lambda text, done: bar.update(task, description=text, completed=done, total=1),
        )
        try:
            whole = run_job(data or [], empty or [], config, reporter)
        except KeyboardInterrupt:
            complain("Stopped. If learning had begun, the same command with --resume carries on.")
            raise typer.Exit(130) from None
    if not whole:
        raise typer.Exit(BAD_INPUT)


def training(minutes: Minutes = 10, threads: Threads = None, as_json: JsonOption = False) -> None:
    """Train on a simulated session with false alarms, and count them on a second day at that site."""
    require_extra()

    from workers.training.config import TrainingReporter
    from workers.training.site_trial import measure

    with tempfile.TemporaryDirectory() as folder:
        show_figures(
            measure(Path(folder), minutes, threads, TrainingReporter(typer.echo, complain, lambda *_: None)), as_json
        )
