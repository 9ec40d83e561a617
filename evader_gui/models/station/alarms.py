"""The banner and its sounds: what is still unacknowledged, and when to sound it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from workers.model.messages.health import Tone

MUTE_S = 600.0
REPEAT_S = 15.0
INFO_S = 8.0
TOGETHER_S = 10.0  # causes that appear within this of each other are one event, as when a cable is pulled
MOST_KEPT = 20


@dataclass(frozen=True, slots=True)
class Alarm:
    tone: Tone
    text: str
    subject: str
    over: bool = False  # the fault has cleared by itself


@dataclass(frozen=True, slots=True)
class LastingFault:
    text: str
    ending: str  # what to say once it is over
    causes: frozenset[str] = frozenset()  # one more that comes later is announced again
    stage: str = ""  # and so is each new stage


class Alarms:
    def __init__(self) -> None:
        self.faults: dict[str, LastingFault] = {}  # those that hold now, acknowledged or not
        self._announced_s: dict[str, float] = {}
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
        self.withdraw(subject)
        self._waiting[subject] = Alarm(tone, text, subject)
        if len(self._waiting) > MOST_KEPT:
            self.withdraw(next(iter(self._waiting)))
        self._to_sound.append(tone)

    def waits(self, subject: str) -> bool:
        return subject in self._waiting

    def reword(self, subject: str, text: str, over: bool = False) -> None:
        if alarm := self._waiting.get(subject):
            self._waiting[subject] = replace(alarm, text=text, over=over)

    def withdraw(self, subject: str) -> None:
        self._waiting.pop(subject, None)

    def clear(self) -> None:
        """What they were about has been closed. Muting lasts."""
        self.faults, self._waiting, self._to_sound, self._info = {}, {}, [], ""

    def set_faults(self, faults: Mapping[str, LastingFault], now_s: float) -> None:
        """Take the faults that hold now, by subject. Each is announced when it begins, and when it gets worse."""
        for subject, fault in faults.items():
            before = self.faults.get(subject)
            later = before and fault.causes - before.causes and now_s - self._announced_s[subject] > TOGETHER_S
            if before is None or later or fault.stage != before.stage:
                self._announced_s[subject] = now_s
                self.tell(Tone.FAULT, fault.text, now_s, subject)
            else:
                self.reword(subject, fault.text)
        for subject in self.faults.keys() - faults.keys():
            self.reword(subject, self.faults[subject].ending, over=True)
        self.faults = dict(faults)

    @property
    def current(self) -> Alarm | None:
        return min(reversed(self._waiting.values()), key=lambda alarm: alarm.over, default=None)

    @property
    def banner_text(self) -> str:
        if not (alarm := self.current):
            return ""
        more = len(self._waiting) - 1
        return f"{alarm.text}{f'  (+{more} more)' if more else ''}"

    def info(self, now_s: float) -> str:
        return self._info if now_s < self._info_until_s else ""

    def acknowledge(self) -> None:
        if alarm := self.current:
            self.withdraw(alarm.subject)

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
