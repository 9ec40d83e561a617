"""The table of commands that need no window."""

import os
import signal
import sys
from itertools import pairwise

import typer

from workers.cli.alerts import alerts
from workers.cli.bench import bench, soak
from workers.cli.calibrate import calibrate
from workers.cli.common import BAD_INPUT, complain
from workers.cli.detect import detect
from workers.cli.doctor import doctor
from workers.cli.evaluate.cameras import cameras
from workers.cli.evaluate.field import field
from workers.cli.evaluate.figures import figures
from workers.cli.evaluate.footage import footage, stills
from workers.cli.evaluate.meanshift import meanshift
from workers.cli.evaluate.paper import paper
from workers.cli.evaluate.pointing import pointing
from workers.cli.evaluate.safety import safety
from workers.cli.evaluate.sessions import sessions
from workers.cli.evaluate.site import site
from workers.cli.evaluate.tracking import finding, tracking
from workers.cli.evaluate.unattended import unattended
from workers.cli.export import export
from workers.cli.locate import locate
from workers.cli.run import run
from workers.cli.sightings import sightings
from workers.cli.simulate import simulate
from workers.cli.track import track
from workers.cli.train import train, training
from workers.model.errors import BadInput
from workers.model.secret import looks_like_address, redact

FREE_TEXT_OPTIONS = ("--source", "--ptz", "--baseline", "--operator", "--reference", "--site-name")

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
evaluate = typer.Typer(no_args_is_help=True, help="Measure accuracy: on footage, in the simulator, against the papers.")

app.command()(run)
app.command()(calibrate)
app.command()(locate)
app.command()(simulate)
app.command()(track)
app.command()(detect)
app.command()(train)
app.command()(export)
app.add_typer(sightings, name="sightings")
evaluate.command()(figures)
evaluate.command()(footage)
evaluate.command()(stills)
evaluate.command()(paper)
evaluate.command()(tracking)
evaluate.command()(finding)
evaluate.command()(pointing)
evaluate.command()(field)
evaluate.command()(safety)
evaluate.command()(site)
evaluate.command()(meanshift)
evaluate.command()(sessions)
evaluate.command()(training)
app.command()(alerts)
app.command()(doctor)
evaluate.command()(cameras)
app.command()(bench)
evaluate.command()(soak)
evaluate.command()(unattended)
app.add_typer(evaluate, name="evaluate")


def run_command_line() -> None:
    for name in ("SIGTERM", "SIGHUP"):  # these too must leave by the path that stops the camera and removes drafts
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) is signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    try:
        _check_addresses(sys.argv[1:])
        app(prog_name="evader")
    except BadInput as problem:
        complain(problem)
        sys.exit(BAD_INPUT)


def _check_addresses(words: list[str]) -> None:
    """An address in any other place would be quoted back, password and all, as a file that does not exist."""
    for before, word in pairwise(["", *words]):
        option, _, value = word.partition("=") if word.startswith("--") else (before, "", word)
        if option not in FREE_TEXT_OPTIONS and looks_like_address(value) and not os.path.lexists(value):
            raise BadInput(f"{redact(value)} is no file. A camera's address follows --source or --ptz.")
