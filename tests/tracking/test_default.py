import math

import cv2
import numpy as np
import pytest

from tests.tracking.rig import FPS, Watch, is_on, networks, view, with_dot, with_drone, with_sprite, with_text
from workers.model.geometry import Box
from workers.model.messages.detection import DetectionRequest
from workers.model.messages.health import Tone
from workers.model.messages.operator import HandBack, LetGo, Pick, Reject
from workers.model.messages.tracking import TrackStatus, TrackUpdate
from workers.model.stage import Role
from workers.simulation import shapes
from workers.tracking.profiles import make_tracker


def course(time_s):
    return 60 + 30 * time_s, 70 + 8 * time_s


def flying(time_s):
    return with_drone(view(), course(time_s))


def pair_of_drones(time_s):
    return with_drone(flying(time_s), (260 - 10 * time_s, 140), width=44)


def locked(**site):
    watch = Watch(**site)
    return watch, watch.play(1, flying)[-1]


@pytest.mark.parametrize("profile", ["default", "paper"])
def test_a_drone_is_followed_within_a_second_with_one_alarm(profile):
    watch, report = locked(profile=profile)

    assert is_on(report.target, course(report.time_s), within=6)
    assert [notice.track for notice in watch.notices(Tone.SIGHTING)] == [report.followed]


def test_a_drone_that_hovers_from_the_start_is_followed():
    assert is_on(Watch().play(1, lambda _: with_drone(view(), (200, 80)))[-1].target, (200, 80))


def test_a_drone_half_the_picture_wide_is_followed():
    report = Watch().play(1, lambda time_s: with_drone(view(horizon=400), (150 + 9 * time_s, 110), width=160))[-1]

    assert is_on(report.target, (159, 110), within=16)
    assert report.target.box.w == pytest.approx(160, rel=0.3)


def test_the_followed_centre_is_steady_to_a_fraction_of_a_pixel():
    watch, _ = locked()

    errors = [np.subtract(report.target.box.centre, course(report.time_s)) for report in watch.play(1, flying)]

    assert np.std(errors, axis=0).max() < 0.3


def test_a_drone_is_held_as_it_drops_in_front_of_the_ground():
    def descent(time_s):
        return 120 + 20 * time_s, 70 + 50 * time_s

    reports = Watch().play(2.8, lambda time_s: with_drone(view(horizon=140), descent(time_s), grey=230))[FPS:]

    assert np.mean([is_on(report.target, descent(report.time_s), within=7) for report in reports]) > 0.9


def test_a_moving_dot_is_held_as_a_candidate_while_the_camera_pans():
    def place(time_s):
        return 250 - 40 * time_s, 60 + 5 * time_s

    watch = Watch()
    report = watch.play(2, lambda time_s: with_dot(with_text(view(60 * time_s)), place(time_s)))[-1]

    (dot,) = [track for track in report.tracks if track.worth_a_look]
    assert is_on(dot, place(report.time_s), within=1)
    assert not watch.notices(Tone.SIGHTING)


def test_a_dot_that_flies_hovers_and_turns_back_is_a_drone():
    def place(time_s):
        return 160 + 30 * math.sin(1.5 * time_s), 80 + 12 * math.sin(0.9 * time_s)

    report = Watch().play(5, lambda time_s: with_dot(view(), place(time_s)))[-1]

    assert is_on(report.target, place(report.time_s), within=1)


def test_text_and_scenery_raise_no_alarm_under_a_panning_camera():
    watch = Watch()
    watch.play(3, lambda time_s: with_text(view(80 * math.sin(time_s))))

    assert not watch.notices(Tone.SIGHTING)


def test_a_second_larger_drone_gets_its_own_number_and_does_not_take_over():
    watch, first = locked()

    report = watch.play(2, pair_of_drones)[-1]

    assert report.followed == first.followed
    assert sum(track.status is TrackStatus.CONFIRMED for track in report.tracks) == 2


