"""What the commands share: options, progress bars and the way errors are shown."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from workers.evaluation.figure import Figure
from workers.model.errors import BadInput, check_known
from workers.model.site import PROFILES

if TYPE_CHECKING:
    from rich.progress import Progress

BAD_INPUT = 2
LAUNCHED_S = time.monotonic()


def known_profile(name: str | None) -> str | None:
    if name is not None:
        check_known("profile", PROFILES, name)
    return name


SOURCE = typer.Option(help="A file, usb://NAME, sim://SCENARIO, or an rtsp, http, rtp, udp or srt address.")
PTZ = typer.Option(help="The camera's control address, such as visca+udp://HOST:PORT.")
SiteOption = Annotated[str | None, typer.Option(help="A saved site, with its cameras, passwords and limits.")]
CameraNameOption = Annotated[str | None, typer.Option(help="One of the site's cameras, if it has several.")]
CameraOption = Annotated[Path | None, typer.Option(help="A calibration from `evader calibrate`.")]
ProfileOption = Annotated[str, typer.Option(help=f"One of {', '.join(PROFILES)}.", callback=known_profile)]
SiteProfileOption = Annotated[str | None, typer.Option(help=f"One of {', '.join(PROFILES)}.", callback=known_profile)]
ModelOption = Annotated[Path | None, typer.Option(help="A detector from `evader train`, in place of Evader's own.")]
JsonOption = Annotated[bool, typer.Option("--json", help="End with one line of JSON.")]
SeedOption = Annotated[int, typer.Option(min=0, help="Chooses the scenes, and all else that is random.")]
FirstSeedOption = Annotated[int, typer.Option(min=0, help="The first scene's seed. The others follow it.")]
SeedsOption = Annotated[int, typer.Option(min=1, max=1000, help="How many scenes each random trial is flown in.")]


def complain(problem: object) -> None:
    typer.echo(f"evader: {problem}", err=True)


def echo_json(value: object) -> None:
    typer.echo(msgspec.json.encode(value).decode())


def show_figures(figures: Iterable[Figure], as_json: bool) -> None:
    """Each as soon as it is measured."""
    values = {}
    for figure in figures:
        typer.echo(figure)
        values[figure.name] = round(float(figure.value), 4)
    if as_json:
        echo_json(values)


def use_one_thread() -> None:
    """For OpenCV, as in the station's own processes."""
    import cv2

    cv2.setNumThreads(1)


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"The folder {folder} cannot be made: {error.strerror}.") from None


def progress_bar() -> Progress:
    """On standard error, and only for a terminal. Descriptions are plain text, since they hold file names."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False)
