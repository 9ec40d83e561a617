"""Commands replace only their own kind of file, and in one step."""

import cv2
import pytest
from typer.testing import CliRunner

from tests.recording.rig import contents
from tests.videos import picture, write_video
from workers.cli.app import app
from workers.config.calibrations import load_calibration, save_calibration
from workers.config.folders import settings_path
from workers.config.launch_options import LaunchOptions
from workers.config.settings import load_settings
from workers.model.errors import BadInput
from workers.model.site import Site
from workers.offline.track_files import TrackJob, run_job
from workers.runtime.station_config import config_for
from workers.simulation.hardware import STANDARD

LABELS = b"frame,label,x,y,w,h\n0,drone,10,10,8,8\n"
SITE = 'format = 2\n{}\n[[sites]]\nname = "North gate"\nmodel = "~/m.onnx"\n[[sites.cameras]]\nsource = "~/a.mp4"\n'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "clip.mp4", 20)
    cv2.imwrite("a.jpg", picture(0))


@pytest.mark.parametrize(
    ("command", "name", "data"),
    [
        ("track clip.mp4 --out .", "clip.csv", LABELS),
        ("track clip.mp4 --out .", "clip.csv", b"\r\n" + LABELS),
        ("track clip.mp4 --out . --live", "clip.alarms.csv", LABELS),
        ("track clip.mp4 --out . --video", "clip.annotated.mp4", b"\0\0\0 ftypisom"),
        ("detect a.jpg --out labels.csv", "labels.csv", b"file,label,x,y,w,h\n"),
        ("detect a.jpg --out flight.mp4", "flight.mp4", b"\0\0\0 ftypisom"),
        ("calibrate --source sim://empty --save settings.toml", "settings.toml", SITE.format("").encode()),
        ("evaluate meanshift", "meanshift.md", b"# My notes\n"),
    ],
)
def test_a_users_file_is_left_alone(tmp_path, command, name, data):
    (tmp_path / name).write_bytes(data)
    before = contents(tmp_path)

    result = CliRunner().invoke(app, command.split())

    assert "left alone" in f"{result.output}{result.exception}"
    assert result.exit_code
    assert contents(tmp_path) == before


def test_evaders_own_files_are_replaced(tmp_path):
    for _ in range(2):
        for command in "track clip.mp4 --out . --live --video", "detect a.jpg --out found.csv":
            assert CliRunner().invoke(app, command.split()).exit_code == 0
        save_calibration(STANDARD, tmp_path / "camera.toml")

    assert load_calibration(tmp_path / "camera.toml") == STANDARD
    assert len(contents(tmp_path)) == 7


def test_an_interrupted_second_run_leaves_the_first_result(tmp_path):
    def interrupt(done, total):
        if done > 10:
            raise KeyboardInterrupt

    job = TrackJob(tmp_path / "clip.mp4", tmp_path / "clip.csv", Site(), annotated=True, live=True)
    assert run_job(job) is None
    before = contents(tmp_path)

    with pytest.raises(KeyboardInterrupt):
        run_job(job, interrupt)

    assert contents(tmp_path) == before


def test_a_windows_path_in_double_quotes_is_refused_with_the_remedy():
    settings_path().write_text(SITE.format(r'sessions = "D:\new\tracks"'))

    with pytest.raises(BadInput, match=r"line 2: sessions: .*'D:\\folder'"):
        load_settings()


def test_a_tilde_is_the_home_folder_and_the_last_site_may_be_miscapitalised(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    settings_path().write_text(SITE.format('last_site = "North Gate"'))

    config = config_for(LaunchOptions().for_window(load_settings()))

    assert (config.source, config.site.model) == (str(tmp_path / "a.mp4"), str(tmp_path / "m.onnx"))


def test_a_last_site_that_does_not_exist_is_named_and_never_opens_the_simulator():
    settings_path().write_text(SITE.format('last_site = "South gate"'))

    with pytest.raises(BadInput, match="no site 'South gate'"):
        LaunchOptions().for_window(load_settings())
