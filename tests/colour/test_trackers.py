import math

import cv2
import numpy as np
import pytest

from workers.evaluation.meanshift.experiments import held_crossing
from workers.evaluation.simulation_run import SimulationRun
from workers.model.frame import Frame
from workers.model.geometry import Box
from workers.model.site import Site
from workers.simulation.scenarios import make_camera
from workers.simulation.texture import fractal
from workers.tracking.colour.adaptive import AdaptiveMeanShift
from workers.tracking.colour.stage import TRACKERS
from workers.tracking.colour.thesis import MeanShift

GRASS = np.uint8((np.array([60, 130, 80]) * (1 + 0.12 * fractal(512, (1, 1, 1, 1), 0)[:300, :400, None])).clip(0, 255))
SKY = np.full((300, 400, 3), (220, 180, 150), np.uint8)
START = Box.around((100, 150), 40, 28)
both = pytest.mark.parametrize("tracker", TRACKERS.values())


def picture(number, *boxes, backdrop=GRASS):
    """Each box holds a red ellipse with a yellow spot."""
    canvas = backdrop.copy()
    for box in boxes:
        cv2.ellipse(canvas, (box.centre, (box.w, box.h), 0), (40, 30, 200), cv2.FILLED)
        cv2.ellipse(canvas, (box.centre, (box.w / 3, box.h / 3), 0), (40, 210, 230), cv2.FILLED)
    return Frame.from_bgr(number, number / 30, canvas)


def follow(tracker, boxes, first=START, **options):
    following = tracker(picture(0, START, **options), first)
    return [following.update(picture(n, *filter(None, [box]), **options)) for n, box in enumerate(boxes, 1)]


@both
def test_a_boxed_object_is_followed(tracker):
    boxes = [Box.around((100 + 5 * n, 150 + 40 * math.sin(n / 8)), 40, 28) for n in range(40)]

    assert (
        max(math.dist(seen.box.centre, box.centre) for seen, box in zip(follow(tracker, boxes), boxes, strict=True)) < 6
    )


@both
def test_a_vanished_object_is_not_reported_and_is_found_wherever_it_returns(tracker):
    back = Box.around((330, 60), 40, 28)
    sightings = follow(tracker, [START] * 5 + [None] * 30 + [back] * 2)

    assert sightings[5:35] == [None] * 30
    assert sightings[35].source == "search"
    assert back.contains(sightings[-1].box.centre)


def test_an_object_that_comes_back_as_it_once_looked_is_found_again():
    leaving, back = [Box.around((100, 150), 40 + n, 28 + 2 * n) for n in range(50)], Box.around((330, 60), 40, 28)

    sightings = follow(AdaptiveMeanShift, [*leaving, *[None] * 35, *[back] * 6])

    assert sightings[50:85] == [None] * 35
    assert back.overlap(sightings[-1].box) > 0.6


def test_only_the_improved_kernel_follows_size_and_shape():
    boxes = [Box.around((100 + 2 * n, 150), 40 + n / 4, 28 + n) for n in range(60)]
    adapted, fixed = (follow(tracker, boxes)[-1].box for tracker in (AdaptiveMeanShift, MeanShift))

    assert (adapted.w, adapted.h) == pytest.approx((boxes[-1].w, boxes[-1].h), rel=0.15)
    assert (fixed.w, fixed.h) == (40, 28)


def test_the_last_sliver_of_a_leaving_object_is_not_exchanged_for_scenery():
    assert held_crossing("similar", 2, 2.0, [100, 101, 105])["colour"] == 1


def test_the_kernel_does_not_swallow_a_neighbour_in_one_of_its_colours():
    def frame(number, x):
        canvas = GRASS.copy()
        canvas[122:136, 190:230] = canvas[150:164, x - 20 : x + 20] = 30
        canvas[136:150, x - 20 : x + 20] = 40, 30, 200
        return Frame.from_bgr(number, number / 6, canvas)

    tracker = AdaptiveMeanShift(frame(0, 100), START)
    heights = [tracker.update(frame(number, min(100 + 55 * number, 210))).box.h for number in range(1, 25)]

    assert heights[-1] < 1.25 * START.h


def test_prediction_keeps_up_with_an_object_that_outruns_the_window():
    boxes = [Box.around((100 + x, 150), 40, 28) for x in (30, 90, 170, 270)]

    for seen, box in zip(follow(AdaptiveMeanShift, boxes), boxes, strict=True):
        assert seen.source == "meanshift"
        assert box.contains(seen.box.centre)


def test_a_patch_of_the_same_colour_does_not_steal_the_track():
    backdrop = GRASS.copy()
    backdrop[110:175, 180:260] = (40, 30, 200)
    boxes = [Box.around((100 + 4 * n, 150), 40, 28) for n in range(65)]

    assert boxes[-1].contains(follow(AdaptiveMeanShift, boxes, backdrop=backdrop)[-1].box.centre)


def test_a_loose_box_against_sky_is_tightened_to_the_object():
    seen = follow(AdaptiveMeanShift, [START], Box(30, 100, 170, 130), backdrop=SKY)[0]

    assert seen.box.overlap(START) > 0.4


def test_the_object_is_kept_through_a_change_of_resolution():
    tracker = AdaptiveMeanShift(picture(0, START), START)
    seen = tracker.update(Frame.from_bgr(1, 1 / 30, picture(1, START).bgr(size=(800, 600))))

    assert seen.box.overlap(Box.around((200, 300), 80, 56)) > 0.7


@both
@pytest.mark.parametrize(
    "box", [Box(0, 0, 400, 300), Box(0, 0, 1, 1), Box(399.9, 299.9, 0.1, 0.1), Box(0, 150, 400, 1), Box(395, 0, 5, 300)]
)
def test_any_box_on_any_picture_gives_finite_boxes_that_never_outgrow_it(tracker, box):
    rng = np.random.default_rng(0)
    pictures = [GRASS, SKY, SKY * 0, rng.integers(0, 256, GRASS.shape, np.uint8), GRASS[:16, :16]]
    for first in pictures[:4]:
        following = tracker(Frame.from_bgr(0, 0, first), box)
        for number, index in enumerate(rng.integers(len(pictures), size=10).repeat(2)):
            if seen := following.update(Frame.from_bgr(number, number / 10, pictures[index])):
                assert seen.box.usable and seen.box.w <= 400 and seen.box.h <= 300
                assert 0 <= seen.confidence <= 1


def test_the_camera_follows_and_zooms_on_what_the_operator_boxes():
    with SimulationRun(make_camera("jink", 2, size=(960, 540)), Site(profile="colour")) as flight:
        flight.pick_target()
        flight.run(4)
        flight.restart_score()
        score = flight.run(3)

    assert score.in_view == 1
    assert score.median_width > 0.08
