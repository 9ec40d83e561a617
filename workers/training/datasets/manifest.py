"""A TOML list of data sets, which says what to take from each and what its classes mean."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import msgspec

from workers.model.errors import BadInput
from workers.training.datasets.labels import Labelled, Named, read_text

Count = Annotated[int, msgspec.Meta(ge=32)]


class DataSet(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    path: str  # from the manifest's folder
    empty: bool = False  # nothing flies in it
    only: str = ""  # a regular expression that a picture's name must match
    skip: str = "^$"  # and one that it must not
    scene: str = "^$"  # pictures whose names match this alike are one scene; any other is a scene by itself
    classes: dict[str, str] = {}  # new names for its classes; "*" stands for all the rest
    size: tuple[Count, Count] | None = None  # to resize to, as for pictures that were stretched into squares
    least_contrast: float = 0.0  # a label that stands out less, against the spread of its rim, is passed over
    most: Count | None = None  # pictures, evenly spread

    def __post_init__(self) -> None:
        for pattern in self.only, self.skip, self.scene:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{pattern!r} is not a regular expression ({error})") from None

    def select(self, labelled: list[Labelled]) -> list[Labelled]:
        """One of each picture's altered copies, with its classes renamed."""
        wanted = (one for one in labelled if re.search(self.only, one.path.name))
        firsts = {
            (original_name(one.path), one.frame): one for one in wanted if not re.search(self.skip, one.path.name)
        }
        kept = sorted(firsts.values(), key=lambda one: (one.path.name, one.frame))
        if self.most and len(kept) > self.most:
            kept = [kept[number * len(kept) // self.most] for number in range(self.most)]
        return [replace(one, objects=[self._renamed(named) for named in one.objects]) for one in kept]

    def _renamed(self, named: Named) -> Named:
        return Named(self.classes.get(named.name, self.classes.get("*", named.name)), named.box)

    def scene_of(self, path: Path) -> str:
        return match[0] if (match := re.search(self.scene, path.name)) else original_name(path)


class _DataSets(msgspec.Struct, forbid_unknown_fields=True):
    sets: list[DataSet]


def original_name(path: Path) -> str:
    """Roboflow's altered copies of one picture differ only after `.rf.`."""
    return path.stem.partition(".rf.")[0]


def read_manifest(path: Path) -> list[DataSet]:
    try:
        return msgspec.toml.decode(read_text(path), type=_DataSets).sets
    except msgspec.DecodeError as error:
        raise BadInput(f"{path} is not a list of data sets: {error}.") from None