def test_a_hidden_drone_gets_its_number_back():
    watch, first = locked()

    hidden = watch.play(1.5, lambda _: view())
    report = watch.play(1, flying)[-1]

    assert not any(report.target.observed for report in hidden)
    assert report.followed == first.followed
    assert is_on(report.target, course(report.time_s))


def test_a_site_that_asks_first_follows_only_when_told():
    watch, report = locked(auto=False)
    assert report.followed is None
    (sighting,) = watch.notices(Tone.SIGHTING)

    assert watch.show(flying(1), HandBack(sighting.track)).followed == sighting.track


def test_a_rejected_drone_is_ignored_until_that_is_undone():
    watch, first = locked()

    watch.show(flying(1), Reject(first.followed))
    report = watch.play(0.5, flying)[-1]
    assert report.followed is None
    assert [track.status for track in report.tracks] == [TrackStatus.IGNORED]

    assert watch.show(flying(watch.number / FPS), Reject(first.followed, undo=True)).followed == first.followed


def test_going_home_does_not_start_the_same_chase_again():
    watch, _ = locked()

    watch.show(flying(1), LetGo())

    assert watch.play(0.5, flying)[-1].followed is None


def test_a_click_is_judged_against_the_frame_that_the_operator_saw():
    def fast(time_s):
        return with_drone(view(), (30 + 110 * time_s, 70))

    watch = Watch(auto=False)
    seen = watch.play(2, fast)[FPS]

    report = watch.show(fast(2), Pick(seen.frame, point=(140 + 25, 70)))

    assert is_on(report.target, (250, 70))


