"""`evader evaluate figures`: measures and writes the page of published figures."""

from pathlib import Path
from typing import Annotated

import typer

from workers.cli.common import BAD_INPUT, complain
from workers.model.errors import BadInput, check_known


def figures(
    sections: Annotated[list[str] | None, typer.Argument(help="Sections of the recipe.  [default: all]")] = None,
    data: Annotated[Path | None, typer.Option(help="Labelled footage and stills: DATA in the recipe.")] = None,
    recipe: Annotated[Path, typer.Option(help="The page is written beside it, as .md.")] = Path("docs/figures.toml"),
    drop: Annotated[bool, typer.Option("--drop", help="Take these sections off the page instead.")] = False,
) -> None:
    """Measure sections of docs/figures.md again, and keep the others. Run it in a clone."""
    from workers.config.store import read_toml
    from workers.evaluation.figures_page import Recipe, measure_section, write_page

    known, page, failed = read_toml(recipe).convert(Recipe), recipe.with_suffix(".md"), False
    if drop and not sections:
        raise BadInput("--drop needs the names of sections.")
    for name in (names := sections or list(known.sections)):
        check_known("section", known.sections, name)
        if known.sections[name].needs_data and not (data or drop):
            raise BadInput(f"The section {name} needs --data.")
    write_page(page, known, dict.fromkeys(names if drop else ()))
    for name in () if drop else names:
        try:
            typer.echo(block := measure_section(known.sections[name], data))
            write_page(page, known, {name: block})
        except BadInput as problem:
            complain(f"{problem} The section {name} is as it was.")
            failed = True
    if failed:
        raise typer.Exit(BAD_INPUT)
