"""The real window, stages and recorder round the simulated camera, in one process and on a virtual clock."""

from contextlib import contextmanager
from unittest.mock import patch

from PySide6.QtWidgets import QApplication

from tests.window.rig import Operator
from workers.evaluation.simulation_run import SimulationRun
from workers.model.address import Address
from workers.model.driver import LinkState
from workers.model.messages.video import FrameReady
from workers.model.stage import Role
from workers.recording.stage import RecordingStage
from workers.runtime.simulated import SimulatedOptions
from workers.runtime.sources import resolve
from workers.simulation.driver import SimulatedDriver
from workers.simulation.scenarios import make_camera

START_UTC_S = 1_800_016_200.0


class Cable(SimulatedDriver):
    plugged = _was_plugged = True

    def poll(self, now_s):
        news = [LinkState(self.plugged)] if self.plugged != self._was_plugged else []
        self._was_plugged = self.plugged
        return news + (super().poll(now_s) if self.plugged else [])


class VirtualStation:
    """What the window needs of a `Station`, for a sim:// source. Each `step` is one frame."""

    time_s = 0.0

    def __init__(self, plan):
        self.plan, self.commanded_s, self._unread = resolve(plan), 0.0, []
        address = Address.parse(plan.source)
        options = address.options_as(SimulatedOptions)
        self.camera = make_camera(address.host, options.seed, size=(options.width, options.width * 9 // 16))
        self.cable = Cable(self.camera.head)
        self._run = SimulationRun(self.camera, plan.site, driver=self.cable)
        self.frames, self.send = self._run.frames, self._run.send
        self.rings = {plan.camera_name: self.frames}
        self._recorder = RecordingStage(
            plan.session,
            self.frames,
            plan.site,
            source=plan.source,
            camera=self.camera.calibration,
            utc_offset_s=lambda: START_UTC_S,
            free=lambda _: 200 * 10**9,
        )

    def now_s(self):
        return VirtualStation.time_s

    def start(self):
        VirtualStation.time_s = 0.0

    def step(self):
        step = self._run.step(video=self.cable.plugged)
        VirtualStation.time_s = step.time_s
        recorded = [each for each in step.messages if Role.RECORDING in each.TO or isinstance(each, FrameReady)]
        said = *step.messages, *self._recorder.step(step.time_s, recorded)
        self._unread += [each for each in said if Role.WINDOW in each.TO]

    def receive(self):
        unread, self._unread = self._unread, []
        return unread

    def close(self):
        self._recorder.close()


@contextmanager
def virtual_clock():
    with (
        patch("evader_gui.models.station.client.Station", VirtualStation),
        patch("time.monotonic", lambda: VirtualStation.time_s),
        patch("time.time", lambda: START_UTC_S + VirtualStation.time_s),
    ):
        yield


class VirtualOperator(Operator):
    """Time passes only while it waits."""

    patience_s = 35

    def wait(self, seconds):
        for _ in range(max(6, round(30 * seconds))):
            if self.state.live:
                self.state.live.station.step()
                self.window.tick()
        QApplication.processEvents()
