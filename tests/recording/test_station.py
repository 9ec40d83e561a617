"""Short forms of `evader evaluate sessions`, with real processes."""

import os
import signal
import subprocess
import time

import psutil
import pytest

from tests.recording.rig import Rig, encoded
from workers.archive.daily import DailyRecorder
from workers.evaluation.station.launching import EVADER
from workers.evaluation.station.sessions import crash, write_clip
from workers.evaluation.station.sessions_long import measure_opening
from workers.model.errors import BadInput
from workers.model.frame import RecentFrames
from workers.model.messages.recording import RecordingStatus
from workers.model.site import Site
from workers.model.stage import Role
from workers.recording.reader import Session
from workers.recording.stage import RecordingStage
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


def test_a_second_station_is_refused_a_folder_before_the_first_has_written_in_it(tmp_path):
    config = StationConfig("sim://empty", session=tmp_path / "s")
    first = Station(config)
    try:
        with pytest.raises(BadInput, match="Another Evader is recording"):
            Station(config)
    finally:
        first.close()


def test_two_windows_that_choose_one_name_get_a_session_each(tmp_path):
    def recorder(source):
        options = {"source": source, "utc_offset_s": lambda: 1.8e9}
        return DailyRecorder(
            lambda folder, resume: RecordingStage(folder, RecentFrames(), Site(), resume=resume, **options),
            *(tmp_path / "now", False, Site(), options["utc_offset_s"]),
        )

    recorders = [recorder("sim://empty"), recorder("sim://hover")]
    for each in recorders:
        each.step(0.0, [])
    for each in recorders:
        each.close()

    assert sorted([run.source for run in Session(each).timeline.runs] for each in tmp_path.iterdir()) == [
        ["sim://empty"],
        ["sim://hover"],
    ]


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="needs POSIX")
def test_closing_the_terminal_in_mid_export_leaves_nothing(tmp_path):
    rig = Rig(tmp_path / "s")
    for _ in range(10):
        rig.stream(encoded("h264", 200))
    rig.close()

    def as_from_a_terminal():
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    command = [*EVADER, "export", "s", "--out", "stick"]
    with subprocess.Popen(command, cwd=tmp_path, preexec_fn=as_from_a_terminal) as exporter:
        while not list(tmp_path.glob("stick/*/annotated.mp4")):
            assert exporter.poll() is None
            time.sleep(0.01)
        exporter.send_signal(signal.SIGHUP)

    assert [path.name for path in tmp_path.iterdir()] == ["s"]


def test_a_run_whose_disk_refused_video_says_so_by_its_exit_status(tmp_path):
    resource = pytest.importorskip("resource")
    command = [*EVADER, "run", "--source", "sim://empty?width=320", "--record", tmp_path / "s"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as station:
        next(line for line in station.stderr if "Video is arriving" in line)
        for worker in psutil.Process(station.pid).children():
            resource.prlimit(worker.pid, resource.RLIMIT_FSIZE, (0, 0))
        next(line for line in station.stderr if "NOT RECORDING" in line)
        station.terminate()

        assert "Some video was not recorded" in station.stderr.read()
    assert station.returncode == 1


def test_ctrl_c_while_the_workers_start_is_quiet(tmp_path):
    command = [*EVADER, "run", "--source", "sim://empty?width=320", "--record", tmp_path / "s"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0) as station:
        while len(psutil.Process(station.pid).children()) < 6:
            time.sleep(0.01)
        time.sleep(0.2)
        os.killpg(station.pid, signal.SIGINT)

        assert "Traceback" not in station.stderr.read()
    assert station.returncode == 0
