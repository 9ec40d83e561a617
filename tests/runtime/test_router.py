from workers.model.messages.control import ControlStatus, Mode
from workers.model.messages.operator import HandBack, Stop
from workers.model.messages.video import FrameReady
from workers.model.stage import Role
from workers.runtime.router import WINDOW, Router, WorkerId, signed

ROLES = Role.CAPTURE, Role.TRACKING, Role.TARGETING, Role.CONTROL
WORKERS = {WorkerId.of(camera, role) for camera in ("mast", "wide") for role in ROLES}
MAST, WIDE = WorkerId("mast", Role.CONTROL), WorkerId("wide", Role.CONTROL)


def route(router, message, sender):
    return set(router.route(signed(message, sender), sender))


def test_a_camera_s_messages_reach_its_own_workers_and_the_site_s_but_no_other_camera():
    router = Router(WORKERS)

    assert route(router, FrameReady(0, 0.0, 8, 8), WorkerId("mast", Role.CAPTURE)) == {
        WorkerId("mast", Role.TRACKING),
        MAST,
    }
    assert route(router, ControlStatus(0.0, Mode.WATCHING), WIDE) == {WorkerId("", Role.TARGETING)}


def test_a_stop_holds_every_camera_until_each_is_handed_back():
    router = Router(WORKERS)

    assert route(router, Stop(), WINDOW) == {MAST, WIDE}
    route(router, HandBack(camera_name="wide"), WINDOW)

    assert (router.retained_for(MAST), router.retained_for(WIDE)) == ([Stop()], [])


def test_a_restarted_worker_is_given_its_own_newest_status_and_not_another_camera_s():
    router = Router(WORKERS)
    for time_s, sender in enumerate((MAST, MAST, WIDE)):
        route(router, ControlStatus(time_s, Mode.WATCHING), sender)

    assert router.retained_for(MAST) == [ControlStatus(1, Mode.WATCHING, camera_name="mast")]
