import json
import math
import shutil
import subprocess

import pytest
from typer.testing import CliRunner

from tests.site.rig import MAST, WIDE, broadcast, drone, film, site_recorder, site_run
from workers.archive.retention import Retention
from workers.archive.sighting_log import Query, SightingLog
from workers.calibration.flight import fit_flight
from workers.cli.app import app
from workers.config.settings import Settings, load_settings, save_settings
from workers.config.sites import SavedCamera, SavedSite
from workers.evaluation.site.run import UTC_OFFSET_S
from workers.model.geodesy import Place, geoid_m
from workers.model.geometry import Bearing, Pose
from workers.model.stage import Role
from workers.recording.export.evidence import export
from workers.recording.reader import Session
from workers.simulation.paths import place, sweep
from workers.simulation.scene import Flier
from workers.simulation.site.world import ORIGIN, place_at

FORGED = '<b>&"=1+1'


def record(run, folder, seconds):
    recorder = site_recorder(run, folder)
    for said in run.steps(seconds):
        recorder.step(run.now_s, [message for message in film(run, said) if Role.RECORDING in message.TO])
    recorder.close()
    return Session(folder)


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    run = site_run(flier := drone())
    broadcast(run, flier, FORGED)
    return record(run, tmp_path_factory.mktemp("site") / "session", 4.5)


@pytest.fixture(scope="module")
def exported(session, tmp_path_factory):
    done = export(session, out := tmp_path_factory.mktemp("export"), session.timeline.sightings[0])
    assert not done.damage
    return out


def test_both_cameras_are_in_one_session_which_has_one_sighting_from_its_first_sight(session):
    wide = session.camera("wide")

    (sighting,), (same,) = session.timeline.sightings, wide.timeline.sightings
    assert (sighting.number, sighting.track, sighting.start_s) == (same.number, same.track, same.start_s)
    assert sighting.start_s < 0.5
    for part, grey in ((session, 60), (wide, 180)):
        moment = part.moment(session.time_in(part, 4.0))
        assert moment.frame.bgr().mean() == pytest.approx(grey, abs=4)
        assert moment.report.followed == sighting.track
    assert session.history.situation(4.0).find(sighting.track).claim == FORGED


def test_a_sighting_is_exported_from_every_camera(exported):
    (wide,) = (exported / "cameras").iterdir()

    assert {"video.mp4", "annotated.mp4", "track.csv", "report.html"} <= {path.name for path in wide.iterdir()}
    assert f"cameras/{wide.name}/video.mp4" in (exported / "SHA256SUMS").read_text()
    assert "&lt;b" not in (exported / "positions.kml").read_text()


@pytest.mark.skipif(not shutil.which("ogr2ogr"), reason="needs GDAL")
@pytest.mark.parametrize(("name", "higher_m"), [("positions.kml", 0.0), ("positions.geojson", geoid_m(47.5, 8.5))])
def test_gdal_reads_the_drones_place_in_each_formats_own_heights(exported, name, higher_m):
    read = subprocess.run(["ogr2ogr", "-f", "GeoJSON", "/vsistdout/", exported / name], capture_output=True, check=True)

    features = {each["properties"]["kind"]: each for each in json.loads(read.stdout)["features"]}
    longitude_deg, latitude_deg, height_m = features["position"]["geometry"]["coordinates"]
    assert features.keys() == {"position", "bearing", "path", "camera"}
    assert math.hypot(*Place(latitude_deg, longitude_deg, height_m - higher_m).offset_to(place_at((3.5, 25, 70)))) < 2


def test_a_drone_that_only_the_second_camera_saw_is_in_the_log_and_is_exported(tmp_path):
    away = WIDE._replace(watch=Pose(-90, 15))
    session = record(site_run(drone(), mounts={"mast": away, "wide": WIDE}), tmp_path / "all" / "session", 1)

    (log := SightingLog(tmp_path / "all")).refresh()
    done = export(session, tmp_path / "out", session.timeline.sightings[0])

    assert [round(each.bearing_deg) for each in log.find(Query("practice"), 5)] == [66]
    assert ("positions.kml" in done.files, done.damage) == (True, [])


def test_old_video_is_deleted_from_every_camera(tmp_path):
    record(site_run(mounts={"mast": WIDE, "wide": WIDE}), tmp_path / "old", 1)
    assert len(list(tmp_path.rglob("*.mkv"))) == 2

    Retention(tmp_path).tidy("Gate", 1, UTC_OFFSET_S + 3 * 86_400)

    assert not list(tmp_path.rglob("*.mkv"))


def test_a_cooperative_flight_corrects_north(tmp_path):
    flier = Flier(sweep(Bearing(-100, 14), 400, pan_dps=2.5), width_m=2.0)
    run = site_run(flier, mounts={"mast": MAST}, north_deg=34.0, aim_error_deg=3.0)
    broadcast(run, flier)
    record(run, tmp_path / "flight", 14)

    site = fit_flight(run.sites["mast"], "mast", tmp_path / "flight", fixed=False).site

    assert abs(site.north_deg - 30) < 2 * site.aim_error_deg < 4


def test_locate_saves_what_it_finds(tmp_path):
    save_settings(Settings(sites=(SavedSite(name="Gate", cameras=(SavedCamera("0", "visca+udp://127.0.0.1"),)),)))
    spots = ((10, 2, 400), (120, 5, 250), (250, 1, 600))
    marks = [(place_at(place(*spot)), *spot[:2]) for spot in spots]
    words = [f"--landmark={at.latitude_deg},{at.longitude_deg},{at.height_m},{pan},{tilt}" for at, pan, tilt in marks]

    result = CliRunner().invoke(app, ["locate", "--site", "Gate", *words])

    (camera,) = load_settings().sites[0].cameras
    assert "its aim to" in result.output
    assert (camera.north_deg, camera.height_m) == pytest.approx((30, ORIGIN.height_m), abs=0.1)
