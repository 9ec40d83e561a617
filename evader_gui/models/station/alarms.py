"""The banner and its sounds: what is still unacknowledged, and when to sound it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from workers.model.messages.health import Tone

MUTE_S = 600.0
REPEAT_S = 15.0
INFO_S = 8.0
MOST_KEPT = 20


@dataclass(frozen=True, slots=True)
class Alarm:
    tone: Tone
    text: str
    over: bool = False  # the fault has cleared by itself


class Alarms:
    def __init__(self) -> None:
        self.faults: dict[str, str] = {}  # those that hold now, acknowledged or not
        self._waiting: dict[str, Alarm] = {}  # the newest last
        self._to_sound: list[Tone] = []
        self._sounded_s = -math.inf
        self._muted_until_s = -math.inf
        self._info, self._info_until_s = "", -math.inf

    def tell(self, tone: Tone, text: str, now_s: float, subject: str = "") -> None:
        """A newer alarm replaces an older one on the same subject, so that hours of them do not pile up."""
        if tone is Tone.INFO:
            self._info, self._info_until_s = text, now_s + INFO_S
            return
        subject = subject or (text if tone is Tone.FAULT else tone)
        self._waiting.pop(subject, None)
        self._waiting[subject] = Alarm(tone, text)
        if len(self._waiting) > MOST_KEPT:
            del self._waiting[next(iter(self._waiting))]
        self._to_sound.append(tone)

    def set_faults(self, faults: Mapping[str, str], now_s: float) -> None:
        """Take the faults that hold now, by subject. Each is announced when it begins."""
        for subject, text in faults.items():
            if subject not in self.faults:
                self.tell(Tone.FAULT, text, now_s, subject)
            elif subject in self._waiting:
                self._waiting[subject] = replace(self._waiting[subject], text=text)
        for subject in (self.faults.keys() - faults.keys()) & self._waiting.keys():
            self._waiting[subject] = replace(self._waiting[subject], over=True)
        self.faults = dict(faults)

    @property
    def current(self) -> Alarm | None:
        return self._waiting[self._top] if self._waiting else None

    @property
    def _top(self) -> str:
        return min(reversed(self._waiting), key=lambda subject: self._waiting[subject].over)

    @property
    def banner_text(self) -> str:
        if not (alarm := self.current):
            return ""
        more = len(self._waiting) - 1
        return f"{'Cleared: ' if alarm.over else ''}{alarm.text}{f'  (+{more} more)' if more else ''}"

    def info(self, now_s: float) -> str:
        return self._info if now_s < self._info_until_s else ""

    def acknowledge(self) -> None:
        if self._waiting:
            del self._waiting[self._top]

    def muted_for_s(self, now_s: float) -> float:
        return max(0.0, self._muted_until_s - now_s)

    def toggle_mute(self, now_s: float) -> None:
        self._muted_until_s = -math.inf if self.muted_for_s(now_s) else now_s + MUTE_S

    def sound_due(self, now_s: float) -> Tone | None:
        """Each alarm sounds as it comes, and the one on the banner again until it is acknowledged."""
        if self.muted_for_s(now_s):
            self._to_sound.clear()
            return None
        alarm = self.current
        if not self._to_sound and alarm and not alarm.over and now_s - self._sounded_s >= REPEAT_S:
            self._to_sound.append(alarm.tone)
        if not self._to_sound:
            return None
        self._sounded_s = now_s
        return self._to_sound.pop(0)
