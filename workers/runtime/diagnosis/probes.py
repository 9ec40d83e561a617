"""The doctor's eye on the video, and its hand on the camera."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from itertools import count

from workers.capture.faults import explain
from workers.model.driver import Drive, Driver, LinkState, Reading
from workers.model.frame import Frame
from workers.model.messages.video import VideoStatus
from workers.runtime.sources import open_feed
from workers.runtime.station_config import StationConfig
from workers.tracking.background import Background

_CLOSING_S = 7.0  # longer than a read can take


class VideoProbe:
    """Watches the source from a thread, so that the camera can be moved meanwhile."""

    def __init__(self, plan: StationConfig) -> None:
        self.times_s: list[float] = []
        self.size = (0, 0)
        self.status: VideoStatus | None = None
        self.awaited: VideoStatus | None = None  # what the first picture was last kept waiting by
        self.shifts: list[float] = []  # the scenery's leftward steps, in picture widths
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, args=(plan,), daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._done.set()
        self._thread.join(_CLOSING_S)

    def _watch(self, plan: StationConfig) -> None:
        try:
            self._read(plan)
        except Exception as error:
            fault = explain(error)
            self.status = VideoStatus(time.monotonic(), False, f"{fault.reason}.", ended=True, advice=fault.advice)

    def _read(self, plan: StationConfig) -> None:
        background = Background()
        with closing(open_feed(plan, count())) as feed:
            while not self._done.is_set():
                for item in next(feed):
                    if isinstance(item, VideoStatus):
                        self.status = item
                        self.awaited = item if item.waiting else self.awaited
                    elif isinstance(item, Frame):
                        self.size = item.size
                        self.times_s.append(item.time_s)
                        if motion := background.step(item.y):
                            self.shifts.append(-motion.dx / item.size[0])


class ControlProbe:
    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self.state: LinkState | None = None
        self.readings: list[Reading] = []

    @property
    def up(self) -> bool:
        return self.state is not None and self.state.up

    @property
    def pan_deg(self) -> float | None:
        return next((each.pan_deg for each in reversed(self.readings) if each.pan_deg is not None), None)

    def run(self, seconds: float, pan: int = 0, until: Callable[[], bool] = bool) -> None:
        end_s = time.monotonic() + seconds
        while (now_s := time.monotonic()) < end_s and not until():
            self.driver.drive(Drive(pan), now_s)
            for event in self.driver.poll(now_s):
                if isinstance(event, LinkState):
                    self.state = event
                elif isinstance(event, Reading):
                    self.readings.append(event)
            time.sleep(0.01)
