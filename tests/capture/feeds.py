"""Reads a feed as the capture stage does."""

import time
from contextlib import closing
from itertools import count

import pytest

from workers.capture.live import follow_live
from workers.capture.source import TIMEOUTS, check_source
from workers.model.frame import Frame
from workers.model.messages.video import VideoStatus


def watching(source, timeouts=TIMEOUTS):
    check_source(source)
    return closing(follow_live(source, count(), timeouts))


def until(feed, wanted):
    """All that the feed gives, up to the first item that is wanted."""
    items, deadline = [], time.monotonic() + 30
    while time.monotonic() < deadline:
        for item in next(feed):
            items.append(item)
            if wanted(item):
                return items
    pytest.fail(f"never came; the last were {items[-3:]}")


def is_frame(item):
    return isinstance(item, Frame)


def is_loss(item):
    return isinstance(item, VideoStatus) and not item.connected


def is_failure(item):
    return is_loss(item) and not item.waiting


def first_frame(source):
    with watching(source) as feed:
        return until(feed, is_frame)[-1]


def failure(source):
    with watching(source) as feed:
        return until(feed, is_failure)[-1]
