"""USB cameras. FFmpeg's part is played with the lines that its three device readers print."""

import sys
from contextlib import nullcontext

import av
import av.logging
import pytest
from av.device import DeviceInfo

from tests.capture.feeds import failure, is_frame, until, watching
from tests.videos import write_video
from workers.capture.source import check_source
from workers.model.errors import BadInput

MODES = {
    "win32": (
        "  pixel_format=yuyv422  min s=1920x1080 fps=5 max s=1920x1080 fps=5 (tv, bt470bg/bt709/unknown, topleft)\n"
        "  pixel_format=yuyv422  min s=640x480 fps=5 max s=640x480 fps=30\n"
        "  vcodec=mjpeg  min s=3840x2160 fps=5 max s=3840x2160 fps=30\n"
        "  vcodec=mjpeg  min s=1280x720 fps=5 max s=1280x720 fps=30\n"
    ),
    "darwin": "Supported modes:\n  640x480@[15.000000 30.000000]fps\n  1920x1080@[25.000000 25.000000]fps\n",
    "linux": (
        "Raw       :     yuyv422 :           YUYV 4:2:2 : 640x480 1920x1080\n"
        "Compressed:       mjpeg :          Motion-JPEG : 640x480 1920x1080 3840x2160\n"
    ),
}


class Hesitant:
    """A device that has no picture ready when it is first asked, as on macOS."""

    def __init__(self, container):
        self._container, self._ready = container, False
        self.streams, self.format, self.duration = container.streams, container.format, None

    def demux(self, stream):
        if not self._ready:
            self._ready = True
            raise av.BlockingIOError(11, "Resource temporarily unavailable")
        return self._container.demux(stream)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._container.close()


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    """Two cameras on the given system. Returns a list of what was opened."""

    def plug(system):
        opened, clip, real_open = [], write_video(tmp_path / "a.mp4", 10), av.open
        found = [DeviceInfo(f"id{n}", name, False, ["video"]) for n, name in enumerate(("Webcam", "HDMI Capture"))]

        def open_device(url, format, options):  # noqa: A002
            if "framerate" not in options:
                raise av.ExitError(0, "Immediate exit requested")
            opened.append((format, url, options))
            return Hesitant(real_open(str(clip)))

        monkeypatch.setattr(av, "enumerate_input_devices", lambda _: found)
        monkeypatch.setattr(av.logging, "Capture", lambda: nullcontext([(32, "", MODES[system])]))
        monkeypatch.setattr(av, "open", open_device)
        monkeypatch.setattr(sys, "platform", system)
        return opened

    return plug


@pytest.mark.parametrize(
    ("system", "source", "expected"),
    [
        ("win32", "1", ("dshow", "video=id1", "1280x720", "30")),
        ("win32", "usb://Webcam?size=640x480&fps=15", ("dshow", "video=id0", "640x480", "15")),
        ("darwin", "usb://HDMI Capture", ("avfoundation", "id1:none", "1920x1080", "25")),
        ("linux", "usb://hdmi", ("v4l2", "id1", "1920x1080", "30")),
    ],
)
def test_a_camera_is_found_by_name_or_number_and_opened_once_in_its_best_mode(plug_in, system, source, expected):
    opened = plug_in(system)

    with watching(source) as feed:
        until(feed, is_frame)

    [(reader, url, options)] = opened
    assert (reader, url, options["video_size"], options["framerate"]) == expected


def test_a_wrong_name_or_mode_is_answered_with_those_that_exist(plug_in):
    plug_in("linux")

    assert "usb://Webcam, usb://HDMI Capture" in failure("usb://Thermal").advice
    assert "640x480 yuyv422" in failure("usb://Webcam?size=800x600").advice
    with pytest.raises(BadInput, match="bad option"):
        check_source("usb://Webcam?speed=30")
