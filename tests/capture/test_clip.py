import struct
import wave

import av
import cv2
import numpy as np
import pytest
from av.video.reformatter import Colorspace

from tests.videos import index_of, picture, write_video
from workers.capture.clip import Clip
from workers.model.decode import to_frame
from workers.model.errors import BadInput


def read(path):
    frames, problem = [], None
    try:
        with Clip(path) as clip:
            for frame in clip:
                frames.append(frame)
    except BadInput as error:
        problem = str(error)
    return frames, problem


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("b-frames.mp4", {"options": {"bf": "3"}}),
        ("b-frames.avi", {"options": {"bf": "3"}}),
        ("bare.h264", {}),
        ("h265.mkv", {"codec": "libx265", "options": {"x265-params": "log-level=none"}}),
        ("mjpeg.avi", {"codec": "mjpeg", "pixels": "yuvj422p"}),
        ("bare.mjpeg", {"codec": "mjpeg", "pixels": "yuvj420p"}),
        ("ten-bit.mkv", {"pixels": "yuv420p10le"}),
        ("grey.mkv", {"codec": "ffv1", "pixels": "gray"}),
        ("odd.mkv", {"codec": "ffv1", "pixels": "yuv444p", "size": (161, 121)}),
        ("stream.ts", {}),
        ("fragments.mp4", {"container": {"movflags": "frag_keyframe+empty_moov"}}),
        ("vol d'été: 100%d [1].mov", {}),
    ],
)
def test_every_usual_format_gives_the_same_frames_in_order(tmp_path, name, settings):
    frames, problem = read(write_video(tmp_path / name, **settings))

    assert problem is None
    assert [frame.number for frame in frames] == [index_of(frame) for frame in frames] == list(range(60))
    assert frames[0].time_s == 0
    assert np.diff([frame.time_s for frame in frames]) == pytest.approx(0.036, abs=0.005)
    assert frames[30].size == (160, 120)
    assert frames[30].bgr()[60:].mean() == pytest.approx(90, abs=3)
    assert frames[30].bgr()[14:22, 34:42].mean() == pytest.approx(255, abs=5)


def test_a_variable_frame_rate_keeps_its_times(tmp_path):
    times_ms = [0, 20, 40, 200, 220, 1500, 1520]

    frames, problem = read(write_video(tmp_path / "phone.mp4", 7, times_ms=times_ms, options={"bf": "0"}))

    assert problem is None
    assert [round(frame.time_s * 1000) for frame in frames] == times_ms


def test_a_phone_s_rotation_tag_is_obeyed(tmp_path):
    data = write_video(tmp_path / "plain.mp4").read_bytes()
    upright = struct.pack(">9i", 1 << 16, 0, 0, 0, 1 << 16, 0, 0, 0, 1 << 30)
    clockwise = struct.pack(">9i", 0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30)
    at = data.index(upright, data.index(b"tkhd"))
    (tmp_path / "turned.mp4").write_bytes(data[:at] + clockwise + data[at + len(upright) :])

    frames, _ = read(tmp_path / "turned.mp4")

    expected = cv2.rotate(picture(0), cv2.ROTATE_90_CLOCKWISE)
    assert np.abs(frames[0].bgr().astype(int) - expected).mean() < 3


def test_a_stream_saved_from_the_middle_starts_at_its_first_whole_picture(tmp_path):
    data = write_video(tmp_path / "whole.ts").read_bytes()
    (tmp_path / "late.ts").write_bytes(data[len(data) // 4 + 7 :])

    frames, problem = read(tmp_path / "late.ts")

    assert problem is None
    assert [index_of(frame) for frame in frames] == list(range(20, 60))


@pytest.mark.parametrize(
    ("name", "settings"),
    [("a.mp4", {"container": {"movflags": "faststart"}}), ("a.mkv", {}), ("a.avi", {"codec": "mpeg4"})],
)
@pytest.mark.parametrize("share", [0.7, 0.8])
def test_a_cut_off_file_is_read_as_far_as_it_goes_and_then_reported(tmp_path, name, settings, share):
    path = write_video(tmp_path / name, 100, **settings)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])

    frames, problem = read(path)

    assert 30 < len(frames) < 100
    assert problem == f"{path} is cut off after {len(frames)} frames."


def test_each_kind_of_bad_file_is_named_for_what_it_is(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.txt").write_text("Tuesday: two sightings.\n" * 500)
    (tmp_path / "noise.mp4").write_bytes(np.random.default_rng(0).bytes(5000))
    (tmp_path / "no index.mp4").write_bytes(write_video(tmp_path / "whole.mp4").read_bytes()[:2000])
    cv2.imwrite(str(tmp_path / "still.png"), picture(0))
    cv2.imwrite(str(tmp_path / "still.jpg"), picture(0))
    with wave.open(str(tmp_path / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    write_video(tmp_path / "huge.avi", 1, (8704, 4352), "mjpeg", "yuvj420p")
    causes = {
        "missing.mp4": "does not exist",
        "empty.mp4": "is empty",
        "no index.mp4": "cut off",
        ".": "cannot be read",
    }
    causes |= dict.fromkeys(["notes.txt", "noise.mp4", "still.png", "still.jpg", "sound.wav"], "is not a video")
    causes["huge.avi"] = "8704 x 4352"

    for name, cause in causes.items():
        with pytest.raises(BadInput, match=cause):
            Clip(tmp_path / name)


@pytest.mark.parametrize("size", [(3000, 4000), (7680, 4320)])
def test_very_large_pictures_are_taken(tmp_path, size):
    frames, problem = read(write_video(tmp_path / "large.avi", 2, size, "mjpeg", "yuvj420p"))

    assert problem is None
    assert [frame.size for frame in frames] == [size, size]


def test_a_bare_stream_is_timed_at_the_rate_that_it_declares(tmp_path):
    frames, _ = read(write_video(tmp_path / "bare.h264", 31))

    assert frames[30].time_s == pytest.approx(1.0)


def test_raw_thermal_video_is_stretched_and_a_dead_pixel_does_not_flatten_it(tmp_path):
    counts = np.full((120, 160), 7600, np.uint16)
    counts[10:26, 30:46], counts[100, 100] = 8000, 65535
    with av.open(str(tmp_path / "thermal.mkv"), "w") as container:
        stream = container.add_stream("ffv1", 30, width=160, height=120, pix_fmt="gray16le")
        for picture_or_end in [av.VideoFrame.from_ndarray(counts, "gray16le") for _ in range(3)] + [None]:
            container.mux(stream.encode(picture_or_end))

    frames, problem = read(tmp_path / "thermal.mkv")

    assert problem is None
    assert (frames[2].y[60, 60], frames[2].y[18, 38]) == (16, 235)


@pytest.mark.parametrize(("matrix", "green"), [(Colorspace.ITU601, (128, 83, 65)), (Colorspace.ITU709, (147, 75, 60))])
def test_colours_are_true_in_either_matrix(matrix, green):
    """The levels are those that each standard's formula gives."""
    planes = np.repeat(green, (4096, 1024, 1024)).astype(np.uint8).reshape(-1, 64)
    decoded = av.VideoFrame.from_ndarray(planes, "yuv420p")
    decoded.colorspace = matrix

    frame = to_frame(decoded, 0, 0.0)

    assert frame.bgr().mean(axis=(0, 1)) == pytest.approx((40, 200, 30), abs=3)
