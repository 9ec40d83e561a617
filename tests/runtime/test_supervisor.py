"""The supervisor's own faults. Its workers are left out, but for one that does nothing."""

import multiprocessing
import threading
import time
from multiprocessing import resource_sharer

import pytest

from tests.processes import hear
from workers.model.messages.health import Notice
from workers.model.stage import Role
from workers.runtime import supervisor
from workers.runtime.router import WorkerId
from workers.runtime.station import Station
from workers.runtime.station_config import StationConfig


@pytest.fixture
def station(monkeypatch):
    monkeypatch.setattr(supervisor, "workers_for", lambda _: [WorkerId("main", Role.TARGETING)])
    monkeypatch.setattr(supervisor, "RETRY_S", 0.1)
    with Station(StationConfig("sim://empty")) as station:
        yield station


def says(words):
    return lambda said: isinstance(said, Notice) and words in said.text


def await_another(station, pid):
    deadline_s = time.monotonic() + 60
    while station.pids.get(Role.TARGETING, pid) == pid:
        assert time.monotonic() < deadline_s
        time.sleep(0.02)


def test_a_worker_that_cannot_be_killed_is_replaced_and_left_behind(station, monkeypatch):
    (child,) = station._supervisor._children.values()
    kill, child.process.kill = child.process.kill, lambda: None  # as when it waits on a dead disk
    monkeypatch.setattr(child.link, "receive", lambda: setattr(child.link, "broken", True) or [])
    child.heard_s -= 1000
    try:
        hear(station, says("stalled"))
        await_another(station, child.process.pid)

        assert child.process not in multiprocessing.active_children()
    finally:
        kill()


def test_a_worker_that_cannot_be_started_is_announced_and_tried_again(station, monkeypatch):
    def refuse(_):
        raise BlockingIOError

    (child,) = station._supervisor._children.values()
    with monkeypatch.context() as patch:
        patch.setattr(type(child.process), "start", refuse)
        child.process.kill()
        hear(station, says("supervisor met a fault"))

    await_another(station, child.process.pid)


def test_a_supervisor_that_hangs_is_announced(station, monkeypatch):
    freed = threading.Event()
    monkeypatch.setattr(supervisor, "STUCK_S", 0.3)
    monkeypatch.setattr(station._supervisor, "_check", lambda _: freed.wait(60))

    assert hear(station, says("supervisor is stuck"))
    freed.set()


def test_a_worker_that_ends_as_it_starts_leaves_no_pipe_half_handed_over(monkeypatch):
    workers = [WorkerId("", role) for role in (Role.TARGETING, Role.CUES)]
    monkeypatch.setattr(supervisor, "workers_for", lambda _: workers)
    unfetched = set(resource_sharer._resource_sharer._cache)

    with Station(StationConfig("sim://empty")) as station:
        for child in station._supervisor._children.values():
            child.process.kill()

    assert set(resource_sharer._resource_sharer._cache) == unfetched


@pytest.mark.parametrize(
    ("status", "used_s", "silent_s", "spared"),
    [("running", 0.1, 6, True), ("running", 5, 6, False), ("stopped", 0, 6, False), ("running", 0, 61, False)],
)
def test_a_silent_worker_is_spared_only_while_it_waits_for_a_core(monkeypatch, status, used_s, silent_s, spared):
    times = iter([(2.0, 1.0), (2.0 + used_s, 1.0)])
    monkeypatch.setattr("psutil.Process.cpu_times", lambda _: next(times))
    monkeypatch.setattr("psutil.Process.status", lambda _: status)
    child = supervisor._Child(multiprocessing.current_process(), None, None, heard_s=time.monotonic() - silent_s)

    child.waits_for_a_core()

    assert child.waits_for_a_core() == spared
