"""`evader evaluate cameras`: following and stopping through each protocol, in real time."""

import math
from typing import Annotated, Any

import msgspec
import typer

from workers.cli.common import JsonOption
from workers.model.errors import BadInput

SIZE = (1280, 720)


def cameras(
    protocol: Annotated[list[str] | None, typer.Option(help="Such as visca or pelco+serial.  [default: five]")] = None,
    fault: Annotated[list[str] | None, typer.Option(help="Such as control or control+frozen.  [default: all]")] = None,
    following: Annotated[bool, typer.Option(help="Follow the jinking drone, with no camera profile.")] = True,
    stopping: Annotated[bool, typer.Option(help="Strike in mid-slew, and time the stop.")] = True,
    seconds: Annotated[int, typer.Option(min=1, max=3600, help="The length of each following trial.")] = 30,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    as_json: JsonOption = False,
) -> None:
    """Run the station against each protocol's emulator. It takes about ten minutes, and needs a quiet machine."""
    import cv2

    from workers.evaluation import cameras as trials
    from workers.simulation.emulators.registry import PROTOCOLS, scheme_for

    cv2.setNumThreads(1)
    schemes, faults = [scheme_for(name) for name in protocol or PROTOCOLS], fault or list(trials.FAULTS)
    if unknown := [name for name in faults if name not in trials.FAULTS]:
        raise BadInput(f"There is no fault {unknown[0]!r}. Choose from {', '.join(trials.FAULTS)}.")
    rows: list[dict[str, Any]] = []

    def report(scheme: str, trial: str, passed: bool, words: str, **figures: float | None) -> None:
        rows.append({"protocol": scheme, "trial": trial, "passed": passed, **figures})
        typer.echo(f"{'pass' if passed else 'FAIL':6}{scheme:16}{trial:20}{words}")

    for scheme in schemes if following else ():
        score = trials.follow(scheme, seconds, seed, SIZE)
        in_view, error_deg, width = score.in_view or 0.0, score.median_error_deg or 0.0, score.median_width or 0.0
        words = f"in view {in_view:.1%}, median error {error_deg:.2f} degrees, median width {width:.1%}"
        # A camera that never moved may have had the drone in its wide view all the same.
        passed = in_view >= trials.LEAST_IN_VIEW and score.followed > 0
        report(scheme, "follow", passed, words, in_view=in_view, median_error_deg=error_deg, median_width=width)
    for scheme in schemes if stopping else ():
        for name in faults:
            stop_s = trials.time_to_stop(scheme, name, seed, SIZE)
            words = "no slew" if stop_s is None else "no stop" if math.isinf(stop_s) else f"still after {stop_s:.2f} s"
            report(scheme, name, stop_s is not None and stop_s <= trials.LONGEST_STOP_S, words, stop_s=stop_s)
    if as_json:
        typer.echo(msgspec.json.encode(rows).decode())
    raise typer.Exit(0 if all(row["passed"] for row in rows) else 1)
