import pytest

from workers.tracking.evidence import Evidence
from workers.tracking.flight import Flight, Step
from workers.tracking.spots import Spot


def flier_seen(*stretches):
    """Moving through clear sky, with 30 looks for each (drone score, other score, length)."""
    evidence = Evidence(0.0)
    evidence.flight.moved = True
    for index, (drone, other, length_px) in enumerate(stretch for stretch in stretches for _ in range(30)):
        evidence.add_spot(index / 30, Spot(0j, length_px, length_px / 3, 40.0, 10.0))
        evidence.add_look(drone, other, length_px)
    return evidence


@pytest.mark.parametrize(("drone", "other", "dropped"), [(0.3, 0.5, False), (0.1, 0.8, True), (0.0, 0.0, True)])
def test_a_drone_known_from_close_up_is_dropped_on_clear_evidence_and_not_on_doubt(drone, other, dropped):
    evidence = flier_seen((0.8, 0.1, 60), *[(drone, other, 200)] * 4)

    assert evidence.is_no_drone("normal", 0) is dropped


def test_doubt_is_enough_to_drop_what_was_only_ever_a_dot():
    assert flier_seen((0.8, 0.1, 6), *[(0.3, 0.5, 200)] * 4).is_no_drone("normal", 0)


@pytest.mark.parametrize(("drone", "other", "in_doubt"), [(0.47, 0.57, True), (0.2, 0.7, False)])
def test_an_even_split_is_doubt_and_a_likely_bird_is_not(drone, other, in_doubt):
    assert flier_seen((drone, other, 12)).in_doubt is in_doubt


@pytest.mark.parametrize(("length_px", "moved", "waits"), [(6, True, True), (30, True, False), (30, False, True)])
def test_where_the_camera_can_zoom_a_dot_or_a_thing_that_never_moved_waits_for_a_look(length_px, moved, waits):
    evidence = flier_seen((0.7, 0.27, length_px))
    evidence.flight.moved = moved

    assert evidence.is_drone(1.0, "normal", looks_closer=False, flock_mates=0)
    assert evidence.is_drone(1.0, "normal", looks_closer=True, flock_mates=0) is not waits


@pytest.mark.parametrize(("other", "length_px", "undecided"), [(0.62, 14, True), (0.85, 14, False), (0.62, 40, False)])
def test_a_small_flier_that_is_only_probably_a_bird_is_still_worth_a_look(other, length_px, undecided):
    assert flier_seen((0.35, other, length_px)).undecided is undecided


@pytest.mark.parametrize(("length_px", "drone"), [(9, False), (3, True)])
def test_a_birds_outline_outweighs_a_drones_way_of_flying_unless_it_is_a_mere_point(length_px, drone):
    evidence = flier_seen((0.5, 0.45, length_px))
    evidence.flight.manner = 2.0
    assert evidence.is_drone(2.0, "normal", looks_closer=False, flock_mates=0)

    for _ in range(10):
        evidence.outline.add(0.03, length_px)

    assert evidence.is_drone(2.0, "normal", looks_closer=False, flock_mates=0) is drone


def test_a_drones_outline_counts_for_nothing_in_what_has_never_moved():
    evidence = flier_seen((0.3, 0.2, 10))
    evidence.flight.moved = False
    before = evidence.odds

    evidence.outline.add(0.98, 10)

    assert evidence.odds == before


def test_no_way_of_flying_makes_a_drone_of_a_wisp_of_cloud():
    evidence = flier_seen((0.24, 0.22, 12))
    evidence.flight.manner = 3.5

    assert not evidence.is_drone(2.0, "normal", looks_closer=False, flock_mates=0)


def test_a_box_pulled_to_and_fro_on_one_spot_has_not_moved():
    flight = Flight()

    for number in range(30):
        flight.add(Step(number / 30, 1 / 30, -4, -4, 2.0, "contrast", True), 20)

    assert not flight.moved
