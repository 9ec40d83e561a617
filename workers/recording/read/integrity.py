"""Compares a session's files with the hashes that were logged as they were written."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from workers.model.overlay import span_text
from workers.recording.format import records
from workers.recording.format.additions import DELETED, is_as_appended
from workers.recording.format.chain import Chain, ChainLink, digest_of_file
from workers.recording.format.folder import LOG, MANIFEST, NOTES, STILLS, part_path
from workers.recording.format.journal import read_lines
from workers.recording.read.timeline import Span, Timeline

LOG_LAG_MS = 10_000  # a power cut leaves the log no further behind the video


@dataclass(frozen=True, slots=True)
class IntegrityReport:
    """In sentences."""

    damage: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)  # what has no hash, for a reason that is no sign of harm
    last_hash: str = ""  # stands for all that was logged before it


def verify(timeline: Timeline, span: Span) -> IntegrityReport:
    """Reads the whole log, and the video and stills of that span. Raises OSError."""
    chain = Chain()
    links = chain.follow(read_lines(timeline.folder / LOG))
    if timeline.manifest.version < 2 and not links:
        return IntegrityReport(
            unchecked=["This session is from Evader 0.1, which kept no hashes, so it cannot be checked."]
        )
    verdict = IntegrityReport(last_hash=chain.last.sha256 if chain.last else "")
    _check_log(timeline, span, links, chain, verdict)
    _check_files(timeline, span, verdict)
    for name in (NOTES, DELETED) if timeline.manifest.version >= 2 else ():
        if not is_as_appended(timeline.folder / name):
            verdict.damage.append(f"{name} has been changed.")
    return verdict


def _check_log(timeline: Timeline, span: Span, links: list[ChainLink], chain: Chain, verdict: IntegrityReport) -> None:
    for whole, run in groupby(links, key=lambda link: link.whole):
        if not whole:
            broken = list(run)
            verdict.damage.append(f"{LOG} has been changed {_between(broken[0].after_ms, broken[-1].seal.t_ms)}.")
    for link in links:
        if link.seal.late and span.meets(Span(link.after_ms / 1000, link.seal.t_ms / 1000)):
            where = _between(link.after_ms, link.seal.t_ms)
            verdict.unchecked.append(f"The log {where} was hashed only afterwards, when recording carried on.")
    sealed_ms = chain.last.t_ms if chain.last else 0
    filmed_ms = max((part.stretches[-1][1] for part in timeline.parts), default=0)
    if (timeline.closed and chain.unsealed_bytes) or filmed_ms > max(timeline.logged_ms, default=0) + LOG_LAG_MS:
        verdict.damage.append(f"{LOG} has been changed or cut short after {span_text(sealed_ms / 1000)}.")
    elif not timeline.closed:
        verdict.unchecked.append(
            f"The session is still open, or ended in a crash. Its log is hashed up to {span_text(sealed_ms / 1000)}."
        )


def _check_files(timeline: Timeline, span: Span, verdict: IntegrityReport) -> None:
    folder = timeline.folder
    digests = {folder / each.path: each.sha256 for each in timeline.events if isinstance(each, records.Stored)}
    digests |= {part_path(folder, e.t_ms): e.sha256 for e in timeline.events if isinstance(e, records.Part)}
    parts = (part for part in timeline.parts if span.meets(Span(part.t_ms / 1000, part.stretches[-1][1] / 1000)))
    times_ms = {folder / MANIFEST: 0} | {part_path(folder, part.t_ms): part.t_ms for part in parts}
    for path in (*digests, *(folder / STILLS).glob("*.jpg")):
        stamp = path.stem.rpartition("-")[2]
        if path.parent == folder / STILLS and stamp.isdecimal() and span.holds(int(stamp) / 1000):
            times_ms[path] = int(stamp)
    unhashed = []
    for path, t_ms in times_ms.items():
        name = path.name
        if digests.get(path):
            if not path.is_file() or digest_of_file(path) != digests[path]:
                verdict.damage.append(f"{name} is missing, cut short or altered.")
        elif path in digests or not any(run.holds(t_ms / 1000) for run in _closed_runs(timeline)):
            unhashed.append(name)
        else:
            verdict.damage.append(f"{name} is not among the files that the log names.")
    if unhashed:
        verdict.unchecked.append(f"Not yet hashed when recording stopped: {', '.join(unhashed)}.")


def _closed_runs(timeline: Timeline) -> Iterator[Span]:
    """A recorder that ended in good order has logged every file that it wrote."""
    for event in timeline.events:
        if isinstance(event, records.Closed) and (run := timeline.run(event.t_ms / 1000)):
            last = timeline.closed and run is timeline.runs[-1]
            yield Span(run.t_ms / 1000, timeline.duration_s if last else event.t_ms / 1000)


def _between(first_ms: int, last_ms: int) -> str:
    return f"between {span_text(first_ms / 1000)} and {span_text(last_ms / 1000 + 1)} into the session"
