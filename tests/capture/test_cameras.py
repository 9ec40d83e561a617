"""Network cameras and downlinks with the habits of real ones."""

from itertools import count

import av
import psutil
import pytest

from tests.capture.feeds import failure, first_frame, is_failure, is_frame, is_loss, until, watching
from tests.rtsp import RtspCamera, description, downlink, rtp_frames
from tests.videos import MjpegCamera, self_signed, write_video
from workers.capture.feeds import Pace, play_file
from workers.evaluation.station.streaming import free_port
from workers.runtime.diagnosis import doctor

SIZE = 160, 120
CODERS = {
    "H264": {"options": {"bf": "0"}},
    "H265": {"codec": "libx265", "options": {"x265-params": "log-level=none:bframes=0:open-gop=0"}},
}


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    return rtp_frames(write_video(tmp_path_factory.mktemp("rtp") / "a.h264", **CODERS["H264"]))


@pytest.mark.parametrize("digest", ["MD5", "SHA-256"])
def test_either_digest_login_works(frames, digest):
    with RtspCamera(frames, "hunter2", digest) as camera:
        assert first_frame(camera.url("hunter2")).size == SIZE
        assert camera.refused_logins == 0


def test_a_mistyped_password_is_tried_once_and_named_as_the_cause(frames):
    with RtspCamera(frames, "hunter2") as camera, watching(camera.url("hunter3")) as feed:
        status = until(feed, is_failure)[-1]
        later = [item for _ in range(4) for item in next(feed)]

        assert (camera.refused_logins, later) == (1, [])
    assert "refused the login" in status.text
    assert "hunter" not in status.explanation


def test_a_camera_that_takes_six_seconds_to_answer_is_waited_for(frames):
    with RtspCamera(frames, answers_after_s=6) as camera, watching(camera.url()) as feed:
        items = until(feed, is_frame)

    [status] = filter(is_loss, items)
    assert status.waiting
    assert "no answer yet" in status.text
    assert "cable" not in status.advice


def test_the_doctor_waits_for_a_late_keyframe_and_says_why(tmp_path):
    clip = write_video(tmp_path / "a.h264", 240, options={"g": "240", "bf": "0", "sc_threshold": "0"})
    with RtspCamera(rtp_frames(clip), first=1) as camera:
        video, start = doctor.examine(camera.url(), None)

    assert video.level != "fault"
    assert "waiting for a keyframe" in start.text
    assert "keyframe interval" in start.advice


def test_a_camera_that_refuses_tcp_is_read_over_udp(frames):
    with RtspCamera(frames, transport="UDP") as camera:
        assert first_frame(camera.url()).size == SIZE


def test_a_camera_that_refuses_both_transports_is_named_for_it(frames):
    with RtspCamera(frames, transport="multicast only") as camera:
        assert "by TCP and by UDP" in failure(camera.url()).text


@pytest.mark.parametrize("form", ["rtp", "udp", "sdp"])
@pytest.mark.parametrize("codec", CODERS)
def test_a_downlink_in_rtp_plays_and_is_taken_on_loopback_alone(tmp_path, codec, form):
    port, clip = free_port(), write_video(tmp_path / f"a.{codec.lower()}", 20, **CODERS[codec])
    (tmp_path / "link.sdp").write_text(description(port, codec))
    source = str(tmp_path / "link.sdp") if form == "sdp" else f"{form}://127.0.0.1:{port}"

    with downlink(rtp_frames(clip), port), watching(source) as feed:
        frame = until(feed, is_frame)[-1]
        bound = {link.laddr.ip for link in psutil.Process().net_connections("udp") if 0 <= link.laddr.port - port <= 1}

    assert (frame.size, bound) == (SIZE, {"127.0.0.1"})


def test_a_silent_port_gets_advice_that_names_rtp():
    assert "RTP" in failure(f"udp://127.0.0.1:{free_port()}").advice


def test_mjpeg_with_no_opening_boundary_plays():
    with MjpegCamera(boundary_first=False) as camera:
        assert first_frame(camera.url).size == SIZE


@pytest.fixture(params=["rtsps", "https"])
def secure(request, frames, tmp_path):
    """A camera behind TLS: its address, its certificate's fingerprint, and the camera."""
    context, fingerprint = self_signed(tmp_path)
    rtsp = request.param == "rtsps"
    with RtspCamera(frames, "hunter2", tls=context) if rtsp else MjpegCamera(tls=context) as camera:
        yield camera.url("hunter2") if rtsp else camera.url, fingerprint, camera


def test_an_unknown_certificate_is_named_and_can_be_trusted(secure):
    url, fingerprint, camera = secure

    status = failure(url)

    assert "certificate is not trusted" in status.text
    assert (status.certificate, camera.requests) == (fingerprint, 0)
    assert first_frame(url + status.advice.split()[-1]).size == SIZE


def test_trusting_one_certificate_trusts_no_other(secure):
    url, fingerprint, camera = secure

    status = failure(f"{url}#trust={'0' * 64}")

    assert "not the one that was trusted" in status.text
    assert (status.certificate, camera.requests) == (fingerprint, 0)


def test_a_certificate_that_the_system_knows_needs_no_trusting(secure, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "camera.pem"))

    assert first_frame(secure[0]).size == SIZE


def test_a_slow_camera_is_remarked_on_once_and_a_hold_up_never():
    def remarks(gaps_s):
        pace, now_s = Pace(), 0.0
        return [pace.status(now_s).text for gap_s in gaps_s if pace.note(now_s := now_s + gap_s)]

    assert remarks([0.04] * 9 + [2.0] + [0.04] * 9) == []
    assert remarks([1.0] * 20 + [0.04] * 9) == ["The video is too slow to track: a frame every 1.0 s.", ""]


def test_a_fault_of_evaders_own_is_never_blamed_on_the_camera(tmp_path, monkeypatch):
    def incompatible(*_, **__):
        raise TypeError("open() got an unexpected keyword argument 'novel'")

    clip = write_video(tmp_path / "a.mp4", 5)
    monkeypatch.setattr(av, "open", incompatible)
    monkeypatch.setattr(doctor, "PATIENCE_S", 1)

    [finding] = doctor.examine(f"rtsp://127.0.0.1:{free_port()}/live", None)
    status = until(play_file(clip, count()), is_loss)[-1]

    for said in (f"{finding.text} {finding.advice}", status.explanation):
        assert "Evader itself failed (TypeError" in said
        assert "cable" not in said
