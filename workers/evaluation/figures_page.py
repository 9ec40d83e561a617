"""The page of published figures: runs each section's commands as a user would, and sets out what they print."""

import os
import platform
import re
import shlex
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

import psutil
from msgspec import Struct

from workers.evaluation.station.launching import EVADER
from workers.evaluation.tables import table
from workers.model.cores import cores
from workers.model.errors import BadInput
from workers.model.files import SIGNATURE, replacing, signed

DATA = "DATA"  # in a command, the folder of labelled footage and stills
PAGE = signed("page of Evader's")
BUSY = 0.1  # the share of the cores that other programs may use before the page says so

_FIGURE = re.compile(r"(?P<name>\S.*?) {2,}(?P<value>\S+) (?P<unit>.*?)(  \((?P<verdict>met|MISSED): (?P<goal>.*)\))?")
_MEASURED = re.compile(r"^<!-- (\S+) -->\n\n(.*?^Measured .*?$)", re.MULTILINE | re.DOTALL)


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    about: str
    commands: tuple[str, ...]  # each without the leading "evader"
    omit: tuple[str, ...] = ()  # columns, and figures with no goal, whose names hold any of these

    @property
    def needs_data(self) -> bool:
        return any(DATA in command for command in self.commands)


class Recipe(Struct, frozen=True, forbid_unknown_fields=True):
    introduction: str
    sections: dict[str, Section]


def measure_section(section: Section, data: Path | None) -> str:
    """The commands, their tables, and when and where they ran."""
    started_s, before_s = time.monotonic(), _cpu_of_others_s()
    tables = [each for command in section.commands for each in tables_of(_run(command, data), section.omit)]
    others = (_cpu_of_others_s() - before_s) / (time.monotonic() - started_s) / (os.cpu_count() or 1)
    busy = f", while other programs used {others:.0%} of them" if others > BUSY else ""
    commands = "\n".join(f"    evader {command}" for command in section.commands)
    stamp = f"Measured on {date.today()} with Python {platform.python_version()}, on {_processor()}, {cores()} cores"
    return "\n\n".join((commands, *tables, f"{stamp}{busy}."))


def write_page(path: Path, recipe: Recipe, measured: Mapping[str, str | None]) -> None:
    """Other sections keep the figures that the page has. One that has none, or is given None, is left out."""
    with replacing(path, PAGE) as draft:
        blocks = dict(_MEASURED.findall(path.read_text(encoding="utf-8") if path.exists() else "")) | dict(measured)
        parts = [f"<!-- {SIGNATURE}, from {path.with_suffix('.toml').name}. -->", recipe.introduction.strip()]
        for name, section in recipe.sections.items():
            if block := blocks.get(name):
                parts += f"## {section.title}", section.about.strip(), f"<!-- {name} -->\n\n{block}"
        draft.write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def tables_of(output: str, omit: Sequence[str] = ()) -> Iterator[str]:
    """From a command's figures or, if it gave none, from its one table."""
    lines = output.splitlines()
    if figures := [found for line in lines if line[:1] != "|" and (found := _FIGURE.fullmatch(line))]:
        kept = (each for each in figures if each["goal"] or not any(word in each["name"] for word in omit))
        yield from _arranged({each["name"]: _cell(each) for each in kept})
    elif rows := [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line[:1] == "|"]:
        shown = (column for column in zip(*rows, strict=True) if not any(word in column[0] for word in omit))
        head, _, *body = zip(*shown, strict=True)
        yield table(head, body, padded=False)
    else:
        raise BadInput("A command printed no figures.")


def _cell(figure: re.Match[str]) -> str:
    value, unit = float(figure["value"]), figure["unit"]
    text = f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
    text += unit if unit[:1] in "%°" else f" {unit}"
    goal = f" ({figure['goal'].replace('at least', '≥').replace('at most', '≤')})" if figure["goal"] else ""
    return f"**{text}**{goal}" if figure["verdict"] == "MISSED" else text + goal


def _arranged(cells: Mapping[str, str]) -> Iterator[str]:
    """Figures named "trial: measure" make a grid where trials share their measures. The rest make a list."""
    parts = {name: name.partition(": ")[::2] for name in cells}
    uses = Counter(measure for _, measure in parts.values() if measure)
    gridded = {name: pair for name, pair in parts.items() if uses[pair[1]] > 1}
    if gridded:
        trials, measures = (list(dict.fromkeys(side)) for side in zip(*gridded.values(), strict=True))
        grid = [["", *measures], *([one, *(cells.get(f"{one}: {each}") for each in measures)] for one in trials)]
        head, *body = grid if len(trials) >= len(measures) else zip(*grid, strict=True)
        yield table(head, body, padded=False)
    if listed := [pair for pair in cells.items() if pair[0] not in gridded]:
        yield table(("Figure", "Measured (goal)"), listed, padded=False)


def _run(command: str, data: Path | None) -> str:
    """In a folder of its own, where its plots are thrown away."""
    words = [word.replace(DATA, str(data.resolve())) if data else word for word in shlex.split(command)]
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([*EVADER, *words], cwd=folder, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        raise BadInput(f"`evader {command}` failed, with exit status {done.returncode}.")
    return done.stdout


def _cpu_of_others_s() -> float:
    whole, ours = psutil.cpu_times(), os.times()
    return whole.user + whole.system + getattr(whole, "nice", 0) - sum(ours[:4])


def _processor() -> str:
    with suppress(OSError):
        if found := re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
            return found[1]
    return platform.processor() or platform.machine()
