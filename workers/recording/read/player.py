"""Replay, with no window and no way to reach a camera."""

import math

from workers.model.geometry import clamp
from workers.recording.read.timeline import Gap
from workers.recording.reader import Moment, Session

SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)
PIXELS_PER_ADVANCE = 6 * 1920 * 1080  # at high speed the picture may trail, but the window never freezes
LONGEST_WAIT_S = 5.0  # longer gaps are jumped


class Player:
    """Call `advance` from a timer, and draw `moment`. It is None for a session without video."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.speed = 1.0
        self.playing = False
        self.moment: Moment | None = session.moment(0.0)
        self.position_s = self.moment.time_s if self.moment else 0.0
        self._advanced_s: float | None = None

    @property
    def gap(self) -> Gap | None:
        """Where the position lies in one, `moment` is an older picture."""
        return self.session.timeline.gap_at(self.position_s)

    def play(self) -> None:
        if self.position_s >= self.session.duration_s or self._neighbour_ms(1) is None:
            self.seek(self.session.timeline.video[0].start_s if self.session.timeline.video else 0.0)
        self.playing, self._advanced_s = True, None

    def play_from(self, time_s: float) -> None:
        """Unlike `play`, it never starts again from the beginning."""
        self.seek(time_s)
        self.playing = True

    def keep_pace(self, time_s: float) -> None:
        """Move without decoding, while something else shows the video."""
        self.position_s = time_s

    def reread(self) -> None:
        """For a frame about which the session has learned more."""
        self.moment = self.session.moment(self.position_s) or self.moment

    def pause(self) -> None:
        """On the frame that is showing."""
        if self.playing and self.moment and not self.gap:
            self.position_s = self.moment.time_s
        self.playing = False

    def toggle(self) -> None:
        if self.playing:
            self.pause()
        else:
            self.play()

    def change_speed(self, steps: int) -> None:
        """So many places up or down SPEEDS."""
        nearest = min(range(len(SPEEDS)), key=lambda index: abs(SPEEDS[index] - self.speed))
        self.speed = SPEEDS[max(0, min(nearest + steps, len(SPEEDS) - 1))]

    def seek(self, time_s: float) -> None:
        self._go(time_s, math.inf)
        self._advanced_s = None

    def scrub(self, time_s: float) -> None:
        """Seek without waiting: `moment` is a frame shortly before, and `advance` brings it up to the exact one."""
        self._go(time_s, PIXELS_PER_ADVANCE)
        self._advanced_s = None

    def step(self, frames: int) -> None:
        """Pause, and move exactly so many frames either way."""
        self.pause()
        for _ in range(abs(frames)):
            if (t_ms := self._neighbour_ms(frames)) is not None:
                self.seek(t_ms / 1000)

    def jump_to_mark(self, direction: int) -> None:
        """The next or previous mark, or start of a sighting."""
        timeline = self.session.timeline
        times_s = [*(mark.time_s for mark in timeline.marks), *(sighting.start_s for sighting in timeline.sightings)]
        # While playing, "previous" must get past the one that was just jumped to.
        slack_s = 0.5 * self.speed if self.playing and direction < 0 else 0.0
        if beyond := [time_s for time_s in times_s if (time_s - self.position_s) * direction > slack_s]:
            self.seek(min(beyond, key=lambda time_s: time_s * direction))

    def advance(self, now_s: float) -> bool:
        """Move on by the time that has passed on any steady clock. Returns whether `moment` is another frame."""
        if not self.playing:
            return self._go(self.position_s, PIXELS_PER_ADVANCE)
        elapsed_s = 0.0 if self._advanced_s is None else now_s - self._advanced_s
        self._advanced_s = now_s
        time_s = self.position_s + elapsed_s * self.speed
        if (gap := self.gap) and gap.length_s > LONGEST_WAIT_S * max(1.0, self.speed):
            time_s = max(time_s, gap.end_s)
        self.playing = time_s < self.session.duration_s
        return self._go(time_s, PIXELS_PER_ADVANCE if self.playing else math.inf)

    def _go(self, time_s: float, most_pixels: float) -> bool:
        self.position_s, shown = clamp(time_s, 0.0, self.session.duration_s), self.moment
        if shown is None or _time_ms(shown) != self.session.footage.nearest(round(self.position_s * 1000)):
            self.moment = self.session.moment(self.position_s, most_pixels) or shown
        return _time_ms(self.moment) != _time_ms(shown)

    def _neighbour_ms(self, direction: int) -> int | None:
        footage, position_ms = self.session.footage, round(self.position_s * 1000)
        shown_ms = footage.before(position_ms)
        if direction > 0:
            return footage.after(position_ms + 1)
        return None if shown_ms is None else footage.before(shown_ms - 1)


def _time_ms(moment: Moment | None) -> int | None:
    return None if moment is None else round(moment.time_s * 1000)
