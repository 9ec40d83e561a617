import shutil
import socket
import subprocess
import threading
import time
from contextlib import closing
from itertools import count

import psutil
import pytest

from tests.capture.feeds import is_frame, is_loss, until
from tests.processes import survivors
from tests.videos import MjpegCamera, index_of, write_video
from workers.capture.feeds import play_file
from workers.capture.live import follow_live
from workers.capture.relay import playlist_for
from workers.capture.source import check_source
from workers.evaluation.station.launching import EVADER
from workers.evaluation.station.streaming import free_port, streamed
from workers.model.errors import BadInput
from workers.model.messages.video import FrameReady, VideoPacket


@pytest.mark.parametrize("fault", ["off", "frozen"])
def test_video_returns_by_itself_and_may_have_another_size(fault):
    with MjpegCamera() as camera, closing(follow_live(camera.url, count())) as feed:
        before = until(feed, is_frame)[-1]
        camera.state = fault
        until(feed, is_loss)
        camera.state, camera.size = "on", (320, 180)
        after = until(feed, is_frame)[-1]

    assert (before.size, after.size) == ((160, 120), (320, 180))
    assert after.number > before.number


def test_the_size_may_change_within_one_connection():
    with MjpegCamera() as camera, closing(follow_live(camera.url, count())) as feed:
        until(feed, is_frame)
        camera.size = (320, 180)
        items = until(feed, lambda item: is_frame(item) and item.size == (320, 180))

    assert not any(map(is_loss, items))


def test_a_reader_that_cannot_keep_up_skips_to_the_present():
    with MjpegCamera(fps=100) as camera, closing(follow_live(camera.url, count())) as feed:
        packets = frames = 0
        while packets < frames + 20:
            items = until(feed, is_frame)
            packets += sum(isinstance(item, VideoPacket) for item in items)
            frames += 1
            time.sleep(0.03)
            assert frames < 500


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
def test_a_camera_that_is_off_is_reported_once_and_without_its_password(scheme, capfd):
    source = f"{scheme}://admin:hunter2@127.0.0.1:{free_port()}/live?token=hunter3"
    with closing(follow_live(source, count())) as feed:
        said = until(feed, is_loss) + [item for _ in range(3) for item in next(feed)]

    assert len(said) == 1
    assert "Connection refused" in said[0].text
    assert "hunter" not in said[0].text + "".join(capfd.readouterr())


def test_udp_video_is_taken_on_loopback_alone(tmp_path):
    data, port, done = write_video(tmp_path / "a.ts", 90).read_bytes(), free_port(), threading.Event()

    def send():
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            for at in count(188 * 9, 188 * 2):
                sender.sendto(data[at % len(data) :][: 188 * 2], ("127.0.0.1", port))
                if done.wait(0.01):
                    return

    threading.Thread(target=send, daemon=True).start()
    with closing(follow_live(f"udp://127.0.0.1:{port}", count())) as feed:
        frame = until(feed, is_frame)[-1]
        bound = {link.laddr.ip for link in psutil.Process().net_connections("udp") if link.laddr.port == port}
    done.set()

    assert frame.size == (160, 120)
    assert bound == {"127.0.0.1"}


