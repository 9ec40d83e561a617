import pytest
from msgspec.structs import replace

from workers.model.geometry import Bearing, Box, Pose
from workers.model.messages.control import ControlStatus, Mode, PoseForecast, SearchEnded
from workers.model.messages.health import Notice, Tone
from workers.model.messages.operator import GoHome, HandBack, LetGo, Pick, Reject
from workers.model.messages.tracking import Priorities, Track, TrackingReport, TrackStatus, TrackUpdate
from workers.model.site import Site
from workers.model.stage import Role
from workers.runtime.lockstep import Lockstep
from workers.targeting.inspection import InspectionScheduler
from workers.targeting.stage import TargetingStage

SIZE = (640, 360)
FREE = ControlStatus(0.0, Mode.WATCHING, may_inspect=True)


def drone(number, **fields):
    return replace(Track(number, Box(310, 175, 20, 10), TrackStatus.CONFIRMED, True, "verify", 0.9, 0.0), **fields)


def dot(number, **fields):
    return replace(drone(number, box=Box(5, 5, 4, 4), status=TrackStatus.CANDIDATE, worth_a_look=True), **fields)


class Targeting:
    """The stage alone, at ten frames a second."""

    def __init__(self, steered=False, **site):
        self.lockstep = Lockstep({Role.TARGETING: TargetingStage(Site(**site), steered)})
        self.frame, self.said = 0, []

    def send(self, *messages):
        self.said += self.lockstep.advance(self.frame / 10, messages)

    def show(self, *tracks, frames=1, pick=None):
        for _ in range(frames):
            self.frame += 1
            timed = tuple(replace(track, seen_s=self.frame / 10) if track.observed else track for track in tracks)
            self.send(TrackUpdate(self.frame, self.frame / 10, SIZE, timed, pick=pick))
        return self.last(TrackingReport)

    def last(self, kind):
        return next(message for message in reversed(self.said) if isinstance(message, kind))

    def notices(self):
        return [(message.tone, message.track) for message in self.said if isinstance(message, Notice)]


def test_each_confirmation_is_one_alarm_and_the_first_drone_stays_followed():
    targeting = Targeting()
    targeting.show(drone(1), frames=3)

    assert targeting.show(drone(2), drone(1), frames=3).followed == 1
    assert targeting.notices() == [(Tone.SIGHTING, 1), (Tone.SIGHTING, 2)]


def test_a_retracted_drone_is_no_longer_followed():
    targeting = Targeting()
    targeting.show(drone(1))

    assert targeting.show(dot(1)).followed is None
    assert targeting.notices() == [(Tone.SIGHTING, 1), (Tone.INFO, 1)]


@pytest.mark.parametrize(("known", "followed"), [({}, 2), ({"beside": frozenset({2})}, 1), ({"picked": True}, 1)])
def test_a_lost_target_gives_way_only_to_a_drone_that_may_be_it(known, followed):
    targeting = Targeting()
    targeting.show(drone(1))
    lost = drone(1, observed=False, seen_s=0.1, **known)

    assert targeting.show(lost, drone(2), frames=9).followed == 1
    assert targeting.show(lost, drone(2), frames=3).followed == followed


def test_a_lost_target_that_was_doubtful_gives_way_to_a_sure_drone_that_flew_beside_it():
    targeting = Targeting()
    targeting.show(drone(1))
    lost = replace(drone(1, observed=False, seen_s=0.1, beside=frozenset({2})), confidence=0.5)

    assert targeting.show(lost, drone(2), frames=12).followed == 2


@pytest.mark.parametrize("message", [LetGo(), HandBack(None), Reject(1), SearchEnded(1)])
def test_an_update_from_before_tracking_heard_does_not_bring_a_dropped_target_back(message):
    targeting = Targeting()
    targeting.show(drone(1))

    targeting.send(message)

    assert targeting.last(Priorities).followed is None
    assert targeting.show(drone(1), frames=20).followed is None


