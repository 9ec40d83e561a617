import cv2
import numpy as np

from tests.tracking.rig import Watch, frame_of, is_on, view, with_drone
from workers.model.geometry import Box
from workers.model.messages.detection import DetectionRequest
from workers.model.messages.operator import Pick
from workers.tracking.baselines.paper import blobs_of, moving_points
from workers.tracking.picture import GreyPyramid


def looks(watch):
    return [max(look.size) for message in watch.said if isinstance(message, DetectionRequest) for look in message.jobs]


def with_board(picture, x, y=100):
    picture[y : y + 16, x : x + 16] = 255 * np.kron(np.indices((2, 2)).sum(0) % 2, np.ones((8, 8)))[..., None]
    return picture


def test_the_whole_frame_is_searched_at_800_and_then_416_pixels():
    watch = Watch(profile="paper")
    watch.show(view(horizon=400))

    assert looks(watch) == [800, 416]


def test_only_a_crop_is_searched_while_the_detector_is_confident():
    watch = Watch(profile="paper")
    reports = watch.play(0.1, lambda _: with_drone(view(), (100, 80)))

    assert looks(watch) == [800, 224, 224]
    assert [report.target.source for report in reports] == ["frame 800", "crop", "crop"]


def test_near_and_far_scenery_are_both_taken_out_of_the_motion():
    def picture(number):
        layers = np.vstack([view(2 * number, horizon=0)[:150], view(7 * number, horizon=0)[150:]])
        return with_board(layers, 150 + 5 * number, 60)

    before, after = (GreyPyramid(frame_of(number, picture(number)).y) for number in (0, 1))

    assert any(blob.contains((163, 68)) and blob.length < 60 for blob in blobs_of(moving_points(before, after), after))
    assert len(moving_points(before, after)) < 50


def test_motion_far_from_the_last_box_is_an_outlier_and_mosse_stands_in():
    def picture(number):
        return cv2.circle(with_board(view(horizon=0), 200 + 5 * number), (60, 60), 9, (255, 255, 255), cv2.FILLED)

    watch = Watch(profile="paper")
    watch.show(picture(0), Pick(0, box=Box(48, 48, 24, 24)))

    report = watch.show(picture(1))

    assert report.moving_points
    assert report.target.source == "mosse"
    assert is_on(report.target, (60, 60))
