from tests.tracking.rig import Watch, view, with_drone
from workers.model.stage import Role


def test_a_hit_that_is_answered_after_its_track_was_renumbered_is_still_a_hit():
    watch = Watch()
    watch.lockstep.slow(Role.DETECTION, 0.1)
    number = watch.play(1.5, lambda time_s: with_drone(view(), (60 + 30 * time_s, 70)))[-1].followed
    watch.play(1.5, lambda _: view())

    reports = watch.play(1.5, lambda time_s: with_drone(view(), (130 + 30 * time_s, 110)))

    at = next(index for index, report in enumerate(reports) if report.renumbered)
    confidences = [report.find(number).confidence for report in reports[at : at + 12]]
    assert min(confidences) > confidences[0] - 0.025
