"""Every frame is kept whatever its stamp, and every time and angle says how sure it is."""

import random
from datetime import datetime

import pytest

from tests.recording.reports import Page, rows_of
from tests.recording.rig import START_UTC_S, Rig, decoded, encoded, following, label_of
from workers.model.site import Site
from workers.recording.export.caption import caption_lines
from workers.recording.export.evidence import export
from workers.recording.reader import Session

STAMPS = {
    "one is hours ahead": lambda pts: pts + 600_000 * (pts % 30 == 10),
    "one is a second ahead": lambda pts: pts + 30 * (pts % 30 == 10),
    "one is behind": lambda pts: pts - 20 * (pts % 30 == 10),
    "the first is zero": lambda pts: pts and pts + 10**6,
    "they jump": lambda pts: pts + 10**6 * (pts > 44),
    "they restart": lambda pts: pts % 37,
    "they repeat": lambda pts: pts // 3,
    "they pause": lambda pts: min(pts, 20) + max(0, pts - 50),
    "they are noise": lambda pts: random.Random(pts).randrange(60),
}


def audit(rig, out, count):
    """The export, and for each of its frames how far out its time is and how far out it says that it may be."""
    done = export(Session(rig.close()), out)
    for name in "video.mp4", "annotated.mp4":
        assert [label_of(frame.y) for _, frame in decoded(out / name)] == list(range(count))
    assert done.damage == []
    return done, [
        (datetime.fromisoformat(row["utc"]).timestamp() - START_UTC_S - label / 30, float(row["utc_error_s"]))
        for label, row in enumerate(rows_of(out))
    ]


@pytest.mark.parametrize("kind", ["h264", "h264-b", "hevc"])
@pytest.mark.parametrize("habit", STAMPS)
def test_no_frame_is_lost_or_mistimed_whatever_the_stamps_do(tmp_path, undrawn_chart, kind, habit):
    rig = Rig(tmp_path / "s")
    rig.stream(encoded(kind, 70, size=(96, 64)), stamp=STAMPS[habit])

    _, times = audit(rig, tmp_path / "out", 70)

    assert max(abs(error_s) for error_s, _ in times) < 0.2


@pytest.mark.parametrize("asleep", [False, True], ids=["paused", "asleep"])
def test_frames_that_waited_out_a_pause_of_the_laptop_get_true_times_marked_as_estimates(tmp_path, asleep):
    rig = Rig(tmp_path / "s")
    for index in rig.streaming(encoded("h264", 300, size=(96, 64))):
        if index == 40:  # the station's own clock stands still through a sleep
            rig.now_s, rig.utc_offset_s = rig.now_s + 6 * (not asleep), rig.utc_offset_s + 6 * asleep
        rig.now_s -= 0.03 * (40 < index <= 240)

    done, times = audit(rig, tmp_path / "out", 300)

    assert max(abs(error_s) for error_s, _ in times) < 0.5
    assert {doubt_s for _, doubt_s in times[41:230]} == {6.5}
    assert {doubt_s for _, doubt_s in times[:41] + times[260:]} == {0.5}
    [remark] = done.remarks
    assert "held up" in remark
    assert "No video was received" not in Page(tmp_path / "out/report.html").text
    session = Session(rig.folder)
    assert session.moment(session.timeline.delays[0].t_ms / 1000).overlay.utc_text == "2027-01-15 08:00:01 UTC ± 7 s"


def test_frames_that_the_decoder_skipped_to_catch_up_are_stored_in_order(tmp_path):
    rig = Rig(tmp_path / "s")
    decode = rig._decode
    rig._decode = lambda decoder, packet: None if packet and 15 <= packet.pts < 60 else decode(decoder, packet)
    rig.stream(encoded("h264-b", 90, size=(96, 64)))

    _, times = audit(rig, tmp_path / "out", 90)

    assert max(abs(error_s) for error_s, _ in times) < 0.3


def test_frames_that_could_not_be_stored_are_counted(tmp_path):
    rig = Rig(tmp_path / "s")
    get = rig.frames.get
    rig.frames.get = lambda number: None if number in (10, 11) else get(number)
    rig.raw(range(20))

    assert export(Session(rig.close()), tmp_path / "out").remarks == [
        "Of the frames that the camera sent, 2 could not be stored."
    ]


def test_without_a_calibration_every_angle_is_marked_as_rough(tmp_path):
    rig = Rig(tmp_path / "s", Site(north_deg=90.0), camera=None)
    rig.script = following
    rig.raw(range(5))
    session = Session(rig.close())

    export(session, tmp_path / "out")

    row, text = rows_of(tmp_path / "out")[0], Page(tmp_path / "out/report.html").text
    assert (row["bearing_deg"], row["elevation_deg"], row["angles"]) == ("91", "12", "rough: not calibrated")
    caption = caption_lines(session.moment(0).overlay)[1]
    assert caption == "target bearing ~091°  |  elevation ~+12°  |  zoom 3.0x  |  rough: not calibrated"
    assert "roughly to the east" in text
    assert "was not calibrated" in text