def test_a_boxed_thing_is_held_whatever_it_is_and_given_up_when_it_goes():
    def sign(time_s):
        x = round(100 + 20 * min(time_s, 1.5))
        picture = cv2.rectangle(view(horizon=0), (x, 100), (x + 24, 124), (30, 30, 200), cv2.FILLED)
        return cv2.circle(picture, (x + 9, 110), 6, (255, 255, 255), cv2.FILLED)

    watch = Watch()
    watch.show(sign(0), Pick(0, box=Box(98, 98, 29, 29)))

    held = watch.play(3, sign)
    gone = watch.play(1.5, lambda _: view(horizon=0))

    assert all(is_on(report.target, (112.5 + 20 * min(report.time_s, 1.5), 112.5), within=5) for report in held)
    assert not any(report.target.observed for report in gone[FPS // 2 :])


@pytest.mark.parametrize("profile", ["default", "paper"])
@pytest.mark.parametrize(
    "pick",
    [Pick(0, box=Box(math.nan, 1, 5, 5)), Pick(0, box=Box(900, 900, 5, 5)), Pick(0, point=(math.inf, 3)), Pick(0)],
)
def test_a_pick_of_nothing_is_ignored(profile, pick):
    assert Watch(profile=profile).show(view(), pick).followed is None


def test_the_track_survives_a_change_of_resolution():
    watch, first = locked()

    report = watch.play(0.5, lambda time_s: cv2.resize(flying(time_s), None, fx=2, fy=2))[-1]

    assert report.followed == first.followed
    assert is_on(report.target, np.multiply(course(report.time_s), 2), within=6)


def test_after_a_restart_the_drone_keeps_its_number_and_no_number_is_used_twice():
    watch, last = locked()
    numbered = max(message.numbered for message in watch.said if isinstance(message, TrackUpdate))

    watch.lockstep.restart(Role.TRACKING, make_tracker(watch.site, watch.frames))
    report = watch.play(1, pair_of_drones)[-1]

    assert report.followed == last.followed
    assert is_on(report.target, course(report.time_s))
    assert all(track.number > numbered for track in report.tracks if track is not report.target)


def test_late_answers_hold_up_no_report_and_land_at_their_own_time():
    watch = Watch()
    watch.lockstep.slow(Role.DETECTION, 0.15)

    reports = watch.play(2, flying)[1:]

    assert [report.frame for report in reports] == list(range(1, 2 * FPS))
    assert is_on(reports[-1].target, course(reports[-1].time_s))


def test_with_detection_dead_the_drone_is_held_and_the_request_is_made_again():
    watch, _ = locked()
    watch.lockstep.stall(Role.DETECTION)
    watch.said.clear()

    report = watch.play(3, flying)[-1]

    assert is_on(report.target, course(report.time_s))
    assert sum(isinstance(message, DetectionRequest) for message in watch.said) == 2
    assert report.searched_s <= 1


def test_a_small_flapping_bird_raises_no_alarm_from_a_fixed_camera():
    wingbeat, turn = shapes.bird(np.random.default_rng(2)), shapes.attitude(0, -10) @ shapes.attitude(170)

    def circling(time_s):
        centre = 160 + 30 * math.sin(1.5 * time_s), 80 + 12 * math.sin(0.9 * time_s)
        return with_sprite(view(), shapes.draw(wingbeat[int(64 * time_s) % 16], turn, 6, centre, light=0.4))

    watch = Watch()
    report = watch.play(4, circling)[-1]

    assert [track.observed for track in report.tracks] == [True]
    assert not watch.notices(Tone.SIGHTING)


def test_a_drone_is_followed_at_five_frames_a_second():
    watch, reports = Watch(), []
    for number in range(15):
        watch.number = 6 * number
        reports.append(watch.show(flying(watch.number / FPS)))

    assert all(is_on(report.target, course(report.time_s)) for report in reports[5:])


def test_a_drone_is_found_in_falling_snow_with_one_alarm():
    flakes = np.random.default_rng(0).uniform((0, 0, 1, 60), (320, 240, 3.5, 200), (45, 4))

    def snowing(time_s):
        picture = flying(time_s)
        for x, y, radius, speed in flakes:
            place = round((x + 20 * time_s) % 320), round((y + speed * time_s) % 240)
            cv2.circle(picture, place, round(radius), (245, 245, 245), cv2.FILLED, cv2.LINE_AA)
        return picture

    watch = Watch()
    reports = watch.play(3, snowing)[FPS:]

    assert np.mean([is_on(report.target, course(report.time_s), within=7) for report in reports]) > 0.8
    assert len(watch.notices(Tone.SIGHTING)) == 1


def test_drops_on_the_dome_raise_no_alarm():
    def wet(time_s):
        picture = view(40 * math.sin(time_s))
        for x, y, radius in (50, 60, 5), (140, 100, 8), (230, round(40 + 10 * time_s), 12):
            cv2.ellipse(picture, (x, y), (radius, radius), 0, 180, 360, (110, 100, 90), cv2.FILLED)
            cv2.ellipse(picture, (x, y), (radius, radius), 0, 0, 180, (235, 220, 200), cv2.FILLED)
        return cv2.GaussianBlur(picture, (0, 0), 1.2)

    watch = Watch()
    watch.play(3, wet)

    assert not watch.notices(Tone.SIGHTING)


def test_a_drone_is_found_in_front_of_the_ground():
    report = Watch().play(1.5, lambda time_s: with_drone(view(20 * time_s, horizon=0), course(time_s), grey=220))[-1]

    assert is_on(report.target, course(report.time_s), within=7)


def test_a_near_drone_that_the_detector_overlooks_is_held_while_the_judge_sees_it(monkeypatch):
    watch, hovering = Watch(), with_drone(view(horizon=0), (160, 120), width=90, grey=220)
    assert watch.play(1.5, lambda _: hovering)[-1].target
    for role in "scan", "verify":
        monkeypatch.setattr(networks()[role], "detect", lambda pictures, floor: [[] for _ in pictures])

    held = [is_on(report.target, (160, 120), within=15) for report in watch.play(2, lambda _: hovering)]

    assert np.mean(held) > 0.9
    assert not watch.play(1.5, lambda _: view(horizon=0))[-1].target.observed
