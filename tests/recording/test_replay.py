import os
import random
import time

import cv2
import pytest

from tests.recording.reports import Page
from tests.recording.rig import SIZE, START_UTC_S, Rig, contents, drone, encoded, following, label_of, labels
from workers.model.geometry import Box
from workers.model.messages.control import Mode
from workers.model.messages.operator import Mark, Reject, UseSite
from workers.model.messages.tracking import TrackStatus
from workers.model.site import Site
from workers.recording.export.evidence import export
from workers.recording.format import segments
from workers.recording.read.player import Player
from workers.recording.reader import Session


def showing(player):
    return label_of(player.moment.frame.y)


@pytest.fixture(scope="module", params=["h264", "h264-open", "hevc"])
def folder(request, tmp_path_factory):
    """Frames 0 to 199 in short parts, with a gap of 3 s after frame 99, and marks at frames 20 and 150."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(segments, "PART_MS", 1500)
        rig = Rig(tmp_path_factory.mktemp("replay"))
        rig.script = lambda ready, label: [*following(ready, label), *[Mark(ready.frame)] * (label in (20, 150))]
        rig.stream(encoded(request.param, 100))
        rig.wait(3)
        rig.stream(encoded(request.param, 100, first=100))
        return rig.close()


def test_single_steps_are_exact_both_ways(folder):
    player, seen = Player(Session(folder)), []
    for direction in [1] * 201 + [-1] * 201:
        player.step(direction)
        seen.append(showing(player))
        assert player.moment.report.target.box == drone(seen[-1], 0).box

    assert seen == [*range(1, 200), 199, 199, *range(198, -1, -1), 0, 0]


def test_seeking_shows_the_frame_of_that_time(folder):
    times_s = [moment.time_s for moment in Session(folder).moments()]
    player = Player(Session(folder))
    for label in random.Random(0).sample(range(200), 40):
        player.seek(times_s[label] + 0.01)
        assert showing(player) == label
    player.seek(5.0)
    assert (showing(player), player.gap is not None) == (99, True)


@pytest.mark.parametrize("speed", [0.25, 1, 16])
def test_playing_takes_as_long_as_its_speed_says(folder, speed):
    player, now_s = Player(Session(folder)), 0.0
    player.speed = speed
    player.play()
    while player.playing:
        player.advance(now_s := now_s + 0.02 / speed)

    assert now_s * speed == pytest.approx(200 / 30 + 3, abs=0.15)
    assert showing(player) == 199


def test_jumps_go_from_mark_to_mark_and_each_has_its_still(folder):
    player, seen = Player(Session(folder)), []
    player.seek(0.4)
    for direction in (1, 1, 1, -1):
        player.jump_to_mark(direction)
        seen.append(showing(player))

    assert seen == [20, 150, 150, 20]
    stills = [cv2.imread(str(mark.picture), cv2.IMREAD_GRAYSCALE) for mark in player.session.timeline.marks]
    assert [label_of(still) for still in stills] == [20, 150]


def test_replay_leaves_the_folder_as_it_was(folder):
    before = contents(folder)
    Player(Session(folder)).step(5)
    assert contents(folder) == before


@pytest.fixture
def in_tokyo():
    if not hasattr(time, "tzset"):
        pytest.skip("the time zone cannot be changed here")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()


def test_a_changing_frame_rate_and_a_clock_jump_replay_truly(tmp_path, in_tokyo):
    """Ten minutes from a camera that claims 30 frames a second throughout."""
    rig, shown = Rig(tmp_path / "s"), {}
    rig.script = lambda ready, label: shown.update({label: rig.now_s + rig.utc_offset_s}) or following(ready, label)
    for index in rig.streaming(encoded("h264", 3500, size=(96, 64))):
        rig.now_s += (1 / 5 - 1 / 30) * (index >= 600)
        rig.utc_offset_s += 3600 * (index == 2000)
    session = Session(rig.close())

    assert session.duration_s == pytest.approx(600, rel=0.01)
    assert session.timeline.gaps == []
    assert session.moment(0).overlay.utc_text == "2027-01-15 08:00:00.000 UTC"
    assert [entry.text for entry in session.timeline.notices] == ["The clock jumped forward by 1:00:00."]
    for moment in session.moments():
        label = label_of(moment.frame.y)
        assert moment.utc_s == pytest.approx(shown.pop(label), abs=3601 if label == 2001 else 0.11)  # at the jump
        assert moment.status.pose.pan_deg == label / 10
    assert shown == {}


def test_a_session_can_be_watched_while_it_is_written(tmp_path):
    rig = Rig(tmp_path / "s")
    rig.script = following
    rig.raw(range(30))
    player = Player(Session(rig.folder))
    player.seek(99)
    assert 24 <= showing(player) < 30

    rig.raw(range(30, 200))
    player.session.refresh()
    player.seek(99)

    assert showing(player) >= 194
    assert player.moment.status.pose.pan_deg == showing(player) / 10
    assert [(sighting.start_s, sighting.ending) for sighting in player.session.timeline.sightings] == [(0, "")]
    rig.close()
    player.session.refresh()
    assert labels(player.session) == list(range(200))


EDGE, MIDDLE = Box(SIZE[0] - 18.0, 60.0, 16.0, 10.0), Box(90.0, 60.0, 16.0, 10.0)


@pytest.mark.parametrize(
    ("box", "status", "words"),
    [
        (EDGE, {"limited": "pan at its speed limit"}, "left the picture: pan at its speed limit"),
        (EDGE, {"mode": Mode.MANUAL}, "left the picture: the operator was steering"),
        (EDGE, {"link_up": False}, "left the picture: the control link was down"),
        (EDGE, {"pose": None, "link_up": None}, "left the picture: there was no camera to steer"),
        (EDGE, {}, "left the picture: it outran the camera"),
        (MIDDLE, {"limited": "pan at its speed limit"}, "vanished inside the picture"),
        (Box(90.0, 60.0, 3.0, 2.0), {}, "became too small to see (3 px)"),
    ],
)
def test_each_loss_is_explained(tmp_path, box, status, words):
    rig = Rig(tmp_path / "s")
    rig.script = lambda ready, n: following(ready, n, tracks=(drone(n, ready.time_s, box, seen=n <= 10),), **status)
    rig.raw(range(30), fps=10)

    [sighting] = Session(rig.close()).timeline.sightings

    assert sighting.ending.startswith(words)
    assert (sighting.start_s, sighting.end_s, sighting.track) == (0, 1.0, 7)
    assert cv2.imread(str(sighting.thumbnail)).shape == (144, 192, 3)


def test_a_sighting_outlasts_a_dropout_and_ends_when_dismissed(tmp_path):
    rig = Rig(tmp_path / "s")
    rig.script = following
    rig.raw(range(10), fps=10)
    rig.wait(4)
    rig.raw(range(10, 20), fps=10)
    rig.send(Reject(7), Reject(8), Reject(8, undo=True))
    rig.script = lambda ready, n: following(ready, n, tracks=(drone(n, ready.time_s, status=TrackStatus.IGNORED),))
    rig.raw(range(20, 40), fps=10)
    timeline = Session(rig.close()).timeline

    [sighting] = timeline.sightings
    assert [(loss.time_s, loss.text) for loss in sighting.losses] == [
        (0.9, "the video stopped"),
        (5.9, "dismissed as not a drone"),
    ]
    assert timeline.rejected(0) == {7}


def sighting_that(folder, after):
    """Seen for a second. `after` gives its track, if any, in each later frame."""
    rig = Rig(folder)
    rig.script = lambda ready, n: following(ready, n, tracks=None if n < 10 else after(rig, ready, n))
    rig.raw(range(60), fps=10)
    [sighting] = Session(rig.close()).timeline.sightings
    return sighting


@pytest.mark.parametrize("from_frame", [10, 40], ids=["at once", "after it was lost"])
def test_a_retracted_sighting_says_so(tmp_path, from_frame):
    def after(rig, ready, n):
        status = TrackStatus.CANDIDATE if n >= from_frame else TrackStatus.CONFIRMED
        return (drone(n, ready.time_s, Box(90.0, 60.0, 3.0, 2.0), seen=False, status=status),)

    sighting = sighting_that(tmp_path / "s", after)
    export(Session(tmp_path / "s"), tmp_path / "out", sighting)

    assert sighting.ending.startswith("taken back")
    assert "later judged not to be a drone" in Page(tmp_path / "out/report.html").text
    assert "A drone was seen" not in Page(tmp_path / "out/report.html").text


def test_a_rejection_that_was_undone_says_so(tmp_path):
    def after(rig, ready, n):
        if n in (10, 30):
            rig.send(Reject(7, undo=n == 30))
        return (drone(n, ready.time_s, status=TrackStatus.IGNORED),) if n < 30 else ()

    sighting = sighting_that(tmp_path / "s", after)

    assert (sighting.ending, sighting.disowned) == ("dismissed by the operator, who then took that back", False)


def test_a_note_on_one_sighting_is_in_the_report_of_no_other(tmp_path):
    rig = Rig(tmp_path / "s")
    rig.script = lambda ready, n: following(ready, n, tracks=(drone(n, ready.time_s, number=7 + n // 10),))
    rig.raw(range(20), fps=10)
    session = Session(rig.close())
    session.add_note("The survey drone.", START_UTC_S, sighting=1)

    for name, span in (
        ("first", session.timeline.sightings[0]),
        ("second", session.timeline.sightings[1]),
        ("all", None),
    ):
        export(session, tmp_path / name, span)
        assert ("The survey drone." in Page(tmp_path / name / "report.html").text) == (name != "second")


def test_the_report_gives_the_time_zone_of_the_recording(tmp_path, in_tokyo):
    sighting_that(tmp_path / "s", lambda *_: ())
    os.environ["TZ"] = "EST5"
    time.tzset()

    export(Session(tmp_path / "s"), tmp_path / "out")

    assert "15 January 2027 at 17:00:00 local time (08:00:00 UTC)" in Page(tmp_path / "out/report.html").text


def test_the_timeline_says_who_steered_and_what_was_changed(tmp_path):
    rig = Rig(tmp_path / "s", Site(name="Gate"))
    rig.script = lambda ready, n: following(ready, n, Mode.MANUAL if 10 <= n < 20 else Mode.FOLLOWING)
    rig.raw(range(20), fps=10)
    rig.send(UseSite(Site(name="Gate", north_deg=90.0)))
    rig.raw(range(20, 30), fps=10)
    session = Session(rig.close())
    session.add_note("It was the survey drone.", START_UTC_S + 999)

    steering = [(round(item.start_s), round(item.end_s), item.mode) for item in session.timeline.steering]
    assert steering == [(0, 1, Mode.FOLLOWING), (1, 2, Mode.MANUAL), (2, 3, Mode.FOLLOWING)]
    assert [entry.text for entry in session.timeline.notices] == [
        "Settings changed: north set, with the mount's zero at 90°."
    ]
    assert [session.moment(at_s).overlay.bearing_text for at_s in (0.5, 2.5)] == ["001.5° from mount", "093.5°"]
    assert [note.text for note in Session(session.folder).notes] == ["It was the survey drone."]


def test_what_was_recorded_before_a_new_site_was_named_bears_that_name(tmp_path):
    rig = Rig(tmp_path / "s", Site())
    for second, name in enumerate(["Gate", "Roof"]):
        rig.raw(range(10 * second, 10 * second + 10), fps=10)
        rig.send(UseSite(Site(name=name, north_deg=90.0)))
    rig.raw(range(20, 30), fps=10)
    timeline = Session(rig.close()).timeline

    assert [timeline.site(at_s).name for at_s in (0.5, 1.5, 2.5)] == ["Gate", "Gate", "Roof"]
    assert timeline.site(0.5).north_deg is None


def test_scrubbing_answers_at_once_and_settles_on_the_exact_frame(folder, monkeypatch):
    monkeypatch.setattr("workers.recording.read.player.PIXELS_PER_ADVANCE", 4 * SIZE[0] * SIZE[1])
    player = Player(Session(folder))

    player.scrub(85.5 / 30)
    assert 60 <= showing(player) < 70
    while player.advance(0.0):
        pass

    assert showing(player) == 85
