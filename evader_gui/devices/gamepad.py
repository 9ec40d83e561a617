"""Gamepads and joysticks, which may come and go at any time."""

from dataclasses import dataclass, field

import pygame
from pygame._sdl2 import controller

from evader_gui.models.input.actions import Axes
from evader_gui.models.input.steering import Stick

BUTTONS = ("follow", "stop", "next", "mark")  # A, B, X and Y, or a joystick's first four
_STICKS = pygame.CONTROLLER_AXIS_LEFTX, pygame.CONTROLLER_AXIS_LEFTY, pygame.CONTROLLER_AXIS_RIGHTY


@dataclass(slots=True)
class PadInput:
    axes: Axes = (0.0, 0.0, 0.0)
    actions: list[str] = field(default_factory=list)
    plugged: list[str] = field(default_factory=list)
    unplugged: list[str] = field(default_factory=list)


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
        found = PadInput()
        for event in pygame.event.get():
            if event.type == pygame.JOYDEVICEADDED:
                self._open(event.device_index, found)
            elif event.type == pygame.JOYDEVICEREMOVED and event.instance_id in self._pads:
                found.unplugged.append(self._pads.pop(event.instance_id).name)
        for pad in self._pads.values():
            axes = pad.stick.read(pad.raw(), now_s)
            found.axes = axes if any(axes) else found.axes
            found.actions += pad.presses()
        return found

    def _open(self, index: int, found: PadInput) -> None:
        try:
            pad = _Pad(index)
        except pygame.error:
            return  # it has gone again already
        self._pads[pad.joystick.get_instance_id()] = pad
        found.plugged.append(pad.name)

    def distrust(self) -> None:
        """Ignore every stick until it has been back at rest."""
        for pad in self._pads.values():
            pad.stick = Stick()

    def close(self) -> None:
        self._pads.clear()
        controller.quit()
        pygame.joystick.quit()
        pygame.display.quit()
