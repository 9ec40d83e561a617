import base64
import hashlib
import re
import shutil
import subprocess
import time
from itertools import count

import av
import cv2
import numpy as np
import pytest
from matplotlib.font_manager import findSystemFonts
from matplotlib.ft2font import FT2Font
from typer.testing import CliRunner

from tests.capture.feeds import is_frame, is_loss, until
from tests.recording.reports import Page, rows_of
from tests.recording.rig import START_UTC_S, Rig, contents, decoded, drone, encoded, following, label_of
from tests.videos import index_of, write_video
from workers.capture.feeds import play_file
from workers.cli.app import app
from workers.model.errors import BadInput
from workers.model.frame import Frame
from workers.model.messages.control import Mode
from workers.model.messages.operator import Mark
from workers.model.overlay import Overlay
from workers.model.site import Site
from workers.recording.export.caption import caption_lines, with_band
from workers.recording.export.charts import LINES
from workers.recording.export.evidence import export
from workers.recording.export.table import as_text
from workers.recording.read.timeline import Span
from workers.recording.reader import Session

SITE = '=cmd|"/c x"!A1 <script>alert(1)</script> Zürich'
ASKED = ("--operator", "A. Smith <b>", "--reference", "CAD 4471/27")
NOTE = "+1 <img src=x onerror=alert(1)>"


