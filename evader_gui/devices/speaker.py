"""The three alarm sounds."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pygame

from workers.model.messages.health import Tone

RATE_HZ = 22050
TUNES = {  # (hertz, seconds) for each note: a sighting rises, a loss falls, a fault pulses
    Tone.SIGHTING: ((880, 0.11), (1175, 0.11), (1760, 0.28)),
    Tone.LOSS: ((880, 0.22), (587, 0.45)),
    Tone.FAULT: ((440, 0.16), (0, 0.07), (440, 0.16), (0, 0.07), (440, 0.16)),
}


def samples(tone: Tone) -> np.ndarray:
    notes = []
    for pitch_hz, length_s in TUNES[tone]:
        time_s = np.arange(int(length_s * RATE_HZ)) / RATE_HZ
        fade = np.minimum(1.0, np.minimum(time_s, length_s - time_s) / 0.01)
        phase = 2 * np.pi * pitch_hz * time_s
        notes.append(fade * (0.7 * np.sin(phase) + 0.25 * np.sin(3 * phase)))  # the overtone carries on small speakers
    return (np.concatenate(notes) * 32767).astype(np.int16)


@contextmanager
def _quietly() -> Iterator[None]:
    """ALSA prints a screenful when it finds no card, and the checklist says that better."""
    if sys.stderr is None:
        yield
        return
    with os.fdopen(os.dup(2), "wb") as kept, Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(kept.fileno(), 2)


class Speaker:
    """Silent, and no worse, on a machine with no sound device."""

    def __init__(self) -> None:
        self._sounds: dict[Tone, pygame.mixer.Sound] = {}
        try:
            with _quietly():
                pygame.mixer.init(RATE_HZ, -16, 1, 2048, allowedchanges=0)
        except pygame.error:
            return
        self._sounds = {tone: pygame.mixer.Sound(buffer=samples(tone).tobytes()) for tone in TUNES}

    @property
    def works(self) -> bool:
        return bool(self._sounds)

    def play(self, tone: Tone) -> None:
        if self.works:
            pygame.mixer.Channel(0).queue(self._sounds[tone])

    def close(self) -> None:
        self._sounds.clear()
        pygame.mixer.quit()
