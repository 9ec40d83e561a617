"""Gamepads and joysticks, which may come and go at any time."""

from dataclasses import dataclass

import pygame
from pygame._sdl2 import controller

from evader_gui.models.input.actions import Axes
from evader_gui.models.input.steering import Stick

BUTTONS = ("follow", "stop", "next", "mark")  # A, B, X and Y, or a joystick's first four
_STICKS = pygame.CONTROLLER_AXIS_LEFTX, pygame.CONTROLLER_AXIS_LEFTY, pygame.CONTROLLER_AXIS_RIGHTY


@dataclass(frozen=True, slots=True)
class PadInput:
    axes: Axes
    actions: list[str]
    plugged: list[str]
    unplugged: list[str]


class _Pad:
    def __init__(self, index: int) -> None:
        self.joystick = pygame.joystick.Joystick(index)
        self.name = self.joystick.get_name()
        # Axis numbers differ between makes and systems; SDL knows the layout of common gamepads.
        self._mapped = controller.Controller(index) if controller.is_controller(index) else None
        self.stick = Stick()
        self._down = set(BUTTONS)  # a button that is down from the start is no press

    def raw(self) -> Axes:
        if self._mapped:
            right, down, out = (self._mapped.get_axis(axis) / 32768 for axis in _STICKS)
            return right, -down, -out
        count = self.joystick.get_numaxes()
        right, down, twist = (self.joystick.get_axis(axis) if axis < count else 0.0 for axis in range(3))
        return right, -down, twist

    def presses(self) -> list[str]:
        names = BUTTONS if self._mapped else BUTTONS[: self.joystick.get_numbuttons()]
        down = {name for index, name in enumerate(names) if (self._mapped or self.joystick).get_button(index)}
        pressed, self._down = down - self._down, down
        return sorted(pressed)  # so "stop" comes last, and wins


class Gamepads:
    def __init__(self) -> None:
        pygame.display.init()
        pygame.joystick.init()
        controller.init()
        self._pads: dict[int, _Pad] = {}

    def poll(self, now_s: float) -> PadInput:
        plugged, unplugged = [], []
        for event in pygame.event.get():
            if event.type == pygame.JOYDEVICEADDED:
                plugged += self._open(event.device_index)
            elif event.type == pygame.JOYDEVICEREMOVED and event.instance_id in self._pads:
                unplugged.append(self._pads.pop(event.instance_id).name)
        moved = [axes for pad in self._pads.values() if any(axes := pad.stick.read(pad.raw(), now_s))]
        actions = [name for pad in self._pads.values() for name in pad.presses()]
        return PadInput(moved[-1] if moved else (0.0, 0.0, 0.0), actions, plugged, unplugged)

    def _open(self, index: int) -> list[str]:
        """Its name, if it is still there."""
        try:
            pad = _Pad(index)
        except pygame.error:
            return []
        self._pads[pad.joystick.get_instance_id()] = pad
        return [pad.name]

    def distrust(self) -> None:
        """Ignore every stick until it has been back at rest."""
        for pad in self._pads.values():
            pad.stick.distrust()

    def close(self) -> None:
        self._pads.clear()
        controller.quit()
        pygame.joystick.quit()
        pygame.display.quit()