def script(ready, label):
    """Seen from frame 40 to 139 but for 80 to 89; steered by hand from 100 to 119; frame 60 is skipped."""
    seen = not 80 <= label < 90
    mode = Mode.MANUAL if 100 <= label < 120 else Mode.FOLLOWING if seen else Mode.COASTING
    if not 40 <= label < 140:
        return [*following(ready, label, Mode.WATCHING, ()), *[Mark(ready.frame, "outside")] * (label == 160)]
    said = following(ready, label, mode, (drone(label, ready.time_s, seen=seen),))
    return [*said[label == 60 :], *[Mark(ready.frame, NOTE)] * (label == 70)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    source = "rtsp://admin:hunter2@camera.example/live?password=hunter2"
    rig = Rig(tmp_path_factory.mktemp("session"), Site(name=SITE, north_deg=350.0), source)
    rig.script = script
    rig.stream(encoded("h264", 200))
    return rig.close()


@pytest.fixture(scope="module")
def out(folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("stick") / "evidence"
    result = CliRunner().invoke(app, ["export", str(folder), "--out", str(out), "--sighting", "1", *ASKED])
    assert result.exit_code == 0, result.exception
    return out


def test_a_sighting_is_exported_from_the_wide_view_before_it_to_its_last_frame(out):
    shown = decoded(out / "video.mp4")

    assert [label_of(frame.y) for _, frame in shown] == list(range(140))
    times_s = [float(row["time_s"]) for row in rows_of(out)]
    assert [time_s for time_s, _ in shown] == pytest.approx(times_s)
    assert [time_s for time_s, _ in decoded(out / "annotated.mp4")] == pytest.approx(times_s)
    assert sorted(path.name for path in (out / "stills").iterdir()) == [
        "mark-1.jpg",
        "sighting-1-captioned.jpg",
        "sighting-1.jpg",
    ]
    assert not any(b"outside" in data for data in contents(out).values())


@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("kind", ["h264", "h264-b", "h264-open", "hevc", "mjpeg", "mpeg4"])
def test_a_span_between_keyframes_holds_its_own_frames_and_hides_no_others(tmp_path, kind, header):
    rig = Rig(tmp_path / "s")
    rig.stream(encoded(kind, 130, header=header))
    session = Session(rig.close())
    times_s = [moment.time_s for moment in session.moments()]

    done = export(session, tmp_path / "out", Span(times_s[17], times_s[101]))

    videos = sorted((tmp_path / "out").glob("video*.mp4"), key=lambda path: (len(path.name), path.name))
    frames = [frame for path in videos for _, frame in decoded(path, {"ignore_editlist": "1"})]
    assert [label_of(frame.y) for frame in frames] == list(range(17, 102))
    assert min(cv2.PSNR(frame.y, rig.live[label].y) for label, frame in enumerate(frames, 17)) > 35
    assert (len(rows_of(tmp_path / "out")), done.damage, done.remarks) == (85, [], [])
    if kind in ("h264", "h264-b"):
        assert [path.name for path in videos] == ["video.mp4"]
        assert all(np.array_equal(frames[label - 17].y, rig.live[label].y) for label in range(30, 90))


def test_a_cut_in_a_recorded_mp4_file_plays_whole(tmp_path):
    rig = Rig(tmp_path / "s", source="/films/a.mp4", now_s=time.monotonic())
    items = until(play_file(write_video(tmp_path / "a.mp4", 40), count()), is_loss)
    rig.send(*(item for item in items if not is_frame(item)))
    session = Session(rig.close())
    times_s = [moment.time_s for moment in session.moments()]

    export(session, tmp_path / "out", Span(times_s[5], times_s[34]))

    assert [index_of(frame) for _, frame in decoded(tmp_path / "out/video.mp4")] == list(range(5, 35))
    rows = rows_of(tmp_path / "out")
    assert [float(row["file_s"]) for row in rows] == pytest.approx([n / 30 for n in range(5, 35)], abs=0.001)
    assert {(row["utc"], row["clock"]) for row in rows} == {("", "time in file")}
    assert session.moment(times_s[30]).overlay.utc_text == "0:01.000 time in file"
    text = Page(tmp_path / "out/report.html").text
    assert "0:00 into the video file a.mp4" in text
    assert "UTC" not in text


def test_h265_is_tagged_as_apples_players_need(tmp_path):
    rig = Rig(tmp_path / "s")
    rig.stream(encoded("hevc", 10))
    export(Session(rig.close()), tmp_path / "out")

    with av.open(str(tmp_path / "out/video.mp4")) as video:
        assert video.streams.video[0].codec_context.codec_tag == "hvc1"


def test_a_change_of_size_is_reported_and_each_row_gives_its_own(tmp_path):
    rig = Rig(tmp_path / "s")
    rig.stream(encoded("h264", 30), encoded("h264", 30, first=30, size=(288, 160)))

    [remark] = export(Session(rig.close()), tmp_path / "out").remarks

    assert "size changes to 288 x 160" in remark
    assert remark in Page(tmp_path / "out/report.html").text
    assert [row["width"] for row in rows_of(tmp_path / "out")] == ["192"] * 30 + ["288"] * 30


@pytest.mark.parametrize("words", ["Πύλη", "北门"])
def test_a_caption_draws_any_script_that_the_system_has_a_font_for(words):
    if not any(ord(words[0]) in FT2Font(path).get_charmap() for path in findSystemFonts() if "Emoji" not in path):
        pytest.skip("no font has it")

    bands = [with_band(np.zeros((0, 640, 3), np.uint8), [text]) for text in (words, words[::-1])]

    assert not np.array_equal(*bands)  # as they would be, if each sign were a question mark or a box


def test_the_table_tells_seen_from_predicted_and_manual_from_automatic(out):
    for label, row in enumerate(rows_of(out)[40:], 40):
        seen, manual = not (80 <= label < 90 or label == 60), 100 <= label < 120
        assert (row["frame"], row["position"]) == (str(label), "seen" if seen else "predicted")
        assert (row["x"], bool(row["predicted_x"])) == (str(40.0 + label % 80) if seen else "", not seen)
        assert row["control"] == ("manual" if manual else "automatic")
        assert float(row["camera_bearing_deg"]) == pytest.approx((350 + label / 10) % 360)
        assert manual or float(row["bearing_deg"]) == pytest.approx((351 + label / 10) % 360)
        assert row["utc"] == f"2027-01-15T08:00:{label / 30:06.3f}Z"


def test_every_captioned_frame_shows_what_the_log_says_of_it(out):
    """Each band is compared with the wording expected for its own frame, and for its neighbours."""

    def band(label):
        manual, coasting = 100 <= label < 120, 80 <= label < 90
        mode = "MANUAL  |  manual" if manual else f"{'COASTING' if coasting else 'FOLLOWING'}  |  automatic"
        bearing_deg = (350 + label / 10 + (not manual)) % 360
        whose, up = ("camera", "+12.0") if manual else ("target", "+12.5")
        lines = (
            f"2027-01-15 08:00:{label / 30:06.3f} UTC  |  clock not checked  |  site {SITE}",
            f"{whose} bearing {bearing_deg:05.1f}°  |  elevation {up}°  |  zoom 3.0x",
            f"{mode}  |  sighting 1 {'predicted' if coasting or label == 60 else 'seen'}",
        )
        return Frame.from_bgr(0, 0.0, with_band(np.zeros((0, 640, 3), np.uint8), lines)).y

    bands = {label: band(label) for label in range(39, 141)}
    for label, (_, frame) in enumerate(decoded(out / "annotated.mp4")[40:], 40):
        match_db = {near: cv2.PSNR(frame.y[-len(bands[near]) :], bands[near]) for near in (label - 1, label, label + 1)}
        assert max(match_db, key=match_db.get) == label
        assert match_db[label] > 30
        assert label_of(frame.y) == label


def test_a_caption_says_what_is_unknown():
    assert caption_lines(Overlay()) == [
        "UTC unknown  |  site unknown",
        "camera bearing unknown  |  elevation unknown  |  zoom unknown",
        "mode unknown",
    ]


def test_the_checksums_cover_every_file(out):
    sums = dict(reversed(line.split("  ")) for line in (out / "SHA256SUMS").read_text().splitlines())
    files = {path.relative_to(out).as_posix(): data for path, data in contents(out).items()}

    assert sums == {name: hashlib.sha256(data).hexdigest() for name, data in files.items() if name != "SHA256SUMS"}


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="needs sha256sum")
def test_changing_one_byte_fails_sha256sum(out, tmp_path):
    copy = shutil.copytree(out, tmp_path / "copy")
    command = ["sha256sum", "--strict", "-c", "SHA256SUMS"]
    assert subprocess.run(command, cwd=copy, capture_output=True).returncode == 0

    data = bytearray((copy / "video.mp4").read_bytes())
    data[500] ^= 1
    (copy / "video.mp4").write_bytes(data)

    assert subprocess.run(command, cwd=copy, capture_output=True).returncode == 1


def test_names_and_notes_stay_text_and_the_page_needs_nothing_else(out):
    page, rows = Page(out / "report.html"), rows_of(out)

    assert SITE in page.text
    assert NOTE in page.text
    assert not any(tag in ("script", "link") or "onerror" in attrs for tag, attrs in page.tags)
    assert [attrs["src"][:5] for _, attrs in page.tags if "src" in attrs] == ["data:"] * 3
    assert all((out / attrs["href"]).is_file() for _, attrs in page.tags if "href" in attrs)
    assert (rows[0]["site"], rows[70]["note"]) == ("'" + SITE, "'" + NOTE)


def test_the_report_opens_with_who_what_when_and_where_and_ends_with_the_hashes(out):
    text = " ".join(Page(out / "report.html").text.partition("@media print")[2].split())

    sentence = re.search(r"A drone was seen on \w+ 1[45] January 2027 at \S+ local time (.*?)\. ", text)
    assert sentence[1].startswith("(08:00:01 UTC")
    assert sentence[1].endswith("for 3 seconds, to the north (bearing 355°, 12° above the horizon)")
    order = [SITE, "A. Smith <b>", "CAD 4471/27", sentence[0], "largest view", "wide view", "It is no signature"]
    assert sorted(order, key=text.index) == order


def test_the_chart_tells_seen_from_predicted_and_from_the_camera(out):
    [source] = [attrs["src"] for _, attrs in Page(out / "report.html").tags if attrs.get("class") == "chart"]
    chart = cv2.imdecode(np.frombuffer(base64.b64decode(source.partition(",")[2]), np.uint8), cv2.IMREAD_COLOR_RGB)
    plots = chart[len(chart) // 3 :]  # below the legend and the lanes

    for colour, _ in LINES.values():
        assert (plots == list(bytes.fromhex(colour[1:]))).all(axis=2).sum() > 20


def test_the_report_states_what_was_checked_and_by_what_it_was_made(out):
    text = Page(out / "report.html").text

    for words in "not checked", "mount's zero is at 350.0°", "4.0 s automatic, 0.7 s manual", "Recorded by Evader":
        assert words in text
    assert re.search(r"[0-9a-f]{64} \w+\.onnx", text)


@pytest.mark.parametrize(
    ("text", "safe"), [("Gate 4", "Gate 4"), ("-1", "'-1"), (" @x", "' @x"), ("a;=b", "a;'=b"), ("a\n+b", "a\n'+b")]
)
def test_no_cell_can_start_a_formula(text, safe):
    assert as_text(text) == safe


def test_no_password_is_stored_anywhere(folder, out):
    assert not any(b"hunter2" in data for data in (contents(folder) | contents(out)).values())


def test_an_export_never_overwrites(folder, out):
    before = contents(out)
    with pytest.raises(BadInput, match="never overwritten"):
        export(Session(folder), out)
    assert contents(out) == before


def test_an_interrupted_export_leaves_nothing(folder, tmp_path):
    def give_up(share):
        if share > 0.1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        export(Session(folder), tmp_path / "new" / "out", progress=give_up)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("size", [0, 20_000, 150_000])
def test_a_full_disk_fails_an_export_plainly_and_leaves_nothing(folder, tmp_path, limit_file_size, size):
    limit_file_size(size)
    with pytest.raises(BadInput, match="Nothing was exported"):
        export(Session(folder), tmp_path / "out")
    limit_file_size(None)
    assert list(tmp_path.iterdir()) == []


def test_a_simulated_session_without_video_still_gives_a_report(tmp_path):
    rig = Rig(tmp_path / "s", source="sim://jink")
    rig.wait(2)
    session = Session(rig.close())
    session.add_note("The camera was off.", START_UTC_S + 86_400)

    assert export(session, tmp_path / "out").files == ["report.html", "track.csv"]
    for words in "SIMULATED", "No video was recorded", "2027-01-16 08:00:00 UTC", "The camera was off.":
        assert words in Page(tmp_path / "out" / "report.html").text


def test_a_span_is_given_in_seconds_or_minutes(folder, tmp_path):
    CliRunner().invoke(app, ["export", str(folder), "--out", str(tmp_path), "--start", "1", "--end", "0:01.5"])
    assert [label_of(frame.y) for _, frame in decoded(tmp_path / "video.mp4")] == list(range(30, 46))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--sighting", "2"], "no sighting 2"),
        (["--sighting", "1", "--end", "3"], "either"),
        (["--start", "nan"], "not a time"),
        (["--start", "3", "--end", "2"], "cannot end before"),
        (["--start", "1:00"], "lasts 0:06"),
    ],
)
def test_a_span_that_is_not_there_is_refused(folder, tmp_path, options, words):
    error = CliRunner().invoke(app, ["export", str(folder), "--out", str(tmp_path / "out"), *options]).exception

    assert isinstance(error, BadInput)
    assert words in str(error)
    assert not (tmp_path / "out").exists()