def test_starting_a_watch_follows_a_drone_in_view_even_one_that_was_let_go():
    targeting = Targeting()
    targeting.show(drone(1))
    targeting.send(LetGo())
    targeting.show(drone(1))

    targeting.send(GoHome())

    assert targeting.show(drone(1)).followed == 1


def test_a_candidate_that_the_operator_asks_for_is_followed_at_once_with_no_alarm():
    targeting = Targeting()
    targeting.show(dot(1))

    targeting.send(HandBack(1))

    assert targeting.last(Priorities) == Priorities(followed=1, vouched=True)
    assert targeting.show(dot(1)).target.status is TrackStatus.CONFIRMED
    assert targeting.show(drone(1)).followed == 1
    assert targeting.notices() == []


def test_the_camera_is_not_sent_back_to_the_old_target_while_a_pick_is_resolved():
    targeting = Targeting()
    targeting.show(drone(1))

    targeting.send(ControlStatus(0.1, Mode.MANUAL), Pick(1, point=(5, 5)))

    assert targeting.show(drone(1)).followed is None
    assert targeting.show(drone(1), drone(2), pick=2).followed == 2
    assert targeting.notices() == [(Tone.SIGHTING, 1)]


def test_a_dot_that_flutters_waits_while_a_steady_one_is_inspected():
    scheduler, bird = InspectionScheduler(), dot(1, birdlike=True)

    assert [scheduler.choose([bird], tenth / 10) for tenth in range(9)] == [None] * 9
    assert [scheduler.choose([bird, dot(2)], tenth / 10) for tenth in range(9, 16)][-1] == dot(2)


def test_an_inspection_that_shows_a_bird_close_up_has_it_ignored_from_then_on():
    targeting = Targeting()
    targeting.send(FREE)
    assert targeting.show(dot(1), frames=7).inspected == 1

    report = targeting.show(dot(1, box=Box(5, 5, 30, 12), confidence=0.02, worth_a_look=False), frames=3)

    assert (report.inspected, report.tracks[0].status) == (None, TrackStatus.IGNORED)
    assert targeting.last(Priorities) == Priorities(ignored=frozenset({1}))


def test_an_inspection_ends_when_the_camera_is_no_longer_free():
    targeting = Targeting()
    targeting.send(FREE)
    assert targeting.show(dot(1), frames=7).inspected == 1

    targeting.send(ControlStatus(0.7, Mode.MANUAL))

    assert targeting.show(dot(1)).inspected is None


def test_a_restart_keeps_every_choice_and_raises_no_second_alarm():
    targeting = Targeting()
    targeting.show(drone(1), drone(2), drone(3))
    targeting.send(Reject(1), HandBack(3))
    targeting.said.clear()

    targeting.lockstep.restart(Role.TARGETING, TargetingStage(Site()))
    report = targeting.show(drone(1), drone(2), drone(3))

    assert (report.followed, report.tracks[0].status) == (3, TrackStatus.IGNORED)
    assert [message.frame for message in targeting.said if isinstance(message, TrackingReport)] == [2]
    assert targeting.notices() == []


def test_a_fixed_camera_gives_directions_only_if_the_site_says_where_it_looks():
    at_the_edge = drone(1, box=Box(630, 175, 20, 10))

    direction = Targeting(watch=Pose(25, 0, 90)).show(at_the_edge).target.direction

    assert direction.apart_deg(Bearing(70, 0)) < 0.01
    assert Targeting().show(at_the_edge).target.direction is None


def test_a_turning_camera_gives_each_direction_by_the_pose_at_exposure():
    targeting = Targeting(steered=True, watch=Pose(90, 0))
    assert targeting.show(drone(1)).target.direction is None

    targeting.send(PoseForecast((0.1, 0.3), (Pose(10, 5), Pose(20, 5))), replace(FREE, delay_s=0.15))
    report = targeting.show(drone(1))

    assert report.target.direction.apart_deg(Bearing(15, 5)) < 0.01
    assert report.exposed_s == pytest.approx(0.05)
