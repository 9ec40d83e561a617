import multiprocessing
import subprocess
import sys

import numpy as np
import pytest

from workers.ipc.link import BACKLOG, PipeLink
from workers.ipc.ring import PREFIX, SHARED_MEMORY_FOLDER, SLOTS, FrameRing
from workers.model.frame import Frame, planes_of


def flat(number, size=(320, 240)):
    return Frame(number, number / 30, *planes_of(np.full(size[0] * size[1] * 3 // 2, number % 256, np.uint8), size))


@pytest.fixture
def ring():
    ring = FrameRing()
    yield ring
    ring.close()


def test_frames_come_back_at_their_own_size_until_overwritten(ring):
    assert ring.newest() is None
    for number in range(SLOTS + 2):
        ring.put(flat(number, (64 + 2 * number, 48)))

    assert ring.get(1) is None
    assert (ring.get(2).size, ring.get(2).time_s, ring.get(2).v.max()) == ((68, 48), 2 / 30, 2)
    assert ring.newest().number == ring.next_number - 1 == SLOTS + 1


def write_for_ever(name):
    ring = FrameRing(name)
    while True:
        ring.put(flat(ring.next_number))


def test_a_reader_never_gets_a_torn_frame_even_from_a_killed_writer(ring):
    writer = multiprocessing.get_context("spawn").Process(target=write_for_ever, args=(ring.name,), daemon=True)
    writer.start()
    whole = 0
    while whole < 2000:
        if frame := ring.get(ring.next_number - SLOTS + 1):  # the slot that is about to be reused
            assert frame.y.min() == frame.y.max() == frame.v.min() == frame.v.max() == frame.number % 256
            whole += 1
    writer.kill()
    writer.join()

    last = ring.newest()
    assert last.y.min() == last.v.max() == last.number % 256


@pytest.mark.skipif(not SHARED_MEMORY_FOLDER.is_dir(), reason="only Linux lists shared memory")
def test_the_ring_of_a_dead_station_is_swept_and_a_live_one_kept(ring):
    with subprocess.Popen([sys.executable, "-c", ""]) as gone:
        left = SHARED_MEMORY_FOLDER / f"{PREFIX}-{gone.pid}-abcdef"
    left.touch()

    FrameRing().close()

    assert not left.exists()
    assert (SHARED_MEMORY_FOLDER / ring.name).exists()


def test_a_stalled_reader_holds_nobody_up_and_gets_the_newest_when_it_wakes():
    near, far = map(PipeLink, multiprocessing.Pipe())
    for number in range(5 * BACKLOG):
        near.send([(number, bytes(1000))])
    near.close()

    numbers = []
    while not far.broken:
        numbers += [number for number, _ in far.receive()]
    far.close()

    assert numbers == sorted(numbers)
    assert numbers[-1] == 5 * BACKLOG - 1
    assert len(numbers) < 2 * BACKLOG
