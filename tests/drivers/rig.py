"""A driver and its emulator, joined by real sockets and stepped on a virtual clock."""

import concurrent.futures
import contextlib
import dataclasses
import threading
import time

from msgspec.structs import replace

from workers.control.drivers.registry import SCHEMES, open_driver
from workers.model.driver import Drive, LinkState
from workers.model.geometry import Pose
from workers.simulation.driver import SimulatedDriver
from workers.simulation.emulators.base import Faults
from workers.simulation.emulators.heads import true_calibration
from workers.simulation.emulators.registry import PROTOCOLS, make_emulator, target_for
from workers.simulation.hardware import STANDARD
from workers.simulation.head import Head

STEP_S = 0.01
STILL = Drive()
WIRED = list(SCHEMES)
FIVE = list(PROTOCOLS)


def settle(driver):
    """Wait for the driver's threads, so that they take no virtual time however busy the machine is."""
    connection = getattr(driver, "_connection", None)
    calls = [
        call for name in ("_mover", "_asker") if hasattr(connection, name) for call in getattr(connection, name).calls
    ]
    concurrent.futures.wait(filter(None, [getattr(driver, "_attempt", None), *calls]), 30)


class Rig:
    def __init__(self, scheme, options="", start=None, mount=None, endless=False, **faults):
        self.now_s, self.events, self.others = 0.0, [], []
        self.emulator = self.driver = self.link = None
        self.scheme, self.options, self.faults = scheme, options, Faults(**faults)
        if scheme == "sim":
            self.head = Head()
            return
        target = target_for(scheme, options)
        calibration = true_calibration(target, STANDARD)
        if endless:
            calibration = replace(calibration, pan=replace(calibration.pan, limits_deg=None))
        capabilities = replace(target.capabilities, command_interval_s=0.0)
        self.head = Head(calibration, capabilities, start or Pose(), mount=mount)
        self.switch_on()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.emulator and self.driver:
            self.driver.abandon()
        self.switch_off()

    def switch_on(self, port=0):
        self.emulator = make_emulator(self.scheme, self.head, port=port, options=self.options, faults=self.faults)
        self.address = self.emulator.address

    def switch_off(self):
        if self.emulator:
            self.emulator.close()
        self.emulator = None

    def open(self, address=None):
        self.link = None
        self.driver = SimulatedDriver(self.head) if self.scheme == "sim" else open_driver(address or self.address)
        return self

    def connect(self, address=None):
        self.open(address).until(lambda: self.up)
        self.run(0.3)
        return self

    def step(self, drive=None):
        self.now_s = round(self.now_s + STEP_S, 6)
        self._poll_emulator()
        if self.driver:
            if drive is not None:
                self.driver.drive(drive, self.now_s)
            self.events += (events := self.driver.poll(self.now_s))
            self.link = next((each for each in reversed(events) if isinstance(each, LinkState)), self.link)
            settle(self.driver)
        for other in self.others:
            other(self.now_s)
        self._poll_emulator()

    def _poll_emulator(self):
        if self.emulator:
            self.emulator.poll(self.now_s)

    def run(self, seconds, drive=None):
        for _ in range(round(seconds / STEP_S)):
            self.step(drive)

    def until(self, condition, drive=None, within_s=6.0):
        """The virtual time that it took."""
        started_s = self.now_s
        while not condition():
            assert self.now_s - started_s < within_s, f"It did not happen; the link is {self.link}"
            self.step(drive)
        return self.now_s - started_s

    def until_stopped(self, drive=None):
        return self.until(lambda: self.head.drive == STILL, drive)

    def slew(self):
        """Start all three axes at a middling speed."""
        drive = Drive(self.driver.capabilities.pan_steps // 3, -(self.driver.capabilities.tilt_steps // 8), 1)
        self.until(lambda: self.head.drive == drive, drive)
        return drive

    def while_serving(self, blocking):
        """Keep the emulator answering while a call that waits in real time is made."""
        thread = threading.Thread(target=blocking)
        thread.start()
        while thread.is_alive():
            self._poll_emulator()
            time.sleep(0.002)
        self._poll_emulator()

    def of(self, kind, having="time_s"):
        return [event for event in self.events if isinstance(event, kind) and getattr(event, having) is not None]

    @property
    def up(self):
        return bool(self.link and self.link.up)

    @contextlib.contextmanager
    def commands(self):
        """Gives a list of every drive that reaches the motors meanwhile, repeats included."""
        drives, command = [], self.head.command
        self.head.command = lambda drive, now_s: (drives.append(drive), command(drive, now_s))
        yield drives
        del self.head.command

    def spoil(self, **faults):
        for name, value in faults.items():
            assert name in dataclasses.asdict(self.faults)
            setattr(self.faults, name, value)
