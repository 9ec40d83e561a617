import math
import pickle
import random

import pytest

from tests.site.rig import MAST, WIDE, alarms, broadcast, drone, site_run
from workers.cues.adsb import AircraftReader
from workers.cues.remote_id import RemoteIdReader
from workers.evaluation.site.run import UTC_OFFSET_S, each_second
from workers.model.geometry import Pose, Sector
from workers.model.messages.control import Mode
from workers.model.messages.health import Tone
from workers.model.messages.operator import GoHome, LetGo, Reject, Stop
from workers.model.messages.situation import Basis
from workers.model.stage import Role
from workers.simulation.paths import place, straight
from workers.simulation.site.transmitters import Report, aircraft_json, esp32_line
from workers.simulation.site.world import Mounted

ALONE = {"mast": MAST}


def pan_deg(run):
    return run.world.cameras["mast"].pose(run.now_s - 0.04).pan_deg


def follows(run, flier=0, within_s=4.0):
    return run.seconds_until(lambda: run.followed_flier("mast") == flier, within_s) is not None


def test_a_fixed_camera_cues_the_ptz_and_the_drone_is_one_number_with_one_alarm_and_a_position():
    run = site_run(drone())

    assert follows(run)
    run.run(2.5)

    (alarm,), (item,) = alarms(run), run.situation.objects
    assert run.reports["mast"].followed == run.reports["wide"].followed == alarm.track == item.number
    assert item.position.range_m == pytest.approx(math.hypot(*run.world.fliers[0].path(run.now_s)), abs=2)
    assert abs(item.position.speed_mps - 1) < item.position.speed_error_mps < 2


def test_a_second_drone_raises_its_alarm_and_waits_until_the_first_is_let_go():
    run = site_run(drone(), drone((-25, 15, 75), (0, 0, 0), hidden_s=((-1, 3),)))
    run.run(5)
    assert (run.followed_flier("mast"), len(alarms(run))) == (0, 2)

    run.send(LetGo(camera_name="mast"))

    assert follows(run, 1)
    assert len(alarms(run)) == 2


def test_a_drone_that_is_rejected_on_one_camera_is_ignored_by_all():
    run = site_run(drone())
    assert follows(run)

    run.send(Reject(run.reports["mast"].followed, camera_name="mast"))
    run.run(3.5)

    assert [report.followed for report in run.reports.values()] == [None, None]
    assert pan_deg(run) == pytest.approx(-90, abs=2)


def test_a_drone_that_leaves_the_fixed_view_is_not_called_lost_while_the_ptz_has_it():
    run = site_run(drone(velocity_mps=(12, 0, 0)))

    run.run(8)

    assert (run.followed_flier("mast"), run.statuses["wide"].mode) == (0, Mode.WATCHING)
    assert not alarms(run, Tone.LOSS)


def test_numbers_and_alarms_outlive_a_restart_of_targeting_and_the_loss_of_a_camera():
    run = site_run(drone())
    assert follows(run)
    number = run.reports["mast"].followed

    run.lockstep.restart(Role.TARGETING, run.make_targeting())
    run.run(0.5)
    run.unplugged.add("wide")
    run.run(1.5)
    assert [camera.heading_deg is None for camera in run.situation.cameras] == [False, True]
    run.unplugged.clear()
    run.run(1.5)

    assert [report.followed for report in run.reports.values()] == [number, number]
    assert len(alarms(run)) == 1
    assert run.situation.objects[0].position


def test_two_ptzs_take_a_drone_each():
    mounts = {"mast": MAST, "roof": Mounted((30, 0, 0), Pose(90.0, 12.0), steered=True), "wide": WIDE}
    run = site_run(drone(), drone((-35, 12, 75), (0, 0, 0)), mounts=mounts)

    run.run(4)

    assert {run.followed_flier("mast"), run.followed_flier("roof")} == {0, 1}
    assert len(alarms(run)) == 2


def test_a_broadcast_turns_the_camera_and_is_then_only_a_claim():
    run = site_run(flier := drone((0, 50, 200), (5, 0, 0)), mounts=ALONE)
    broadcast(run, flier)

    assert follows(run)
    run.run(2)

    (item,) = run.situation.objects
    assert (item.claim, item.position.basis, len(alarms(run))) == ("TEST0001", Basis.CUE, 1)
    assert [notice.text for notice in alarms(run, Tone.INFO) if "TEST0001" in notice.text] == [
        "It matches a broadcast, which claims to be: TEST0001"
    ]


def test_a_broadcast_with_nothing_behind_it_raises_no_alarm_and_the_watch_goes_on():
    run = site_run(mounts=ALONE)
    broadcast(run, drone())

    assert run.seconds_until(lambda: run.statuses["mast"].mode is Mode.CUED, 1)
    run.run(11)

    assert (run.statuses["mast"].mode, alarms(run)) == (Mode.WATCHING, [])
    assert pan_deg(run) == pytest.approx(-90, abs=2)


@pytest.mark.parametrize("options", [{"limits": Sector(-120, -40, 0, 60)}, {"auto": False}, {"north_deg": None}])
def test_no_cue_moves_a_camera_that_may_not_go_there(options):
    run = site_run(flier := drone(), **options)
    broadcast(run, flier)

    run.run(1.5)

    assert pan_deg(run) == pytest.approx(-90, abs=0.1)
    assert len(alarms(run)) == 1


def test_no_cue_overrides_manual():
    run = site_run(flier := drone())
    broadcast(run, flier)
    run.send(Stop(camera_name="mast"))

    run.run(1.5)
    assert (run.statuses["mast"].mode, round(pan_deg(run))) == (Mode.MANUAL, -90)

    run.send(GoHome(camera_name="mast"))
    assert follows(run)


@pytest.mark.parametrize(("velocity_mps", "claim"), [((2, 0, 0), "SWR12"), ((-2, 0, 0), "")])
def test_an_aircraft_is_named_only_if_its_motion_matches_too_and_the_alarm_stands(velocity_mps, claim):
    run = site_run(drone((-50, 20, 70), velocity_mps), mounts={"wide": WIDE._replace(watch=Pose(0, 15))})
    path = straight((-50, 20 * 40, 70 * 40), (80, 0, 0))
    run.listen(
        AircraftReader(), each_second(lambda at_s: aircraft_json(Report.of(path, at_s, at_s + UTC_OFFSET_S), "SWR12"))
    )

    claims = {item.claim for _ in run.steps(2.5) for item in run.situation.objects}

    assert (claims | {""}, len(alarms(run))) == ({claim, ""}, 1)


def test_a_flood_of_forged_identities_neither_swings_the_camera_nor_grows_memory():
    run, chance, reader = site_run(mounts=ALONE), random.Random(1), RemoteIdReader()

    def forged(time_s):
        paths = (straight(place(chance.uniform(-170, 170), 20, 300)) for _ in range(4))
        return b"".join(esp32_line(Report.of(path, time_s, 0), f"{chance.getrandbits(40):010x}") for path in paths)

    def held_bytes():
        return len(pickle.dumps(reader._names)) + len(pickle.dumps(run.lockstep.stage(Role.TARGETING)._fusion))

    run.listen(reader, forged)
    run.run(4)
    before = held_bytes()
    pans_deg = [pan_deg(run) for _ in run.steps(8)]

    assert max(pans_deg) - min(pans_deg) < 1
    assert held_bytes() < 1.1 * before
    assert ["forged" in notice.text for notice in run.notices].count(True) == 1
    assert not alarms(run)
