"""From videos and sessions to track files, several at a time."""

import csv
import multiprocessing
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import chain, count
from pathlib import Path

import cv2

from workers.capture.clip import Clip
from workers.detection.network import load_networks
from workers.model.errors import BadInput
from workers.model.files import FileKind, check_writable, replacing, signed, table_of
from workers.model.frame import Frame
from workers.model.geometry import Box
from workers.model.messages.tracking import TrackingReport
from workers.model.site import Site
from workers.offline.clips import sighting_of, track_frames
from workers.offline.hindsight import with_hindsight

COLUMNS = ("frame", "time_s", "state", "source", "x", "y", "w", "h", "confidence")
ALARM_COLUMNS = ("frame", "time_s", "track", "x", "y", "w", "h")
TRACK_FILE, ALARM_FILE = table_of("track file", COLUMNS), table_of("table of alarms", ALARM_COLUMNS)
FRAMES_AHEAD = 6

Row = tuple[object, ...]
networks_for = cache(load_networks)  # once in each process


@dataclass(frozen=True, slots=True)
class TrackJob:
    source: Path
    table: Path
    site: Site
    box: Box | None = None
    annotated: bool = False
    threads: int = 1
    live: bool = False  # no hindsight, and a table of alarms as well

    @property
    def alarm_table(self) -> Path:
        return self.table.with_suffix(".alarms.csv")


def in_parallel[Task, Result](work: Callable[[Task], Result], tasks: Sequence[Task], jobs: int) -> Iterator[Result]:
    """The results in order."""
    if min(jobs, len(tasks)) <= 1:
        yield from map(work, tasks)
        return
    pool = ProcessPoolExecutor(min(jobs, len(tasks)), multiprocessing.get_context("spawn"))
    try:
        yield from pool.map(work, tasks)
    finally:
        pool.shutdown(cancel_futures=True)


def clip_name(source: Path) -> str:
    return source.resolve().name if source.is_dir() else source.stem


def table_paths(sources: Sequence[Path], folder: Path) -> list[Path]:
    """`NAME.csv` for each, and `NAME-2.csv` and so on for later ones of the same name."""
    own = {clip_name(source).casefold() for source in sources}  # some file systems ignore case
    used: set[str] = set()
    paths = []
    for name in map(clip_name, sources):
        if name.casefold() in used:
            name = next(new for n in count(2) if (new := f"{name}-{n}").casefold() not in used | own)
        used.add(name.casefold())
        paths.append(folder / f"{name}.csv")
    return paths


@contextmanager
def open_video(source: Path) -> Iterator[tuple[Iterable[Frame], int | None]]:
    """The frames of a file or a session, and about how many there are."""
    if not source.is_dir():
        with Clip(source) as clip:
            yield clip, clip.frame_count
        return
    from workers.recording.reader import Session

    session = Session(source)
    if not session.frame_count:
        raise BadInput(f"The session {source} holds no video.")

    def frames() -> Iterator[Frame]:
        yield from session.frames()
        if session.damage:
            raise BadInput(f"The session {source} is damaged: {session.damage[0]}")

    yield frames(), session.frame_count


def run_job(job: TrackJob, progress: Callable[[int, int | None], object] | None = None) -> str | None:
    """Returns what was wrong with the input, if anything. A damaged one is still tracked as far as it goes."""
    cv2.setNumThreads(1)
    try:
        check_writable(job.table, TRACK_FILE)
        if job.live:
            check_writable(job.alarm_table, ALARM_FILE)
        networks = networks_for(Path(job.site.model) if job.site.model else None, job.threads)
        with open_video(job.source) as (video, total), ThreadPoolExecutor(1) as reader:
            frames = _read_ahead(iter(video), reader)
            watched = _counted(frames, lambda done: progress(done, total)) if progress else frames
            alarms: list[Row] = []
            reports = track_frames(
                watched, job.site, networks, job.box, lambda *alarm: alarms.append(alarm_row(*alarm))
            )
            _write(job, reports if job.live else with_hindsight(reports, job.box is not None), alarms)
    except BadInput as problem:
        return str(problem) if str(job.source) in str(problem) else f"{job.source}: {problem}"
    except OSError as error:
        return f"{job.table} cannot be written: {error.strerror}."
    return None


def _read_ahead(frames: Iterator[Frame], reader: ThreadPoolExecutor) -> Iterator[Frame]:
    """A decoder works only while it is fed, so it would stand idle through every look of the detector."""
    coming = deque(reader.submit(next, frames, None) for _ in range(FRAMES_AHEAD))
    while frame := coming.popleft().result():
        coming.append(reader.submit(next, frames, None))
        yield frame


def _counted(frames: Iterable[Frame], progress: Callable[[int], object]) -> Iterator[Frame]:
    for frame in frames:
        progress(frame.number + 1)
        yield frame


def _write(job: TrackJob, reports: Iterator[TrackingReport], alarms: list[Row]) -> None:
    """`alarms` grows as the reports are read."""
    first, problem = next(reports, None), None  # an input with no frames leaves no file
    if first is None:
        raise BadInput("It holds no picture that can be decoded.")
    with ExitStack() as stack:
        write_row = stack.enter_context(_table(job.table, TRACK_FILE, COLUMNS))
        annotate = stack.enter_context(_annotator(job)) if job.annotated else None
        try:
            for report in chain([first], reports):
                write_row(row_of(report))
                if annotate:
                    annotate(report)
        except BadInput as found:
            problem = found  # raised only once the annotated copy is safely closed
    if job.live:
        with _table(job.alarm_table, ALARM_FILE, ALARM_COLUMNS) as write_row:
            for row in alarms:
                write_row(row)
    if problem:
        raise problem


@contextmanager
def _table(path: Path, kind: FileKind, columns: Sequence[str]) -> Iterator[Callable[[Row], object]]:
    with replacing(path, kind) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(columns)
        yield table.writerow


def row_of(report: TrackingReport) -> Row:
    target, start = sighting_of(report), (report.frame, f"{report.time_s:.3f}")
    if target is None:
        return *start, "searching" if report.target is None else "coasting", "", "", "", "", "", ""
    return *start, "tracking", target.source, *_cells(target.box), f"{target.confidence:.3f}"


def alarm_row(report: TrackingReport, number: int | None) -> Row:
    box = next((track.box for track in report.tracks if track.number == number), None)
    return report.frame, f"{report.time_s:.3f}", number, *(_cells(box) if box else [""] * 4)


def _cells(box: Box) -> list[str]:
    return [f"{value:.2f}" for value in (box.x, box.y, box.w, box.h)]


@contextmanager
def _annotator(job: TrackJob) -> Iterator[Callable[[TrackingReport], None]]:
    """Decodes the video a second time, behind the tracker, so that no frames are held while verdicts are awaited."""
    from workers.model.overlay import Overlay
    from workers.recording.export.caption import draw
    from workers.recording.write.encode import Mp4Writer

    with (
        open_video(job.source) as (video, _),
        replacing(job.table.with_suffix(".annotated.mp4"), signed("annotated video")) as draft,
        Mp4Writer(draft, job.threads) as out,
    ):
        frames = iter(video)
        yield lambda report: out.write(draw(next(frames).bgr(), Overlay.of(report, None, job.site)), report.time_s)
