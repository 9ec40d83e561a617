import tomllib
from pathlib import Path

import pytest

from workers.config.calibrations import load_calibration, save_calibration
from workers.model.errors import BadInput
from workers.simulation.hardware import STANDARD

SAMPLE = Path(__file__).with_name("camera-version-1.toml")


def test_a_version_1_calibration_still_opens():
    calibration = load_calibration(SAMPLE)

    assert (calibration.delay_s, calibration.pan.sign, calibration.tilt.limits_deg) == (0.212, -1, None)


def test_every_value_in_a_calibration_from_the_first_release_survives_saving(tmp_path):
    old = SAMPLE.with_name("home-1") / "cameras" / "mast.toml"

    new = save_calibration(load_calibration(old), tmp_path / "camera.toml")

    before, after = (tomllib.loads(path.read_text(encoding="utf-8")) for path in (old, new))
    assert before == {key: after[key] for key in before}


def test_a_saved_calibration_reads_back_the_same(tmp_path):
    save_calibration(STANDARD, tmp_path / "camera.toml")

    assert load_calibration(tmp_path / "camera.toml") == STANDARD
    assert [path.name for path in tmp_path.iterdir()] == ["camera.toml"]


def test_a_calibration_saved_by_notepad_reads_the_same(tmp_path):
    (tmp_path / "camera.toml").write_text(SAMPLE.read_text(), encoding="utf-8-sig", newline="\r\n")

    assert load_calibration(tmp_path / "camera.toml") == load_calibration(SAMPLE)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("delay_s = 0.212", "delay_s = 212", "delay_s must be from 0 to 2"),
        ("delay_s = 0.212", "delay_s = nan", "delay_s: expected `float`"),
        ("delay_s = 0.212", 'delay_s = "slow"', "delay_s: expected `float`"),
        ("delay_s = 0.212", "dealy_s = 0.2", "dealy_s: there is no such key"),
        ("sign = -1", "sign = 0", "pan: sign must be 1 or -1"),
        ("[20.0, 72.0]", "[1.0, 72.0]", "tilt: speeds must rise in its first column"),
        ("[1.0, 3.0]", "[1.0, 30.0]", "fov must not widen"),
        ("reading_scale = 0.28", "reading_scale = 0.0", "reading_scale"),
        ("[-170.0, 170.0]", "[170.0, -170.0]", "limits_deg"),
        ("format = 1", "format = 2", "newer Evader"),
        ("[tilt]", "[tilt", "line 16"),
    ],
)
def test_a_mistake_in_a_calibration_is_named(tmp_path, old, new, words):
    (tmp_path / "camera.toml").write_text(SAMPLE.read_text().replace(old, new))

    with pytest.raises(BadInput, match=words):
        load_calibration(tmp_path / "camera.toml")


@pytest.mark.parametrize(("content", "words"), [(None, "Cannot read"), (b"", "missing"), (b"\xff\xd8\xff", "UTF-8")])
def test_what_is_no_calibration_is_refused(tmp_path, content, words):
    if content is not None:
        (tmp_path / "camera.toml").write_bytes(content)

    with pytest.raises(BadInput, match=words):
        load_calibration(tmp_path / "camera.toml")


def test_a_save_that_fails_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()

    with pytest.raises(BadInput, match="cannot be written"):
        save_calibration(STANDARD, tmp_path / "taken")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]
