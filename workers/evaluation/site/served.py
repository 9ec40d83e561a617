"""A whole simulated site as devices on the network: two cameras, and a receiver for each kind of cue."""

import dataclasses
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from workers.config.calibrations import save_calibration
from workers.config.settings import Settings
from workers.config.sites import CameraSetup, SavedCamera, SavedSite
from workers.config.store import write_toml
from workers.evaluation.serve import ServedDevices
from workers.simulation.camera import SimulatedCamera
from workers.simulation.emulators.heads import true_calibration
from workers.simulation.emulators.mjpeg import MjpegServer
from workers.simulation.emulators.registry import make_emulator, target_for
from workers.simulation.emulators.running import on_thread, running
from workers.simulation.site import transmitters
from workers.simulation.site.receivers import StreamReceiver, file_receiver
from workers.simulation.site.transmitters import Report
from workers.simulation.site.world import World, airliner

NAME = "Simulated"


class ServedSite(ServedDevices):
    """The first drone sends Remote ID, and the last telemetry."""

    def __init__(self, world: World, protocol: str, host: str = "127.0.0.1", fps: float = 30.0) -> None:
        super().__init__(protocol, host)
        self._fps, self._target, self._script = fps, target_for(protocol), world.fliers
        self.world = dataclasses.replace(world, fliers=tuple(each.timed_by(self._flown_s) for each in world.fliers))
        self.cameras = {name: self._camera(name) for name in world.mounts}
        self.unplugged: set[str] = set()
        self._addresses: list[SavedCamera] = []

    def write_settings(self, home: Path) -> SavedSite:
        """Make that folder an EVADER_HOME with this site in it."""
        site = SavedSite(name=NAME, cameras=tuple(self._addresses), cues=self._cues)
        for index, each in enumerate(self._addresses):
            path = home / f"camera-{index + 1}.toml"
            calibration = save_calibration(self.cameras[each.name].calibration, path).name if each.ptz else None
            options = replace(self.world.site(each.name), name=NAME)
            site = SavedSite.of(CameraSetup(each.source, each.ptz, calibration, options, each.name), site)
        write_toml(home / "settings.toml", Settings(last_site=NAME, sites=(site,)))
        return site

    def _camera(self, name: str) -> SimulatedCamera:
        ideal = self.world.cameras[name]
        if not self.world.mounts[name].steered:
            return ideal
        calibration, capabilities = true_calibration(self._target, ideal.calibration), self._target.capabilities
        return SimulatedCamera(ideal.scene, calibration, ideal.size, seed=ideal.seed, capabilities=capabilities)

    def _open(self, stack: ExitStack) -> None:
        for name in self.cameras:
            self._open_camera(name, stack)
        self._cues = self._open_receivers(stack)

    def _open_camera(self, name: str, stack: ExitStack) -> None:
        self.cameras[name].frame(0, 0.0)  # loads the scenery
        video, ptz = stack.enter_context(closing(MjpegServer(self._host))), None
        if self.world.mounts[name].steered:
            emulator = make_emulator(self._protocol, self.cameras[name].head, self._host, stream=video.url)
            stack.enter_context(running(emulator, self._started_s))
            ptz = emulator.address
        self._addresses.append(SavedCamera(video.url, ptz, name))
        stack.enter_context(on_thread("video", partial(self._film, name, video)))

    def _open_receivers(self, stack: ExitStack) -> tuple[str, ...]:
        def sender(index: int, encode: Callable[[Report], bytes], age_s: float) -> Callable[[], bytes]:
            def say() -> bytes:
                flown_s, flier = self._flown_s(self.now_s() - age_s), self._script[index]
                return b"" if flier.hidden(flown_s) else encode(Report.of(flier.path, flown_s, time.time() - age_s))

            return say

        def aircraft() -> bytes:
            return transmitters.aircraft_json(Report.of(airliner(), self.now_s(), time.time()), "SIM123")

        remote_id = sender(0, lambda report: transmitters.remote_id_pack(report, "SIM0001"), 0.5)
        self.streams = [
            stack.enter_context(closing(StreamReceiver(self._host, say, period_s)))
            for say, period_s in ((sender(-1, transmitters.telemetry, 0.15), 0.25), (remote_id, 1.0))
        ]
        listing = stack.enter_context(closing(file_receiver(self._host, aircraft)))
        mavlink, remoteid = (stream.place for stream in self.streams)
        return f"mavlink+tcp://{mavlink}", f"remoteid+tcp://{remoteid}", f"adsb+http://{listing.place}/aircraft.json"

    def _film(self, name: str, video: MjpegServer, done: threading.Event) -> None:
        due_s = 0.0
        while not done.is_set():
            due_s, jpeg = max(due_s + 1 / self._fps, self.now_s()), b""
            if video.viewers and name not in self.unplugged:
                jpeg = self._picture(self.cameras[name], due_s)
            done.wait(due_s - self.now_s())
            if jpeg:
                video.show(jpeg)
