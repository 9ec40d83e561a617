import csv

import cv2
import numpy as np
import pytest

from tests.processes import evader
from tests.training.drawings import add_drone, save, sky
from workers.detection.network import load_networks
from workers.detection.pictures import read_picture
from workers.detection.stills import find_fliers
from workers.model.geometry import Box


@pytest.mark.parametrize(
    ("size", "centre", "width_px"),
    [((320, 200), (90, 60), 18), ((900, 100), (800, 50), 40), ((480, 400), (240, 200), 330)],
)
def test_a_drone_is_found_once_whether_far_or_near(size, centre, width_px):
    picture = sky(size)
    truth = add_drone(picture, centre, width_px)

    found = [one for one in find_fliers(picture, load_networks()) if one.drone > 0.4]

    assert len(found) == 1
    assert truth.overlap(found[0].box) > 0.3


@pytest.mark.parametrize("size", [(1, 1), (3, 400), (400, 2)])
def test_a_sliver_of_a_picture_holds_no_drone(size):
    assert not [one for one in find_fliers(sky(size), load_networks()) if one.drone > 0.3]


def test_a_sixteen_bit_thermal_picture_is_stretched_over_eight(tmp_path):
    raw = np.full((40, 40), 7000, np.uint16)
    raw[:5] = 7200

    picture = read_picture(save(tmp_path / "thermal.png", raw))

    assert (picture.shape, picture.min(), picture.max()) == ((40, 40, 3), 0, 255)


def test_good_pictures_are_done_although_others_are_bad(tmp_path):
    picture = sky()
    truth = add_drone(picture, (100, 80))
    good = [
        save(tmp_path / "vår dag.jpg", picture),
        save(tmp_path / "=1+1.png", cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)),
    ]
    (tmp_path / "notes.jpg").write_text("no picture")

    done = evader("detect", tmp_path / "notes.jpg", tmp_path / "gone.png", *good, "--out", tmp_path / "found.csv")

    header, *rows = csv.reader((tmp_path / "found.csv").read_text(encoding="utf-8").splitlines())
    assert header == ["file", "label", "x", "y", "w", "h", "confidence"]
    assert [row[:2] for row in rows] == [["vår dag.jpg", "drone"], ["./=1+1.png", "drone"]]
    assert all(truth.overlap(Box(*map(float, row[2:6]))) > 0.4 for row in rows)
    assert done.returncode == 2
    assert [("notes.jpg" in line, "gone.png" in line) for line in done.stderr.splitlines()] == [(1, 0), (0, 1)]


def test_the_table_never_replaces_a_picture(tmp_path):
    first, second = (save(tmp_path / name, sky()) for name in ("a.jpg", "b.jpg"))

    done = evader("detect", "--out", first, second)

    assert done.returncode == 2
    assert first.read_bytes() == second.read_bytes()
