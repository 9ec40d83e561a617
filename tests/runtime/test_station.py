import time

import psutil
import pytest

from tests.processes import hear, survivors
from workers.model.messages.control import ControlStatus, Mode
from workers.model.messages.health import Notice, Tone
from workers.model.messages.operator import HandBack, Stop
from workers.model.messages.recording import RecordingStatus
from workers.model.messages.tracking import TrackingReport
from workers.model.stage import Role
from workers.recording.reader import Session
from workers.runtime.processes import PROCESSES
from workers.runtime.station import Station
from workers.runtime.station_config import StationConfig

USUAL = [role for role in PROCESSES if role not in (Role.CUES, Role.MOUNT, Role.PAGE, Role.ALERTS)]


@pytest.fixture(scope="module")
def station(tmp_path_factory):
    with Station(StationConfig("sim://hover", session=tmp_path_factory.mktemp("station") / "session")) as station:
        yield station
        workers = [psutil.Process(pid) for pid in station.pids.values()]
    assert not survivors(workers)
    assert Session(station.plan.session).timeline.closed


def await_working(station):
    """Every stage has handled a frame that arrived after this call."""
    since_s = time.monotonic()
    hear(station, lambda said: isinstance(said, TrackingReport) and (said.searched_s or 0) > since_s)
    hear(station, lambda said: isinstance(said, RecordingStatus) and (said.last_write_s or 0) > since_s)
    return hear(station, lambda said: isinstance(said, ControlStatus) and (said.frame_time_s or 0) > since_s)


def is_fault_of(role):
    return lambda said: isinstance(said, Notice) and said.tone is Tone.FAULT and f"{role} worker" in said.text


def test_the_camera_finds_a_drone_and_zooms_in_on_it(station):
    status = hear(
        station, lambda said: isinstance(said, ControlStatus) and said.mode is Mode.FOLLOWING and said.zoom > 3
    )

    assert set(station.pids) == set(USUAL)
    assert status.target.apart_deg(status.pose.bearing) < status.pose.fov_deg / 4
    assert station.frames.newest().size == (1280, 720)


@pytest.mark.parametrize("role", USUAL)
def test_a_killed_worker_comes_back_and_manual_stays_manual(station, role):
    station.send(Stop())
    before = hear(station, lambda said: isinstance(said, ControlStatus) and said.mode is Mode.MANUAL and said.frame)
    others = station.pids

    psutil.Process(killed := others.pop(role)).kill()
    hear(station, is_fault_of(role))
    after = await_working(station)

    assert station.pids[role] != killed
    assert others.items() <= station.pids.items()
    assert after.frame > before.frame
    assert after.mode is Mode.MANUAL
    station.send(HandBack())
    hear(station, lambda said: isinstance(said, ControlStatus) and said.mode is not Mode.MANUAL)


def test_a_stalled_worker_is_replaced(station):
    stalled = psutil.Process(station.pids[Role.TRACKING])
    stalled.suspend()

    assert "stalled" in hear(station, is_fault_of(Role.TRACKING)).text
    await_working(station)
    assert not survivors([stalled])
