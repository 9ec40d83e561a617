import pytest

from workers.control.modes import (
    Calibrating,
    Coasting,
    Following,
    Inspecting,
    Manual,
    Searching,
    Target,
    Tick,
    Watching,
    transition,
)
from workers.model.geometry import Bearing, Box
from workers.model.messages.control import CalibrationStatus
from workers.model.messages.operator import Calibrate, GoHome, GoTo, GoWide, HandBack, Pick, Steer, Stop
from workers.model.messages.tracking import Track, TrackingReport, TrackStatus

NOW_S = 30.0
OURS = Target(1, 29.0)
SEARCH = Searching(OURS, 25.0)
STATES = [Watching(), Inspecting(2), Following(OURS), Coasting(OURS), SEARCH, Manual(), Calibrating(Watching())]


def report(followed=None, observed=False, inspected=None):
    track = Track(1, Box(5, 5, 9, 9), TrackStatus.CONFIRMED, observed, "verify", 0.8, NOW_S if observed else 29.0)
    return TrackingReport(0, NOW_S, (640, 360), (track,), followed, inspected=inspected)


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("command", [Stop(), Steer(tilt=-1), GoTo(Bearing(5, 5))])
def test_the_operator_takes_the_camera_from_any_state_and_nothing_automatic_takes_it_back(state, command):
    state = transition(state, command, NOW_S)

    for event in (report(1, observed=True), report(inspected=1), Tick(True), Tick(False)):
        state = transition(state, event, NOW_S + 60)
        assert isinstance(state, Manual)


@pytest.mark.parametrize(
    ("state", "event", "after"),
    [
        (Watching(), report(1, observed=True), Following(Target(1, NOW_S))),
        (Watching(), report(1), Searching(OURS, NOW_S)),
        (Following(OURS), report(1), Coasting(OURS)),
        (Following(OURS), report(), Watching(NOW_S, go_back=True)),
        (Following(OURS), Tick(True), Searching(OURS, NOW_S)),
        (Coasting(Target(1, 27.0)), Tick(False), Searching(Target(1, 27.0), NOW_S)),
        (Searching(OURS, 9.0), Tick(False), Watching(NOW_S, go_back=True)),
        (SEARCH, report(1, inspected=2), Inspecting(2, SEARCH)),
        (Inspecting(2, SEARCH), report(1), SEARCH),
        (Inspecting(2), Tick(True), Watching(NOW_S, go_back=True)),
        (Following(OURS), Steer(zoom=1), Following(OURS, manual_zoom=True)),
        (Following(OURS, manual_zoom=True), HandBack(1), Following(OURS)),
        (Following(OURS), Pick(0), Following(OURS)),
        (Manual(OURS), Pick(0), Watching(NOW_S)),
        (Manual(OURS), GoHome(), Watching(NOW_S, go_back=True)),
        (Watching(), GoTo(Bearing(float("nan"), 0)), Watching()),
        (Manual(), Calibrate(), Calibrating(Manual())),
        (Calibrating(Manual()), CalibrationStatus(NOW_S, 1.0, "", finished=True), Manual()),
        (Calibrating(Watching()), GoWide(), Watching()),
    ],
)
def test_each_change_of_mode(state, event, after):
    assert transition(state, event, NOW_S) == after
