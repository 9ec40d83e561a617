"""The append-only log and its index. The index is a cache: a line of it counts only if a seal vouches for it."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import msgspec

from workers.recording.format.chain import Chain, digest_of, seal_in
from workers.recording.format.disk import Sink, open_lines
from workers.recording.format.folder import INDEX, LOG
from workers.recording.format.records import AnyEvent, AnyRecord, Block, Sealed, Started
from workers.recording.format.translate import plain

BLOCK_MS = 5000
MAX_LINE_BYTES = 1 << 20
MAX_UNWRITTEN_EVENTS = 10_000

_encode_lines = msgspec.json.Encoder(enc_hook=plain).encode_lines
_RECORDS: msgspec.json.Decoder[AnyRecord] = msgspec.json.Decoder(AnyRecord)
_BLOCKS = msgspec.json.Decoder(Block)


def decode_lines[T](lines: Iterable[bytes], decoder: msgspec.json.Decoder[T]) -> Iterator[T]:
    """Skips a line that is broken, or of a kind that a later release added."""
    for line in lines:
        try:
            yield decoder.decode(line)
        except msgspec.DecodeError, UnicodeError, RecursionError:
            continue


def read_lines(path: Path, start: int = 0) -> Iterator[bytes]:
    """Whole lines only, as the last may be half written. A missing file has none."""
    if path.is_file() and start < path.stat().st_size:
        with path.open("rb") as file:
            file.seek(start)
            yield from _whole_lines(file)


def _whole_lines(file: BinaryIO) -> Iterator[bytes]:
    while (line := file.readline(MAX_LINE_BYTES)).endswith(b"\n") or len(line) == MAX_LINE_BYTES:
        yield line


def _vouched(log: Path, index_line: bytes) -> Block | None:
    """Its seal is the line of the log at which it ends."""
    for block in decode_lines([index_line], _BLOCKS):
        seal = seal_in(next(read_lines(log, block.end), b""))
        return block if seal and seal.index_sha256 == digest_of(index_line) else None
    return None


class _OpenBlock:
    def __init__(self, start: int) -> None:
        self.start = start
        self._times_ms: list[int] = []
        self._events: list[AnyEvent] = []

    def add(self, records: Iterable[AnyRecord]) -> None:
        for record in (record for record in records if not isinstance(record, Sealed)):
            self._times_ms.append(record.t_ms)
            if isinstance(record, AnyEvent):
                self._events.append(record)

    @property
    def full(self) -> bool:
        return bool(self._times_ms) and abs(self._times_ms[-1] - self._times_ms[0]) >= BLOCK_MS

    def finish(self, end: int) -> list[Block]:
        times_ms = self._times_ms
        return [Block(self.start, end, min(times_ms), max(times_ms), tuple(self._events))] if times_ms else []


class JournalWriter:
    """After an OSError the next `flush` opens the files again. Events wait for that; samples are lost."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._waiting: list[AnyRecord] = []
        self._files: list[Sink] = []  # the log, then the index
        self._block, self._chain = _OpenBlock(0), Chain()
        self.written_bytes = 0

    @property
    def paths(self) -> list[Path]:
        return [file.path for file in self._files]

    def add(self, *records: AnyRecord) -> None:
        self._waiting += records

    def flush(self, end_block: bool = False) -> None:
        try:
            self._write(end_block)
        except OSError:
            self.close()
            self.shed()
            raise

    def shed(self) -> None:
        self._waiting = [record for record in self._waiting if isinstance(record, AnyEvent)]
        del self._waiting[MAX_UNWRITTEN_EVENTS:]

    def _write(self, end_block: bool) -> None:
        if not self._files:
            self._open()
        log, index = self._files
        data = _encode_lines(self._waiting)
        self._chain.add(data)
        self._block.add(self._waiting)
        blocks = self._block.finish(log.tell() + len(data)) if self._block.full or end_block else []
        entry = _encode_lines(blocks)
        self._append(data, [Sealed(block.last_ms, self._chain.digest, digest_of(entry)) for block in blocks])
        self._waiting = []
        index.write(entry)
        index.check()

    def _open(self) -> None:
        log, index = self._folder / LOG, self._folder / INDEX
        self._files.append(open_lines(log))
        self._files.append(open_lines(index))
        last = next(filter(None, (_vouched(log, line) for line in reversed(list(read_lines(index))))), None)
        self._block, self._chain = _OpenBlock(self._files[0].tell()), Chain()
        self._chain.follow(read_lines(log, last.end if last else 0))
        if self._chain.unsealed_bytes:
            t_ms = min((record.t_ms for record in self._waiting), default=0)
            self._append(b"", [Sealed(t_ms, self._chain.digest, late=True)])

    def _append(self, data: bytes, seals: list[Sealed]) -> None:
        """In one write, so that a reader never finds a closed session without its last seal."""
        log, sealing = self._files[0], _encode_lines(seals)
        self.written_bytes += log.write(data + sealing)
        log.check()
        log.check_in_place()
        if seals:
            self._chain.follow([sealing])
            self._block = _OpenBlock(log.tell() - len(sealing))

    def close(self) -> None:
        while self._files:
            self._files.pop().close()


class Journal:
    """Knows where each few seconds of the log lie, and holds its events."""

    def __init__(self, folder: Path) -> None:
        self._log, self._index = folder / LOG, folder / INDEX
        self._whole: list[Block] = []  # those that can grow no more
        self._index_bytes = self._claimed_bytes = 0
        self.blocks: list[Block] = []
        self.cut_short = False  # the index speaks of more than the log holds
        self.refresh()

    def refresh(self) -> None:
        for line in read_lines(self._index, self._index_bytes):
            self._index_bytes += len(line)
            block, known_to = _vouched(self._log, line), self._whole[-1].end if self._whole else 0
            if block and block.start >= known_to:
                self._whole += (*self._scan(known_to, block.start), block)
            for claim in () if block else decode_lines([line], _BLOCKS):
                self._claimed_bytes = max(self._claimed_bytes, claim.end)
        size = self._log.stat().st_size if self._log.is_file() else 0
        self.cut_short = size < self._claimed_bytes
        rest = list(self._scan(self._whole[-1].end if self._whole else 0, size))
        self.blocks = [*self._whole, *rest]
        self._whole += rest[:-2]  # the index may yet come for the others

    @property
    def events(self) -> list[AnyEvent]:
        return [event for block in self.blocks for event in block.events]

    def read(self, block: Block) -> Iterator[AnyRecord]:
        return decode_lines(self._lines(block.start, block.end), _RECORDS)

    def _lines(self, start: int, end: int) -> Iterator[bytes]:
        for line in read_lines(self._log, start) if start < end else ():
            yield line
            if (start := start + len(line)) >= end:
                return

    def _scan(self, start: int, end: int) -> Iterator[Block]:
        block = _OpenBlock(start)
        for line in self._lines(start, end):
            records = list(decode_lines([line], _RECORDS))
            if block.full or any(isinstance(record, Started) for record in records):
                yield from block.finish(start)
                block = _OpenBlock(start)
            start += len(line)
            block.add(records)
        yield from block.finish(start)
