"""Puts a feed's frames where the other stages can read them."""

import time
from collections.abc import Sequence

from workers.capture.feeds import Feed
from workers.model.frame import Frame, Frames
from workers.model.messages.health import Begin
from workers.model.stage import Message

IDLE_S = 0.02  # the other workers need the cores to start


class CaptureStage:
    """The one stage whose step waits: its source sets the pace."""

    def __init__(self, feed: Feed, frames: Frames) -> None:
        self._feed, self._frames = feed, frames
        self._begun = False

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        self._begun |= any(isinstance(message, Begin) for message in inbox)
        if not self._begun:
            time.sleep(IDLE_S)
            return []
        messages = []
        for item in next(self._feed):
            if isinstance(item, Frame):
                self._frames.put(item)
            else:
                messages.append(item)
        return messages

    def close(self) -> None:
        self._feed.close()
