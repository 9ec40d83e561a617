"""Rules about the source itself, which no linter checks."""

import ast
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# Fields of libraries' objects that some class of Evader's also has.
OF_LIBRARIES = {"stream", "pts", "time_base", "width", "height", "extradata", "options", "text", "filters"}


@cache
def modules():
    paths = (path for package in ("workers", "evader_gui") for path in (ROOT / package).rglob("*.py"))
    return {path.relative_to(ROOT).as_posix(): ast.parse(path.read_bytes()) for path in paths}


@cache
def nodes(tree):
    return [node for node in ast.walk(tree) if isinstance(node, ast.ClassDef | ast.Attribute)]


def classes(tree):
    return [node for node in nodes(tree) if isinstance(node, ast.ClassDef)]


def assigned(tree, own):
    """The attributes that are assigned on `self`, or else those on anything else."""
    stores = (node for node in nodes(tree) if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load))
    return [node for node in stores if (getattr(node.value, "id", "") == "self") == own]


def fields(definition):
    declared = {node.target.id for node in definition.body if isinstance(node, ast.AnnAssign)}
    return declared | {node.attr for node in assigned(definition, own=True)}


def foreign_assignments(trees):
    """Fields are known by name, so a library's object is told apart by having none of Evader's."""
    evaders = {name for tree in trees.values() for each in classes(tree) for name in fields(each)} - OF_LIBRARIES
    for path, tree in trees.items():
        records = (each for each in classes(tree) if each.name.startswith("_") and not assigned(each, own=True))
        private = {name for each in records for name in fields(each)}
        for node in assigned(tree, own=False):
            if node.attr in evaders and node.attr not in private:
                yield f"{path}:{node.lineno}: {ast.unparse(node)}"


def test_no_object_assigns_the_fields_of_another():
    assert list(foreign_assignments(modules())) == []


@pytest.mark.parametrize(("name", "found"), [("Lamp", ["a.py:4: lamp.lit"]), ("_Lamp", [])])
def test_only_a_private_record_may_be_assigned_from_outside(name, found):
    source = f"class {name}:\n    lit: bool\ndef switch(lamp, codec):\n    lamp.lit = codec.gop_size = 1"

    assert list(foreign_assignments({"a.py": ast.parse(source)})) == found


def test_no_class_name_is_used_twice():
    uses = Counter(each.name for tree in modules().values() for each in classes(tree))

    assert [name for name, count in uses.items() if count > 1] == []
