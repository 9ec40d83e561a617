import numpy as np

from tests.tracking.rig import FPS
from workers.tracking.jobs import Budget
from workers.tracking.picture import GreyPyramid
from workers.tracking.propose.tiles import TileScanner


def spent(budget, promise):
    count = 0
    while budget.affords(promise):
        budget.spend(1)
        count += 1
    return count


def test_endless_clutter_gets_what_is_earned_and_leaves_the_savings_to_a_likely_drone():
    budget, on_clutter = Budget(8), 0

    for frame in range(10 * FPS):
        budget.earn(frame / FPS, 3)
        on_clutter += spent(budget, 0.1)

    assert 29 <= on_clutter <= 31
    assert spent(budget, 0.9) >= 6


def test_plain_sky_is_searched_finely_only_where_something_stands_in_it():
    scanner, fine = TileScanner((1280, 720)), []

    for frame in range(3 * FPS):
        sky = np.full((720, 1280), 100 + frame, np.uint8)  # the exposure changes, so no tile rests for being unchanged
        sky[600:604, 100:110] = 70
        jobs = scanner.jobs(GreyPyramid(sky), frame / FPS, 1e7, 0.5)
        fine += [job.region for job in jobs if frame > FPS and job.region.w == job.size[0]]

    assert len(fine) >= 3
    assert all(region.contains((105, 602)) for region in fine)
