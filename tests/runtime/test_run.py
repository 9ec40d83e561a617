import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

from tests.processes import PATIENCE_S, evader, survivors
from tests.videos import MjpegCamera, write_video
from workers.evaluation.station.launching import EVADER
from workers.ipc.ring import SHARED_MEMORY_FOLDER


def shared_files_of(processes):
    paths = {mapped.path for process in processes for mapped in process.memory_maps()}
    return [path for path in SHARED_MEMORY_FOLDER.iterdir() if str(path) in paths]


def test_a_file_is_run_to_its_end_with_an_event_for_each_frame(tmp_path):
    done = evader("run", "--source", write_video(tmp_path / "a.mp4", 30), "--events", "--json")

    *events, summary = map(json.loads, done.stdout.splitlines())
    tracks = [event for event in events if event["event"] == "track"]
    assert done.returncode == 0, done.stderr
    assert summary["frames"] > 0
    assert summary["frames"] + summary["dropped"] == tracks[-1]["frame"] - tracks[0]["frame"] + 1
    assert summary["fps"] > 0 < summary["latency_p95_ms"]
    assert set(tracks[0]) == {"event", "utc", "camera_name", "frame", "mode", "followed", "target", "camera", "tracks"}


def test_a_cut_off_file_is_run_as_far_as_it_goes_and_then_reported(tmp_path):
    path = write_video(tmp_path / "a.mkv", 60)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])

    done = evader("run", "--source", path, "--json")

    assert done.returncode == 2
    assert json.loads(done.stdout)["frames"] > 0
    assert done.stderr.count("is cut off") == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--source", "missing.mp4"], "missing.mp4 does not exist"),
        (["--source", "rtsp://admin:hunter2@127.0.0.1:port"], "malformed"),
        ([], "Give --source, or --site"),
        (["--site", "Roof"], "no site 'Roof'"),
        (["--source", "sim://moon"], "no scenario 'moon'"),
        (["--source", "sim://jink?width=7"], "width"),
        (["--source", "sim://jink", "--ptz", "visca+udp://127.0.0.1:9"], "leave out --ptz"),
        (["--source", "rtsp://127.0.0.1:9", "--ptz", "visca://admin:hunter2@127.0.0.1"], "not a control address"),
        (["--source", "sim://jink", "--profile", "fast"], "no profile 'fast'"),
        (["--source", "sim://jink", "--seconds", "nan"], "more than 0"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(arguments, cause):
    done = evader("run", *arguments)

    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr
    assert "hunter2" not in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="looks into Linux's shared-memory folder")
@pytest.mark.parametrize(("ending", "status"), [("SIGINT", 0), ("SIGTERM", 0), ("SIGKILL", -9)])
def test_however_it_ends_it_leaves_no_process_no_shared_memory_and_no_password(tmp_path, ending, status):
    with MjpegCamera() as camera:
        source = camera.url.replace("://", "://admin:hunter2@")
        command = [*EVADER, "run", "--source", source, "--record", tmp_path / "session", "--events"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as station:
            assert any('"event":"track"' in line for line in station.stdout)
            children = psutil.Process(station.pid).children(recursive=True)
            shared = shared_files_of(children)
            station.send_signal(getattr(signal, ending))
            output = station.stdout.read()

    assert station.returncode == status
    assert len(children) >= 5
    assert not survivors(children)
    assert shared
    assert not [path for path in shared if path.exists()]
    assert "Traceback" not in output
    assert "hunter2" not in output
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]


@pytest.mark.skipif(sys.platform != "linux", reason="shrinks a pipe as only Linux can")
def test_it_can_be_ended_while_nobody_reads_its_events():
    import fcntl

    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)))
    command = [*EVADER, "run", "--source", "sim://empty?width=320", "--events"]
    with subprocess.Popen(command, stdout=writer, stderr=subprocess.PIPE, text=True) as station:
        try:
            assert any("Video is arriving" in line for line in station.stderr)
            station.terminate()

            assert station.wait(PATIENCE_S) == 0
        finally:
            os.close(reader)
            os.close(writer)
