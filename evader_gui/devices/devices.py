"""All the laptop's devices, tended together."""

from evader_gui.devices.gamepad import Gamepads
from evader_gui.devices.power import Power
from evader_gui.devices.speaker import Speaker
from evader_gui.models.station.checklist import Laptop
from workers.model.messages.health import Tone


class Devices:
    def __init__(self) -> None:
        self.gamepads, self.speaker, self.power = Gamepads(), Speaker(), Power()
        self._sound_tested = False

    @property
    def laptop(self) -> Laptop:
        return Laptop(self.power.battery, self.power.awake, self.speaker.works, self._sound_tested)

    def test_sound(self) -> None:
        if not self.speaker.works:
            self.speaker = Speaker()
        self.speaker.play(Tone.SIGHTING)
        self._sound_tested = self.speaker.works

    def close(self) -> None:
        self.gamepads.close()
        self.speaker.close()
        self.power.close()
