"""On an SDL virtual pad, which SDL treats as it would a real one."""

import ctypes
import re
from pathlib import Path

import pytest

from evader_gui.devices.gamepad import Gamepads, pygame
from evader_gui.models.input.steering import REST_S
from tests.window.rig import steers
from workers.config.sites import CameraSetup
from workers.model.messages.operator import Steer, Stop

JOYSTICK, GAME_CONTROLLER = 0, 1
AXES = 6


def pygames_own_sdl():
    home = Path(pygame.__file__).parent
    found = (*home.glob("*SDL2*"), *home.glob(".dylibs/*"), *home.parent.glob("pygame*.libs/*"))
    return ctypes.CDLL(str(next(path for path in found if re.match(r"(lib)?SDL2[-.]", path.name))))


class VirtualPad:
    def __init__(self, kind=JOYSTICK):
        self.sdl = pygames_own_sdl()
        self.sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
        self.index = self.sdl.SDL_JoystickAttachVirtual(kind, AXES, 15, 0)
        self.handle = ctypes.c_void_p(self.sdl.SDL_JoystickOpen(self.index))

    def push(self, *shares):
        for axis, share in enumerate(shares):
            self.sdl.SDL_JoystickSetVirtualAxis(self.handle, axis, ctypes.c_int16(round(share * 32767)))

    def button(self, number, down):
        self.sdl.SDL_JoystickSetVirtualButton(self.handle, number, int(down))

    def unplug(self):
        self.sdl.SDL_JoystickDetachVirtual(self.index)
        self.sdl.SDL_JoystickClose(self.handle)


@pytest.fixture
def gamepads():
    yield (made := Gamepads())
    made.close()


def readings(gamepads, from_s, to_s):
    return {gamepads.poll(tick / 50).axes for tick in range(round(from_s * 50), round(to_s * 50))}


@pytest.mark.parametrize("kind", [JOYSTICK, GAME_CONTROLLER])
@pytest.mark.parametrize("share", [1, -1])
def test_a_pad_that_arrives_at_full_scale_moves_nothing_until_it_has_rested(gamepads, kind, share):
    pad = VirtualPad(kind)
    pad.push(*[share] * AXES)
    assert readings(gamepads, 0, 2) == {(0, 0, 0)}
    pad.push(0)
    assert readings(gamepads, 2, 3) == {(0, 0, 0)}
    for at_s, jitter in enumerate((0, 0.05, -0.05), 3):
        pad.push(*[jitter] * AXES)
        assert readings(gamepads, at_s, at_s + 1) == {(0, 0, 0)}

    pad.push(1, -1, 0, 0)
    assert readings(gamepads, 6, 7) == {(1, 1, 0)}


def test_unplugging_ends_the_motion_at_the_next_poll(gamepads):
    pad = VirtualPad()
    readings(gamepads, 0, 1)
    pad.push(1)
    assert gamepads.poll(1.0).axes == (1, 0, 0)

    pad.unplug()

    polled = gamepads.poll(1.02)
    assert (polled.axes, len(polled.unplugged)) == ((0, 0, 0), 1)


def test_a_pad_steers_the_camera_is_missed_when_unplugged_and_works_when_replugged(open_window, camera):
    operator = open_window(CameraSetup(camera.source, camera.ptz))
    operator.until_ready()
    sent = operator.listen()

    def steer(pad, way):
        while camera.camera.head.drive.pan * way <= 0:
            pad.push(0)
            operator.wait(2 * REST_S)
            pad.push(way)
            operator.wait(0.5)

    steer(pad := VirtualPad(), 1)
    pad.unplug()
    operator.until(lambda: not camera.camera.head.drive.moving)
    assert steers(sent)[-1] == Steer()
    assert any("unplugged" in text for text in operator.acknowledge_all())

    steer(pad := VirtualPad(), -1)
    pad.button(1, down=True)
    operator.until(lambda: Stop() in sent and not camera.camera.head.drive.moving)
    sent.clear()
    operator.wait(0.3)
    assert not steers(sent)  # though the stick is still pushed
