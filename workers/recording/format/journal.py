"""The append-only log and its index. The index only saves time: whatever it lacks is read from the log."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import msgspec

from workers.recording.format.disk import Sink, open_lines
from workers.recording.format.folder import INDEX, LOG
from workers.recording.format.records import AnyEvent, AnyRecord, Block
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
    if path.is_file():
        with path.open("rb") as file:
            file.seek(start)
            yield from _whole_lines(file)


def _whole_lines(file: BinaryIO) -> Iterator[bytes]:
    while (line := file.readline(MAX_LINE_BYTES)).endswith(b"\n") or len(line) == MAX_LINE_BYTES:
        yield line


class _OpenBlock:
    def __init__(self, start: int) -> None:
        self.start = start
        self._times_ms: list[int] = []
        self._events: list[AnyEvent] = []

    def add(self, records: Iterable[AnyRecord]) -> None:
        for record in records:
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
        self._block = _OpenBlock(0)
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
            self._files.append(open_lines(self._folder / LOG))
            self._files.append(open_lines(self._folder / INDEX))
            self._block = _OpenBlock(self._files[0].tell())
        log, index = self._files
        self.written_bytes += log.write(_encode_lines(self._waiting))
        log.check()
        log.check_in_place()
        self._block.add(self._waiting)
        self._waiting = []
        if self._block.full or end_block:
            index.write(_encode_lines(self._block.finish(log.tell())))
            index.check()
            self._block = _OpenBlock(log.tell())

    def close(self) -> None:
        while self._files:
            self._files.pop().close()


class Journal:
    """Knows where each few seconds of the log lie, and holds its events."""

    def __init__(self, folder: Path) -> None:
        self._log, self._index = folder / LOG, folder / INDEX
        self._indexed: list[Block] = []
        self._index_bytes = self._indexed_to = 0
        self.blocks: list[Block] = []
        self.cut_short = False  # the index knows of more than the log holds
        self.refresh()

    def refresh(self) -> None:
        for line in read_lines(self._index, self._index_bytes):
            self._index_bytes += len(line)
            for block in decode_lines([line], _BLOCKS):
                if block.start > self._indexed_to:
                    self._indexed += self._scan(self._indexed_to, block.start)
                self._indexed.append(block)
                self._indexed_to = block.end
        size = self._log.stat().st_size if self._log.is_file() else 0
        self.cut_short = size < self._indexed_to
        self.blocks = [*self._indexed, *self._scan(self._indexed_to, size)]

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
            start += len(line)
            block.add(decode_lines([line], _RECORDS))
            if block.full:
                yield from block.finish(start)
                block = _OpenBlock(start)
        yield from block.finish(start)
