"""Short forms of `evader evaluate sessions`, with real processes."""

import time

import psutil
import pytest

from workers.evaluation.station.sessions import crash, write_clip
from workers.evaluation.station.sessions_long import measure_opening
from workers.model.messages.recording import RecordingStatus
from workers.model.stage import Role
from workers.recording.reader import Session
from workers.runtime.station import Station
from workers.runtime.station_config import StationConfig


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clip") / "camera.mp4", (320, 180), 120)


def test_a_killed_station_leaves_a_session_that_plays_and_exports(clip, tmp_path):
    result = crash(str(clip), tmp_path, after_s=2.0)

    assert result.frames == result.exported > 0
    assert not Session(tmp_path / "session").timeline.closed


def test_a_killed_recorder_is_replaced_and_writes_on_in_the_same_session(clip, tmp_path):
    def await_write(station, after_s):
        while time.monotonic() < after_s + 90:
            statuses = [message for message in station.receive(0.1) if isinstance(message, RecordingStatus)]
            if any((status.last_write_s or 0) > after_s for status in statuses):
                return
        pytest.fail("nothing was written")

    with Station(StationConfig(str(clip), session=tmp_path)) as station:
        await_write(station, time.monotonic())
        psutil.Process(station.pids[Role.RECORDING]).kill()
        await_write(station, time.monotonic() + 0.1)
    session = Session(tmp_path)

    numbers = [moment.frame.number for moment in session.moments() if moment.frame.number >= 0]
    assert (len(session.timeline.runs), session.timeline.closed, session.damage) == (2, True, [])
    assert numbers == sorted(set(numbers))
    assert session.footage.parts[0].t_ms < session.timeline.runs[1].t_ms <= session.footage.parts[-1].t_ms


def test_a_long_session_seeks_exactly_in_the_memory_of_a_short_one(clip, tmp_path):
    short, long = (measure_opening(clip, tmp_path / str(seconds), seconds) for seconds in (20, 400))

    assert long.duration_s == pytest.approx(400, abs=0.2)
    assert long.memory_mb < 2 * short.memory_mb
