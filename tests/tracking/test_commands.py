import csv
import json
import shutil

import av
import pytest

from tests.processes import evader
from tests.tracking.rig import FPS, SIZE, view, with_drone
from workers.capture.clip import Clip
from workers.evaluation.footage.trials import judge
from workers.model.geometry import Box

FRAMES = 45
APPEARS = 10


def centre(number):
    return 60 + 2 * number, 80


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("footage") / "V_vol n°1.mkv"
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", FPS, {"g": "5", "bf": "0"}, width=SIZE[0], height=SIZE[1])
        for number in range(FRAMES):
            picture = view() if number < APPEARS else with_drone(view(), centre(number))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        container.mux(stream.encode())
    labels = "".join(f"{number},drone,{centre(number)[0] - 15},70,30,20\n" for number in range(APPEARS, FRAMES))
    path.with_suffix(".csv").write_text("frame,label,x,y,w,h\n" + labels)
    return path


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_every_frame_has_a_row_and_the_track_is_filled_in_backwards(clip, tmp_path):
    assert evader("track", clip, "--out", tmp_path, "--video").returncode == 0

    rows = rows_of(tmp_path / f"{clip.stem}.csv")
    assert list(rows[0]) == ["frame", "time_s", "state", "source", "x", "y", "w", "h", "confidence"]
    assert [int(row["frame"]) for row in rows] == list(range(FRAMES))
    assert not any(row["x"] for row in rows[:APPEARS])
    for number in range(APPEARS + 6, FRAMES):  # sooner than a drone can be confirmed
        assert Box(*(float(rows[number][key]) for key in "xywh")).centre == pytest.approx(centre(number), abs=4)
    with Clip(tmp_path / f"{clip.stem}.annotated.mp4") as annotated:
        assert sum(1 for _ in annotated) == FRAMES


def test_live_rows_begin_with_the_alarm_and_hindsight_keeps_them_all(clip, tmp_path):
    assert evader("track", clip, "--out", tmp_path / "live", "--live").returncode == 0
    assert evader("track", clip, "--out", tmp_path / "late").returncode == 0

    live, late = ([row for row in rows_of(tmp_path / at / f"{clip.stem}.csv") if row["x"]] for at in ("live", "late"))
    [alarm] = rows_of(tmp_path / "live" / f"{clip.stem}.alarms.csv")
    assert list(alarm) == ["frame", "time_s", "track", "x", "y", "w", "h"]
    assert alarm == {key: live[0].get(key) for key in alarm} | {"track": alarm["track"]}
    assert int(alarm["track"]) > 0
    assert len(late) > len(live)
    assert all(row in late for row in live)


def test_bad_inputs_are_each_named_and_the_good_ones_still_done(clip, tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.mp4").write_text("not a video")
    (tmp_path / "cut.mkv").write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    (tmp_path / "folder").mkdir()
    twin = shutil.copy(clip, tmp_path)
    bad = [tmp_path / name for name in ("missing.mp4", "empty.mp4", "notes.mp4", "cut.mkv", "folder")]

    done = evader("track", *bad, clip, twin, "--out", tmp_path / "out", "--jobs", 2)

    assert done.returncode == 2
    assert all(path.name in line for path, line in zip(bad, done.stderr.splitlines(), strict=True))
    counts = {path.stem: len(rows_of(path)) for path in (tmp_path / "out").iterdir()}
    assert 0 < counts.pop("cut") < FRAMES
    assert counts == {clip.stem: FRAMES, f"{clip.stem}-2": FRAMES}


def test_labels_beside_a_clip_are_not_overwritten(clip):
    labels = clip.with_suffix(".csv").read_bytes()

    done = evader("track", clip, "--out", clip.parent)

    assert done.returncode == 2
    assert clip.with_suffix(".csv").read_bytes() == labels


@pytest.mark.parametrize(("box", "cause"), [("1,2,3", "X,Y,W,H"), ("1,2,nan,4", "X,Y,W,H"), ("900,2,30,40", "outside")])
def test_a_bad_box_is_refused(clip, tmp_path, box, cause):
    done = evader("track", clip, "--out", tmp_path, "--box", box)

    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert cause in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_session_is_tracked_like_a_clip(tmp_path, pytestconfig):
    session = pytestconfig.rootpath / "tests" / "recording" / "version-1"

    assert evader("track", session, "--out", tmp_path).returncode == 0

    rows = rows_of(tmp_path / "version-1.csv")
    assert len(rows) > 10
    assert [int(row["frame"]) for row in rows] == list(range(len(rows)))


def test_footage_is_scored_beside_opencv_and_on_altered_copies(clip):
    copies = "mirrored,shaken"
    done = evader("evaluate", "footage", clip.parent, "--trackers", "default,kcf", "--copies", copies, "--json")

    scores = json.loads(done.stdout.splitlines()[-1])
    assert {(score["tracker"], score["boxed"]) for score in scores} == {
        ("default", False),
        ("default", True),
        ("kcf", True),
    }
    assert all(score["held"] > 0.8 and score["wrong"] == 0 for score in scores if score["tracker"] == "default")


def test_footage_with_no_drone_labelled_counts_its_alarms_as_false(clip, tmp_path):
    (tmp_path / "a.mp4").write_bytes(clip.read_bytes())
    (tmp_path / "a.csv").write_text("frame,label,x,y,w,h\n")

    done = evader("evaluate", "footage", tmp_path, "--trackers", "default", "--live", "--json")

    [score] = json.loads(done.stdout.splitlines()[-1])
    assert score["false_alarms"] == 1
    assert 0 < score["false"] < 1


def test_held_wrong_false_accuracy_and_lock_time_are_counted_as_defined():
    label, elsewhere, huge = Box(10, 10, 10, 10), Box(50, 50, 10, 10), Box(-10, -10, 50, 50)
    truth = [(0.0, []), (1.0, [label]), (2.0, [label]), (3.0, [label]), (4.0, [label])]
    boxes = [None, None, elsewhere, label, huge]

    assert judge(boxes, boxes, truth) == pytest.approx((0.25, 0.5, None, (1 + 1 + 0.04) / 5, 2.0))
    assert judge(boxes, boxes, [(time_s, []) for time_s, _ in truth]) == pytest.approx((None, None, 0.6, 0.4, None))
