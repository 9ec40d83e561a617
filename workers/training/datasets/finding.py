"""Works out what each path holds, and reads it as examples."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from workers.capture.clip import Clip
from workers.detection.classes import drone_classes, means_false_alarm, means_other_flier
from workers.detection.pictures import PICTURE_SUFFIXES, pictures_under, read_picture
from workers.model.errors import BadInput
from workers.recording.reader import is_session
from workers.training.config import TrainingReporter
from workers.training.datasets.coco import read_coco
from workers.training.datasets.labels import Labelled
from workers.training.datasets.manifest import DataSet, original_name, read_manifest
from workers.training.datasets.sessions import read_session
from workers.training.datasets.tables import CLIP_SUFFIXES, NoLabels, read_table
from workers.training.datasets.yolo import WHOLE_PICTURE, is_yolo, read_yolo
from workers.training.examples import DRONE, ENOUGH_SCENES, OTHER, REJECTED, UNSURE, Example, label_rows
from workers.training.synthesis.cutouts import contrast_of

FORMATS = {".csv": read_table, ".tsv": read_table, ".json": read_coco}
FRAME_STEP, MOST_FRAMES = 8, 300
SMALLEST_PICTURE_PX = 32
MOST_COMPLAINTS = 10

_FOR_MEASURING = re.compile(r"(val|valid|validation|dev|test)\d*", re.IGNORECASE)


class Reader:
    """What cannot be read is complained of and counted, and the rest is still read."""

    def __init__(self, reporter: TrainingReporter, every_frame: bool = False):
        self._reporter, self._every_frame = reporter, every_frame
        self._empty: set[Path] = set()
        self._seen: set[bytes] = set()
        self.problems = 0

    def read(self, data: Sequence[Path], empty: Sequence[Path]) -> Iterator[Example]:
        self._empty = {path.resolve() for path in empty}
        for path in {path.resolve(): path for path in (*data, *empty)}.values():
            try:
                if not path.exists():
                    raise BadInput(f"{path} does not exist.")
                yield from self._read_empty(path) if path.resolve() in self._empty else self._read(path, path)
            except BadInput as problem:
                self._complain(problem)
            except OSError as error:
                self._complain(f"{error.filename or path} cannot be read: {error.strerror}.")

    def _complain(self, problem: object) -> None:
        self.problems += 1
        if self.problems <= MOST_COMPLAINTS:
            self._reporter.complain(problem)
        elif self.problems == MOST_COMPLAINTS + 1:
            self._reporter.complain("Further problems are not listed.")

    def _read(self, path: Path, root: Path) -> Iterator[Example]:
        self._reporter.progress(f"Reading {path.name}", 0)
        if is_session(path):
            aside = _for_measuring(path / "video", root)
            yield from (replace(example, aside=aside) for example in read_session(path, empty=False))
        elif path.suffix.lower() == ".toml":
            for data_set in read_manifest(path):
                yield from self._read_listed(data_set, path.parent / data_set.path)
        elif path.is_file():
            yield from self._examples(_labels_in_file(path), path, root)
        elif labelled := self._labels_in_folder(path):
            yield from self._examples(labelled, path, root)
        else:
            yield from self._read_subfolders(path, root)

    def _read_listed(self, data_set: DataSet, folder: Path) -> Iterator[Example]:
        """Public sets repeat one another, and their own splits share scenes: each picture is taken once, unsplit."""
        if not folder.is_dir():
            self._complain(f"{folder} does not exist.")
            return
        found = [Labelled(picture) for picture in pictures_under(folder)] if data_set.empty else self._gather(folder)
        labelled = data_set.select(found)
        scenes = {entry.path: data_set.scene_of(entry.path) for entry in labelled}
        for example in self._examples(labelled, folder, folder, scenes=scenes, every_frame=True):
            if (fingerprint := _fingerprint(example)) not in self._seen or example.time_s is not None:
                self._seen.add(fingerprint)
                for label in example.labels if data_set.least_contrast else ():
                    if contrast_of(example.picture, label) < data_set.least_contrast:
                        label[0] = UNSURE
                yield replace(_resized(example, data_set.size), source=data_set.path, aside=False)

    def _gather(self, folder: Path) -> list[Labelled]:
        subfolders = (child for child in sorted(folder.glob("[!.]*")) if child.is_dir())
        return self._labels_in_folder(folder) or [entry for child in subfolders for entry in self._gather(child)]

    def _read_subfolders(self, folder: Path, root: Path) -> Iterator[Example]:
        children = sorted(folder.glob("[!.]*"))
        subfolders = [child for child in children if child.is_dir() and not child.is_symlink()]
        if any(child.suffix.lower() in (*PICTURE_SUFFIXES, *CLIP_SUFFIXES) for child in children):
            self._complain(f"{folder} has no labels that can be used. If nothing flies in it, give it with --empty.")
        elif not subfolders and folder == root:
            self._complain(f"{folder} holds no data set, labelled clip or session.")
        for subfolder in subfolders:
            try:
                if subfolder.resolve() not in self._empty:
                    yield from self._read(subfolder, root)
            except BadInput as problem:
                self._complain(problem)

    def _labels_in_folder(self, folder: Path) -> list[Labelled]:
        if is_yolo(folder):
            return read_yolo(folder)
        labelled = []
        for path in sorted([*folder.glob("[!.]*"), *folder.glob("annotations/[!.]*")]):
            try:
                labelled += FORMATS[path.suffix.lower()](path) if path.suffix.lower() in FORMATS else []
            except NoLabels:
                continue
            except BadInput as problem:
                self._complain(problem)
        return labelled

    def _read_empty(self, path: Path) -> Iterator[Example]:
        if is_session(path):
            yield from read_session(path, empty=True)
            return
        clips = [one for one in sorted(path.rglob("[!.]*")) if one.suffix.lower() in CLIP_SUFFIXES]
        labelled = [Labelled(picture) for picture in pictures_under(path)]
        if path.suffix.lower() in PICTURE_SUFFIXES:
            labelled.append(Labelled(path))
        elif path.is_file():
            clips.append(path)
        for clip_path in clips:
            with Clip(clip_path) as clip:
                count = clip.frame_count or FRAME_STEP * MOST_FRAMES
            labelled += [Labelled(clip_path, frame=number) for number in range(count)]
        yield from self._examples(labelled, path, path, vouched=True)

    def _examples(
        self,
        labelled: list[Labelled],
        source: Path,
        root: Path,
        vouched: bool = False,
        scenes: dict[Path, str] | None = None,
        every_frame: bool = False,
    ) -> Iterator[Example]:
        if not labelled:
            raise BadInput(f"{source} holds nothing to learn from.")
        kinds, scenes = self._kinds(labelled, source), scenes or _scenes(labelled)
        whole = (
            source.parent
            if source.name.lower().startswith("train") or _FOR_MEASURING.fullmatch(source.name)
            else source
        )
        files: dict[Path, list[Labelled]] = {}
        for entry in labelled:
            files.setdefault(entry.path, []).append(entry)
        for number, (path, entries) in enumerate(sorted(files.items())):
            self._reporter.progress(f"Reading {source.name}", number / len(files))
            try:
                for entry, picture, time_s in _pictures(path, entries, vouched, every_frame or self._every_frame):
                    labels, aside = _in_pixels(entry, picture, kinds), _for_measuring(path, root)
                    clip = None if time_s is None else path
                    yield Example(picture, labels, str(whole), scenes[path], entry.model_labelled, aside, time_s, clip)
            except BadInput as problem:
                self._complain(problem)

    def _kinds(self, labelled: list[Labelled], source: Path) -> dict[str, int]:
        names = sorted({named.name for entry in labelled for named in entry.objects})
        kinds = {
            name: DRONE
            if drone
            else OTHER
            if means_other_flier(name)
            else REJECTED
            if means_false_alarm(name)
            else UNSURE
            for name, drone in zip(names, drone_classes(names), strict=True)
        }
        if unknown := [name for name, kind in kinds.items() if kind == UNSURE]:
            listed = f"{', '.join(unknown[:8])} in {source}. Put 'drone', 'bird' or 'clutter' in their names"
            if len(unknown) == len(names):
                raise BadInput(f"Evader knows none of the classes {listed}.")
            self._reporter.say(f"Passing over the classes {listed} to learn from them.")
        return kinds


def _fingerprint(example: Example) -> bytes:
    """The same for a picture that was stretched or saved again."""
    thumbnail = cv2.resize(example.picture[..., 1], (9, 8), interpolation=cv2.INTER_AREA).astype(int)
    places = example.labels[:, 1:3] / example.picture.shape[1::-1] * 12
    return (np.diff(thumbnail) > 1).tobytes() + places.astype(np.uint8).tobytes()


def _resized(example: Example, size: tuple[int, int] | None) -> Example:
    if size is None:
        return example
    across, down = np.divide(size, example.picture.shape[1::-1])
    picture = cv2.resize(example.picture, size, interpolation=cv2.INTER_AREA)
    return replace(
        example, picture=picture, labels=example.labels * np.array([1, across, down, across, down], np.float32)
    )


def _labels_in_file(path: Path) -> list[Labelled]:
    suffix = path.suffix.lower()
    if suffix in (".yaml", ".yml", ".names"):
        return read_yolo(path.parent)
    if suffix not in (*CLIP_SUFFIXES, *PICTURE_SUFFIXES):
        return FORMATS.get(suffix, read_table)(path)
    if suffix in PICTURE_SUFFIXES or not path.with_suffix(".csv").is_file():
        raise BadInput(f"{path} has no labels. Give its data set, or, if nothing flies in it, give it with --empty.")
    return read_table(path.with_suffix(".csv"))


def _for_measuring(path: Path, root: Path) -> bool:
    """Whether it lies in a folder such as `val`, below the one that the user gave."""
    base = (root if root.is_dir() else root.parent).absolute()
    folder = path.absolute().parent
    return folder.is_relative_to(base) and any(map(_FOR_MEASURING.fullmatch, folder.relative_to(base).parts))


def _scenes(labelled: list[Labelled]) -> dict[Path, str]:
    """Pictures whose names differ only in a last number are one scene, unless that would leave very few scenes."""
    stems = {entry.path: original_name(entry.path) for entry in labelled}
    series = {path: stem.rstrip("0123456789") for path, stem in stems.items()}
    stills = labelled[0].frame is None
    return series if stills and len(set(series.values())) >= ENOUGH_SCENES else stems


def _pictures(
    path: Path, entries: list[Labelled], vouched: bool, every_frame: bool
) -> Iterator[tuple[Labelled, np.ndarray, float | None]]:
    if entries[0].frame is None:
        merged = replace(entries[0], objects=list(dict.fromkeys(one for entry in entries for one in entry.objects)))
        yield merged, read_picture(path), None
        return
    entries = sorted(entries, key=lambda entry: entry.frame or 0)
    dense = len(entries) > 3 * FRAME_STEP and not every_frame  # neighbouring frames teach a detector nothing new
    wanted = {entry.frame: entry for entry in entries[:: max(FRAME_STEP, len(entries) // MOST_FRAMES) if dense else 1]}
    with Clip(path) as clip:
        for frame in clip:
            if frame.number in wanted:
                yield wanted.pop(frame.number), frame.bgr(), frame.time_s
            if not wanted:
                return
    if not vouched and len(wanted) > 1:  # tools disagree by a frame or two on where a clip ends
        raise BadInput(f"{path} ends before its labelled frame {next(iter(wanted))}.")


def _in_pixels(entry: Labelled, picture: np.ndarray, kinds: dict[str, int]) -> np.ndarray:
    height, width = picture.shape[:2]
    if min(height, width) < SMALLEST_PICTURE_PX:
        raise BadInput(f"{entry.path} is {width} x {height}; each side must be at least {SMALLEST_PICTURE_PX} pixels.")
    labels = label_rows((kinds[named.name], *named.box) for named in entry.objects)
    if entry.size:
        across, down = width / entry.size[0], height / entry.size[1]
        if entry.size != WHOLE_PICTURE and abs(across / down - 1) > 0.02:
            raise BadInput(
                f"{entry.path} is {width} x {height}, but was labelled as {entry.size[0]:g} x {entry.size[1]:g}."
            )
        labels[:, 1:] *= (across, down, across, down)
    if (np.abs(labels[:, 1:3] - (width / 2, height / 2)) > (labels[:, 3:] + (width, height)) / 2).any():
        raise BadInput(f"A label of {entry.path} lies outside its {width} x {height} pixels.")
    labels[:, 3:] = np.clip(labels[:, 3:], 2, (width, height))
    return labels
