"""What the window says when video fails."""

from tests.videos import MjpegCamera, self_signed
from workers.alerts import health
from workers.alerts.health import Level
from workers.alerts.status import StationStatus
from workers.capture.feeds import Pace
from workers.model.messages.video import FrameReady, VideoStatus


def test_a_cameras_own_certificate_is_named_as_the_cause_and_trusted_with_one_button(open_window, tmp_path):
    context, fingerprint = self_signed(tmp_path)
    with MjpegCamera(tls=context) as camera:
        operator = open_window()
        operator.tap("F3")
        operator.type("Video address", camera.url)
        operator.press("Test video")
        operator.until(lambda: "certificate is not trusted" in operator.window.drawer.answer.text())

        operator.press("Trust this certificate")
        operator.press("Connect")
        operator.until_ready()

        assert operator.state.live.setup.source == f"{camera.url}#trust={fingerprint}"


def test_one_frame_a_second_is_one_fault_and_not_a_loss_every_second():
    status, pace, faults = StationStatus(0.0), Pace(), set()
    for second in range(20):
        status.take([FrameReady(second, second, 160, 120), *([pace.status(second)] if pace.note(second) else [])])
        if second >= 2:
            faults |= {health.picture(status, second + tenths / 10).fault for tenths in range(10)}

    assert [fault.partition(":")[0] for fault in faults] == ["The video is too slow to track"]
    assert health.picture(status, 30.0).fault.startswith("Video lost")


def test_the_fault_gives_the_cause_and_what_to_try():
    status = StationStatus(0.0)
    status.take([FrameReady(0, 1.0, 160, 120), VideoStatus(2.0, False, "It refused the login.", advice="Check it.")])

    readout = health.picture(status, 3.0)

    assert (readout.level, readout.fault) == (Level.BAD, "Video lost. It refused the login. Check it.")
