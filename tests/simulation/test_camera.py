from dataclasses import replace

import cv2
import numpy as np
import pytest

from workers.model.driver import Drive
from workers.model.geometry import Bearing, Box, Pose
from workers.simulation.camera import SimulatedCamera
from workers.simulation.paths import place, straight
from workers.simulation.scenarios import make_camera
from workers.simulation.scene import Flier, Scene
from workers.simulation.scenery import Backdrop

SIZE = (640, 360)
BLANK, TREES = Backdrop("lake", -70, wisps=False), Backdrop("meadow", -80)


def luma(scene, now_s=0.2, number=0, **options):
    return SimulatedCamera(scene, size=SIZE, **options).frame(number, now_s).y.astype(np.float32)


def shift_px(before, after):
    taper = cv2.createHanningWindow(before.shape[::-1], cv2.CV_32F)
    return cv2.phaseCorrelate(*(cv2.GaussianBlur(one, (0, 0), 1) for one in (before, after)), taper)[0]


@pytest.mark.parametrize("kind", ["drone", "bird"])
@pytest.mark.parametrize("inverted", [False, True])
def test_a_flier_is_drawn_where_the_truth_says(kind, inverted):
    empty = Scene(start=Pose(0, 40, 6), backdrop=BLANK)
    scene = replace(empty, fliers=(Flier(straight(place(1.5, 41, 60), (1, 0, 0)), kind, grey=40),))
    box = SimulatedCamera(scene, size=SIZE, inverted=inverted).shown(0.2).sights[0].box

    drawn = Box(*cv2.boundingRect(np.uint8(abs(luma(scene, inverted=inverted) - luma(empty, inverted=inverted)) > 8)))

    assert box.contains(drawn.centre)
    assert 0.6 < drawn.length / box.w < 1.35
    assert (box.centre[0] < 320) == inverted


def test_a_dot_moves_by_fractions_of_a_pixel():
    empty = Scene(start=Pose(0, 40), backdrop=BLANK)
    for pan_deg in np.linspace(0, 0.15, 5):
        scene = replace(empty, fliers=(Flier(straight(place(pan_deg, 40, 90)), grey=30),))
        ink = (luma(empty) - luma(scene)).sum(axis=0)
        true_x = SimulatedCamera(scene, size=SIZE).truth(0).target.box.centre[0]

        assert ink @ (np.arange(640) + 0.5) / ink.sum() == pytest.approx(true_x, abs=0.2)


def test_a_hidden_flier_leaves_no_trace():
    scene = Scene((Flier(straight(place(0, 12, 20)), hidden_s=((1, 2),)),))

    assert np.array_equal(luma(scene, 1.5), luma(Scene(), 1.5))
    assert not np.array_equal(luma(scene, 2.5), luma(Scene(), 2.5))
    assert not SimulatedCamera(scene).truth(1.5).target.in_view


def test_the_picture_shows_a_move_only_after_the_video_delay():
    camera = make_camera("empty", delay_s=0.4, size=SIZE)
    camera.head.command(Drive(pan=10), 1.0)

    assert np.array_equal(camera.frame(0, 1.39).y, camera.frame(0, 0.5).y)
    assert not np.array_equal(camera.frame(0, 1.45).y, camera.frame(0, 0.5).y)


@pytest.mark.parametrize(
    ("backdrop", "pan_deg", "tilt_deg", "fov_deg"),
    [
        (TREES, 0, 5, 30),
        (TREES, 0, 8, 8),
        (TREES, 0, 8, 3),
        (Backdrop("meadow", 180), -0.01, 0, 3),
        (Backdrop(), -70, 35, 3),
    ],
)
def test_scenery_and_its_added_detail_are_fixed_to_the_world(backdrop, pan_deg, tilt_deg, fov_deg):
    before, after = Pose(pan_deg, tilt_deg, fov_deg), Pose(pan_deg + fov_deg / 50, tilt_deg + fov_deg / 80, fov_deg)
    x, y = after.pixel_of(before.bearing, SIZE)

    pictures = (luma(Scene(start=pose, backdrop=backdrop), number=n) for n, pose in enumerate((before, after)))

    assert shift_px(*pictures) == pytest.approx((x - 320, y - 180), abs=0.8)


def test_at_full_zoom_trees_have_detail_and_clear_sky_has_none():
    def detail(backdrop, tilt_deg):
        picture = luma(Scene(start=Pose(0, tilt_deg, 3), backdrop=backdrop))
        return (cv2.GaussianBlur(picture, (0, 0), 1.5) - cv2.GaussianBlur(picture, (0, 0), 4)).std()

    assert detail(TREES, 8) > 5 * detail(BLANK, 40)


def test_a_fast_pan_smears_the_scenery():
    camera = SimulatedCamera(Scene(start=Pose(0, 0, 6), backdrop=TREES), size=SIZE)
    camera.head.command(Drive(pan=15), 0.0)
    moving = camera.frame(0, 0.8).y.astype(np.float32)
    still = luma(Scene(start=camera.shown(0.8).pose, backdrop=TREES))

    assert (moving[:, 4:] - moving[:, :-4]).std() < 0.8 * (still[:, 4:] - still[:, :-4]).std()


def test_from_a_moving_camera_near_ground_slides_past_far_trees():
    scene = Scene(start=Pose(0, -5), backdrop=TREES, camera_path=straight((0, 0, 0), (1, 0, 0)))
    before, after = luma(scene), luma(scene, 1.2, number=1)

    assert abs(shift_px(before[:100], after[:100])[0]) < 1
    assert shift_px(before[-80:], after[-80:])[0] < -4


def test_the_sun_dazzles_where_it_stands():
    plain = Scene(start=Pose(0, 40), backdrop=BLANK)
    glare = luma(replace(plain, backdrop=replace(BLANK, sun=Bearing(15, 45)))) - luma(plain)
    x, y = plain.start.pixel_of(Bearing(15, 45), SIZE)

    assert glare[round(y), round(x)] > 50 > 10 * glare[300, 20]


@pytest.mark.parametrize("size", [(160, 120), (650, 366)])
@pytest.mark.parametrize("pose", [Pose(0, 90), Pose(33, 90, 3), Pose(180, -30), Pose(-100, 88, 6)])
def test_any_view_can_be_drawn_at_any_even_size(pose, size):
    too_near = Flier(straight(place(pose.pan_deg, pose.tilt_deg, 0.7)))
    frame = SimulatedCamera(Scene((too_near,), pose), size=size).frame(0, 0.0)

    assert frame.bgr().shape == (size[1], size[0], 3)
