import math
from pathlib import Path

import pytest

from tests.processes import evader
from workers.evaluation.figure import Figure
from workers.evaluation.figures_page import tables_of
from workers.evaluation.footage.stills import average_precision
from workers.model.geometry import Box

RECIPE = """
introduction = "# Figures"

[sections.old]
title = "Old"
about = "Reworded."
commands = ["evaluate stills DATA/missing.csv"]

[sections.never]
title = "Never measured"
about = ""
commands = ["evaluate tracking"]

[sections.new]
title = "New"
about = "Simulated."
commands = ["evaluate field --trial seam --short"]
"""
OLD = "<!-- old -->\n\n    evader once\n\n| a |\n| --- |\n| 7 |\n\nMeasured long ago."


@pytest.fixture
def recipe(tmp_path):
    (tmp_path / "figures.md").write_text(f"<!-- Written by Evader -->\n\n## Old\n\nWorded.\n\n{OLD}\n")
    (tmp_path / "figures.toml").write_text(RECIPE)
    return tmp_path / "figures.toml"


def test_one_section_is_measured_and_a_failed_one_stays_as_it_was(recipe):
    done = evader("evaluate", "figures", "old", "new", "--recipe", recipe, "--data", recipe.parent)

    page = recipe.with_suffix(".md").read_text()
    assert done.returncode == 2
    assert "missing.csv" in done.stderr
    assert f"## Old\n\nReworded.\n\n{OLD}\n\n## New" in page
    assert "    evader evaluate field --trial seam --short\n\n| " in page
    assert done.stdout in page
    assert "Never" not in page

    assert evader("evaluate", "figures", "old", "--drop", "--recipe", recipe).returncode == 0
    page = recipe.with_suffix(".md").read_text()
    assert "Old" not in page
    assert done.stdout in page


def test_trials_that_share_measures_make_a_grid_and_no_miss_can_be_omitted():
    figures = (
        Figure("slow: error", 0.1234, "°", most=0.3),
        Figure("fast: error", 0.30001, "°", most=0.3),
        Figure("A name that is longer than the column which it is given", math.inf, "s", most=2),
        Figure("An aside", 1234.5, "MB"),
    )

    assert list(tables_of("\n".join(map(str, figures)), omit=("aside", "fast"))) == [
        "|  | error |\n| --- | --- |\n| slow | 0.123° (≤ 0.3) |\n| fast | **0.3°** (≤ 0.3) |",
        f"| Figure | Measured (goal) |\n| --- | --- |\n| {figures[2].name} | **inf s** (≤ 2) |",
    ]


def test_a_label_is_hit_once_and_precision_is_averaged_over_all_labels():
    here, there = Box(10, 10, 10, 10), Box(80, 80, 10, 10)
    labels = {Path("/day/a.jpg"): [here], Path("/day/b.jpg"): [here, there]}
    found = [("a.jpg", here), ("a.jpg", here), ("b.jpg", there)]

    assert average_precision(found, labels) == pytest.approx((1 + 2 / 3) / 3)
