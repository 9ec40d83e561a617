from workers.model.geometry import Box
from workers.model.messages.tracking import Track, TrackingReport, TrackStatus
from workers.offline.clips import sighting_of
from workers.offline.hindsight import with_hindsight

CANDIDATE, CONFIRMED = TrackStatus.CANDIDATE, TrackStatus.CONFIRMED


def report(frame, statuses, followed=None, renumbered=()):
    """Each track's box lies at its own number, which tells them apart after any renumbering."""
    time_s = frame / 10
    tracks = (Track(number, Box(number, 0, 9, 9), status, True, "scan", 0.9, time_s) for number, status in statuses)
    return TrackingReport(frame, time_s, (640, 360), tuple(tracks), followed, renumbered=renumbered)


def shown(reports):
    return [target.box.x if (target := sighting_of(each)) else None for each in with_hindsight(reports)]


def test_a_confirmed_drone_is_filled_in_from_its_first_frame():
    reports = [report(0, []), report(1, [(1, CANDIDATE)]), report(2, [(1, CONFIRMED)], 1)]

    assert shown(reports) == [None, 1, 1]


def test_a_late_retraction_erases_nothing_that_was_shown_and_fills_nothing_in():
    followed = [report(frame, [(1, CONFIRMED)], 1) for frame in range(1, 100)]

    assert shown([report(0, [(1, CANDIDATE)]), *followed, report(100, [(1, CANDIDATE)])]) == [None, *[1] * 99, None]


def test_a_drone_that_is_merged_into_a_candidate_keeps_its_rows():
    both = [report(frame, [(1, CONFIRMED), (2, CANDIDATE)], 1) for frame in range(3)]

    assert shown([*both, report(3, [(2, CANDIDATE)], renumbered=((1, 2),))]) == [1, 1, 1, None]


def test_something_confirmed_later_never_displaces_what_was_followed():
    reports = [
        report(0, [(2, CANDIDATE)]),
        report(1, [(1, CONFIRMED), (2, CANDIDATE)], 1),
        report(2, [(1, CONFIRMED), (2, CONFIRMED)], 1),
    ]

    assert shown(reports) == [2, 1, 1]
