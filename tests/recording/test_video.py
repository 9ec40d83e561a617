"""What is stored is what the operator saw, whatever the camera sends."""

import time
from fractions import Fraction
from itertools import count

import av
import cv2
import numpy as np
import pytest

from tests.capture.feeds import is_frame, is_loss, until
from tests.processes import evader
from tests.recording.rig import ENCODERS, Rig, decoded, encoded, following, label_of, labels
from tests.videos import write_video
from workers.capture.feeds import play_file
from workers.model.messages.video import VideoStatus
from workers.recording.export.evidence import export
from workers.recording.format import segments
from workers.recording.reader import Session

LARGER = (288, 160)


def psnr(a, b):
    return cv2.PSNR(a.i420(), b.i420())


@pytest.mark.parametrize("kind", [*ENCODERS, "raw"])
def test_every_frame_is_stored_and_exported_across_parts(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(segments, "PART_MS", 900)
    rig = Rig(tmp_path / "s")
    rig.script = following
    if kind == "raw":
        rig.raw(range(100))
    else:
        rig.stream(encoded(kind, 100))
    session = Session(rig.close())
    export(session, tmp_path / "out")

    assert len(session.footage.parts) >= 3
    assert session.timeline.gaps == []
    moments = list(session.moments())
    assert [label_of(moment.frame.y) for moment in moments] == list(range(100))
    assert [moment.status.pose.pan_deg for moment in moments] == [label / 10 for label in range(100)]
    exported = [frame for _, frame in decoded(tmp_path / "out" / "video.mp4")]
    assert [label_of(frame.y) for frame in exported] == list(range(100))
    least_db = 35 if kind in ("raw", "vp8") else 99  # the others are not encoded again
    assert min(psnr(frame, rig.live[label]) for label, frame in enumerate(exported)) >= least_db


@pytest.mark.parametrize("kind", ["h264", "h264-b", "h264-open", "hevc", "mjpeg"])
def test_starting_between_keyframes_and_changing_size_saves_only_true_pictures(tmp_path, kind):
    rig = Rig(tmp_path / "s")
    rig.stream(encoded(kind, 70), encoded(kind, 40, first=70, size=LARGER), skip=10)
    export(Session(rig.close()), tmp_path / "out")

    stored = [frame for path in sorted((rig.folder / "video").iterdir()) for _, frame in decoded(path)]
    for frames in stored, [frame for _, frame in decoded(tmp_path / "out" / "video.mp4")]:
        assert [label_of(frame.y) for frame in frames] == list(range(10 if kind == "mjpeg" else 30, 110))
        assert all(psnr(frame, rig.live[label_of(frame.y)]) >= 35 for frame in frames)
    assert len(decoded(tmp_path / "out" / "annotated.mp4")) == len(stored)


@pytest.mark.parametrize("kind", ["h264-b", "hevc", "mpeg4"])
def test_parameter_sets_given_only_at_the_start_of_each_connection_are_kept(tmp_path, kind):
    rig = Rig(tmp_path / "s")
    rig.stream(encoded(kind, 40, header=True))
    rig.stream(encoded(kind, 40, first=40, size=LARGER, header=True))
    session = Session(rig.close())
    export(session, tmp_path / "out")

    assert labels(session) == list(range(80))
    videos = sorted((tmp_path / "out").glob("video*.mp4"), key=lambda path: len(path.name))
    exported = [frame for path in videos for _, frame in decoded(path)]
    assert len(exported) == 80
    assert min(psnr(frame, rig.live[label]) for label, frame in enumerate(exported)) >= 99


def test_ten_dropouts_are_ten_gaps_in_one_session(tmp_path):
    rig, cuts = Rig(tmp_path / "s"), []
    for cut in range(10):
        rig.stream(encoded("h264", 20, group=10), skip=5 if cut else 0)
        start_s = rig.time_s
        rig.send(VideoStatus(rig.now_s, False, "The stream ended."))
        rig.wait(0.7 + cut / 10)
        cuts.append((start_s, rig.time_s + (5 / 30 if cut < 9 else 0)))
    rig.stream(encoded("h264", 20, group=10))
    session = Session(rig.close())

    assert labels(session) == [*range(20), *list(range(10, 20)) * 9, *range(20)]
    assert np.array([(gap.start_s, gap.end_s) for gap in session.timeline.gaps]) == pytest.approx(
        np.array(cuts), abs=0.2
    )
    assert {gap.text for gap in session.timeline.gaps} == {"The stream ended."}


def test_a_stall_inside_one_connection_is_a_gap_and_loses_nothing(tmp_path):
    rig = Rig(tmp_path / "s")
    for index in rig.streaming(encoded("h264", 100)):
        if index == 44:
            rig.wait(2)
    session = Session(rig.close())

    assert labels(session) == list(range(100))
    [gap] = session.timeline.gaps
    assert (gap.start_s, gap.end_s) == pytest.approx((1.5, 3.5), abs=0.2)


def test_after_a_lost_packet_nothing_is_stored_until_the_next_keyframe(tmp_path):
    rig = Rig(tmp_path / "s")
    rig.stream(encoded("h264", 100), lose={35})
    session = Session(rig.close())

    assert labels(session) == [*range(35), *range(60, 100)]
    assert len(session.timeline.gaps) == 1


def test_a_camera_that_sends_no_more_keyframes_is_encoded_instead(tmp_path):
    rig = Rig(tmp_path / "s")
    rig.stream(encoded("h264", 150, group=1000), lose={10})

    stored = labels(Session(rig.close()))

    assert stored[:10] == list(range(10))
    assert stored[-45:] == list(range(105, 150))


@pytest.mark.parametrize(
    "stamp",
    [lambda pts: pts + 10**6 * (pts > 44), lambda pts: pts - 20 * (pts > 44), lambda pts: 0, lambda pts: 7 * pts],
    ids=["leaps", "falls back", "stands still", "runs fast"],
)
def test_a_cameras_wrong_timestamps_change_neither_order_nor_length(tmp_path, stamp):
    rig = Rig(tmp_path / "s")
    rig.stream(encoded("h264", 100), stamp=stamp)
    session = Session(rig.close())

    assert labels(session) == list(range(100))
    assert session.timeline.video[0].length_s == pytest.approx(100 / 30, abs=0.15)


def test_b_frames_stamped_in_decoding_order_are_stored_in_the_order_of_showing(tmp_path):
    packets, described = encoded("h264-b", 100)
    rig = Rig(tmp_path / "s")
    rig.stream(([(index, data, key) for index, (_, data, key) in enumerate(packets)], described))

    assert labels(Session(rig.close())) == list(range(100))


def test_a_change_of_codec_goes_on_in_a_second_video(tmp_path):
    rig = Rig(tmp_path / "s")
    rig.stream(encoded("mjpeg", 20))
    rig.raw(range(20, 40), size=LARGER)
    export(Session(rig.close()), tmp_path / "out")

    shown = [[label_of(frame.y) for _, frame in decoded(tmp_path / "out" / n)] for n in ("video.mp4", "video-2.mp4")]
    assert shown == [list(range(20)), list(range(20, 40))]
    assert len(decoded(tmp_path / "out" / "annotated.mp4")) == 40


def test_pixels_that_are_not_square_are_shown_recorded_and_exported_in_their_true_shape(tmp_path):
    clip = write_video(tmp_path / "a.mp4", 10, (88, 144), pixel_aspect=Fraction(24, 11), options={"bf": "0"})
    rig = Rig(tmp_path / "session", now_s=time.monotonic())

    items = until(play_file(clip, count()), is_loss)
    rig.send(*(item for item in items if not is_frame(item)))
    session = Session(rig.close())
    assert evader("export", tmp_path / "session", "--out", tmp_path / "out").returncode == 0

    assert {frame.size for frame in (*filter(is_frame, items), *session.frames())} == {(192, 144)}
    with av.open(str(tmp_path / "out/video.mp4")) as copy:
        assert float(copy.streams.video[0].display_aspect_ratio) == pytest.approx(4 / 3)
