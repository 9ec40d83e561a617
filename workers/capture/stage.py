"""Puts a feed's frames where the other stages can read them."""

from collections.abc import Sequence

from workers.capture.feeds import Feed
from workers.model.frame import Frame, Frames
from workers.model.messages.health import Begin
from workers.model.stage import Message


class CaptureStage:
    """The one stage whose step waits: its source sets the pace."""

    def __init__(self, feed: Feed, frames: Frames) -> None:
        self._feed, self._frames = feed, frames
        self._begun = False

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        self._begun |= any(isinstance(message, Begin) for message in inbox)
        messages = []
        for item in next(self._feed) if self._begun else ():
            if isinstance(item, Frame):
                self._frames.put(item)
            else:
                messages.append(item)
        return messages

    def close(self) -> None:
        self._feed.close()
