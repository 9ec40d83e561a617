"""The chain of hashes in the log. Each seal holds the SHA-256 of the seal before it and of all the lines since."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from workers.recording.format.records import Sealed

_SEALS = msgspec.json.Decoder(Sealed)


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def seal_in(line: bytes) -> Sealed | None:
    try:
        return _SEALS.decode(line) if line.startswith(b'{"is":"sealed"') else None
    except msgspec.DecodeError, UnicodeError, RecursionError:
        return None


@dataclass(frozen=True, slots=True)
class ChainLink:
    after_ms: int  # the time of the seal before
    seal: Sealed
    whole: bool


class Chain:
    """Follows the log from its start, or from any seal."""

    def __init__(self) -> None:
        self.last: Sealed | None = None
        self.unsealed_bytes = 0
        self._running = hashlib.sha256()

    @property
    def digest(self) -> str:
        """What the next seal must hold."""
        return self._running.hexdigest()

    def add(self, data: bytes) -> None:
        self._running.update(data)
        self.unsealed_bytes += len(data)

    def follow(self, lines: Iterable[bytes]) -> list[ChainLink]:
        links = []
        for line in lines:
            if seal := seal_in(line):
                links.append(ChainLink(self.last.t_ms if self.last else 0, seal, seal.sha256 == self.digest))
                self.last, self.unsealed_bytes, self._running = seal, 0, hashlib.sha256(line)
            else:
                self.add(line)
        return links