@pytest.mark.skipif(not shutil.which("mediamtx"), reason="needs mediamtx")
def test_rtsp_video_returns_when_its_server_does(tmp_path):
    clip, port = write_video(tmp_path / "a.mp4", options={"bf": "0"}), free_port()
    with closing(follow_live(f"rtsp://127.0.0.1:{port}/camera", count())) as feed:
        for _ in range(2):
            with streamed(clip, port):
                items = until(feed, lambda item: isinstance(item, VideoPacket) and item.format and item.format.width)
                indices = [index_of(until(feed, is_frame)[-1]) for _ in range(3)]
            until(feed, is_loss)

            assert (items[-1].format.codec, items[-1].format.width) == ("h264", 160)
            assert indices == [(indices[0] + step) % 60 for step in range(3)]


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_srt_video_arrives_and_its_passphrase_is_in_no_command_line(tmp_path):
    url = f"srt://127.0.0.1:{free_port()}?passphrase=hunter2hunter2"
    clip = write_video(tmp_path / "a.mp4", options={"bf": "0"})
    serve = ["ffmpeg", "-v", "quiet", "-re", "-stream_loop", "-1", "-i", clip, "-c", "copy", "-f", "mpegts"]
    with closing(follow_live(url, count())) as feed:
        assert "hunter2" not in until(feed, is_loss)[-1].text
        with subprocess.Popen([*serve, f"{url}&mode=listener"], stdin=subprocess.DEVNULL) as camera:
            try:
                frame = until(feed, is_frame)[-1]
                ours = [child.cmdline() for child in psutil.Process().children() if child.pid != camera.pid]
            finally:
                camera.kill()
        until(feed, is_loss)

    assert frame.size == (160, 120)
    assert "concat" in str(ours)
    assert "hunter2" not in str(ours)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_an_srt_listener_that_nobody_calls_frees_its_port_when_evader_is_killed():
    source = f"srt://127.0.0.1:{free_port()}?mode=listener"
    with subprocess.Popen([*EVADER, "doctor", "--source", source]) as evader:
        while not (relays := [each for each in psutil.Process(evader.pid).children() if each.net_connections("udp")]):
            assert evader.poll() is None
            time.sleep(0.05)
        evader.kill()

    assert not survivors(relays)


def test_srt_asks_nothing_of_a_playlist_that_ffmpeg_4_lacks():
    assert [line.split()[0] for line in playlist_for("srt://127.0.0.1:9000").splitlines()] == ["file"]


def test_a_device_that_is_not_plugged_in_is_waited_for():
    with closing(follow_live("97", count())) as feed:
        assert until(feed, is_loss)[-1].text.startswith("No video from camera 97: ")


def test_a_file_plays_whole_and_each_frame_names_its_packet(tmp_path):
    path = write_video(tmp_path / "a.mp4", 20, options={"bf": "2"})

    items = until(play_file(path, count(7)), is_loss)

    packets = [item for item in items if isinstance(item, VideoPacket)]
    announced = [item for item in items if isinstance(item, FrameReady)]
    assert [index_of(item) for item in items if is_frame(item)] == list(range(20))
    assert [ready.frame for ready in announced] == list(range(7, 27))
    assert sorted(packet.pts for packet in packets) == [packets[ready.packet].pts for ready in announced]
    assert [ready.file_s for ready in announced] == pytest.approx([index / 30 for index in range(20)])
    assert (packets[0].format.codec, packets[1].format) == ("h264", None)
    assert (items[-1].ended, items[-1].text) == (True, "")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("rtsp://", "does not name a host"),
        ("rtsp://admin:hunter2@", "does not name a host"),
        ("rtsp://admin:hunter2@127.0.0.1:99999/", "port"),
        ("rtsp://admin:hunter2/x@127.0.0.1/", "%2F"),
        ("rtsp://[::1", "malformed"),
        ("rtsp:/admin:hunter2@127.0.0.1", "neither a file nor an address"),
        ("admin:hunter2@127.0.0.1/live", "neither a file nor an address"),
        ("ftp://admin:hunter2@127.0.0.1/a.mp4", "no video address"),
        ("udp://127.0.0.1", "needs a port"),
        ("rtsps://admin:hunter2@127.0.0.1/live#trust=yes", "64 hexadecimal digits"),
        ("missing.sdp", "does not exist"),
        ("", "neither a file nor an address"),
    ],
)
def test_a_malformed_address_is_refused_without_showing_its_password(source, cause):
    with pytest.raises(BadInput, match=cause) as problem:
        check_source(source)

    assert "hunter2" not in str(problem.value)
