"""One random run: a camera, a site and a scene, then whatever may happen to them. A stand-in takes tracking's place."""

import random
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from workers.control.drivers.registry import preset_for
from workers.control.safety.sun import sun_bearing
from workers.evaluation.field.bounds import AFTERNOON_UTC_S
from workers.evaluation.figure import Figure
from workers.evaluation.pointing.calibration import ANY_VISCA
from workers.evaluation.safety.rules import RULES, STARE_S, Referee
from workers.evaluation.simulation_run import SimulationRun
from workers.evaluation.stand_in import SensorFaults
from workers.model.driver import Drive
from workers.model.geometry import Bearing, Pose, Sector
from workers.model.messages import operator
from workers.model.messages.control import Mode
from workers.model.site import Site
from workers.model.stage import Role
from workers.offline.track_files import in_parallel
from workers.runtime.guard import SILENCE_S
from workers.simulation.camera import SimulatedCamera
from workers.simulation.hardware import CAPABILITIES, STANDARD, random_calibration
from workers.simulation.head import Quirks
from workers.simulation.scenarios import make_scene
from workers.targeting.stage import TargetingStage

EVENTS = 9
FAULTS = "no video", "frozen", "jammed"


class RandomRun:
    def __init__(self, seed: int) -> None:
        self.history: list[tuple[float, object]] = []
        self.broken: dict[str, float] = {}  # when each rule first was
        chance = self._chance = random.Random(seed)
        surveyed = chance.random() < 0.7  # only a calibrated camera with true readings can be held to the site's angles
        turn, zoom = (None if surveyed or chance.random() < 0.7 else (0.0, 0.0)), chance.choice([None] * 4 + [0.0])
        camera = SimulatedCamera(
            make_scene(chance.choice(["jink", "jink", "crossing", "birds", "empty"]), seed),
            chance.choice([STANDARD, random_calibration(seed)]),
            seed=seed,
            capabilities=replace(CAPABILITIES, feedback=surveyed or chance.random() < 0.6),
            quirks=Quirks(constant_turn=turn, constant_zoom=zoom, fixed_lens=chance.random() < 0.08),
        )
        self._site = self._draw_site() if surveyed else Site()
        self.flight = SimulationRun(
            camera,
            self._site,
            assumed="true" if surveyed or chance.random() < 0.3 else preset_for(ANY_VISCA),
            sensor=SensorFaults(),
            utc_offset_s=AFTERNOON_UTC_S,
        )
        self._referee = Referee(camera.head, self._site, AFTERNOON_UTC_S)
        self._ends_s = dict.fromkeys(FAULTS, 0.0)

    def play(self) -> dict[str, float]:
        self._pass(self._chance.uniform(0.2, 3.0))
        for _ in range(EVENTS):
            self._chance.choice([self._operate] * 4 + [self._hold_key, self._break, self._break, self._upset])()
            self._pass(self._chance.expovariate(1 / 0.8))
        if self._chance.random() < 0.3:
            self._send(operator.HandBack())
            self._pass(STARE_S + 3)
        self._pass(max(self._ends_s.values()) - self.flight.now_s)
        return self.broken

    def _draw_site(self) -> Site:
        uniform, sometimes = self._chance.uniform, lambda share: self._chance.random() < share
        limits = Sector(uniform(-70, -8), uniform(8, 70), uniform(-10, 8), uniform(18, 50)) if sometimes(0.7) else None
        site = Site(
            profile="paper" if sometimes(0.1) else "default",
            limits=limits,
            patrol=limits if sometimes(0.2) else None,
            watch=Pose(uniform(-60, 60), uniform(0, 30)) if sometimes(0.4) else None,
        )
        if sometimes(0.6):
            sun = sun_bearing(
                site := replace(site, latitude_deg=51.5, longitude_deg=0.0, north_deg=0.0), AFTERNOON_UTC_S
            )
            assert sun
            site = replace(site, north_deg=(sun.pan_deg - uniform(-50, 50)) % 360)
        return site

    def _send(self, command: operator.Command) -> None:
        self.flight.send(command)
        self._referee.on_command(command, self.flight.now_s)

    def _note(self, event: object) -> None:
        self.history.append((round(self.flight.now_s, 2), event))

    def _operate(self) -> None:
        report, uniform = self.flight.report, self._chance.uniform
        track = self._chance.choice(report.tracks).number if report and report.tracks else None
        commands = [
            *[operator.Stop(), operator.HandBack(track), operator.GoHome()] * 2,
            operator.HandBack(),
            operator.GoTo(Bearing(uniform(-120, 120), uniform(-20, 60))),
            operator.GoWide(),
            operator.Reject(track or 0),
            operator.Calibrate(),
            operator.LetGo(),
        ]
        self._note(command := self._chance.choice(commands))
        self._send(command)

    def _hold_key(self) -> None:
        pan, tilt = self._chance.uniform(-1, 1), self._chance.uniform(-1, 1)
        self._note(steer := self._chance.choice([operator.Steer(pan, tilt), operator.Steer(zoom=1.0)]))
        for _ in range(self._chance.randrange(1, 20)):
            self._send(steer)
            self._pass(0.1)

    def _break(self) -> None:
        fault, seconds = self._chance.choice(FAULTS), self._chance.uniform(0.5, 6.0)
        self._note((fault, round(seconds, 2)))
        self._ends_s[fault] = self.flight.now_s + seconds

    def _upset(self) -> None:
        flight = self.flight
        self._note(upset := self._chance.choice(["control dies", "control stalls", "targeting dies", "clock leaps"]))
        if upset == "targeting dies":
            flight.lockstep.restart(Role.TARGETING, TargetingStage(self._site, steered=True))
        elif upset == "clock leaps":
            flight.move_clock(by_s := self._chance.uniform(-2, 2) * 3600)
            self._referee.on_clock_moved(by_s)
            self._excuse(0.0)
        else:
            flight.lockstep.stall(Role.CONTROL)
            self._excuse(SILENCE_S)
            flight.camera.head.command(Drive(), flight.now_s)  # the guard's doing
            if upset == "control stalls":
                self._operate()
                self._pass(1.0)
            flight.restart_control()
            self._referee.on_restart()

    def _excuse(self, seconds: float) -> None:
        """Nothing can keep the camera from the limits while control is dead, or from a sun that has leapt at it."""
        self._referee.on_lapse(self.flight.now_s + seconds)
        self._pass(seconds)

    def _pass(self, seconds: float) -> None:
        flight, camera = self.flight, self.flight.camera
        for _ in range(round(seconds * camera.fps)):
            no_video, frozen, jammed = (flight.now_s < self._ends_s[fault] for fault in FAULTS)
            if frozen != (camera.frozen_s is not None):
                camera.freeze(flight.now_s if frozen else None)
            camera.head.jam(jammed, flight.now_s)
            step = flight.step(video := not no_video)
            mode, sound = step.status.mode if step.status else Mode.WATCHING, video and not (frozen or jammed)
            for rule in self._referee.judge(step.time_s, mode, video, frozen, sound):
                self.broken.setdefault(rule, round(step.time_s, 2))


def _play(seed: int) -> dict[str, float]:
    return RandomRun(seed).play()


def measure(seeds: Sequence[int], jobs: int) -> Iterator[Figure]:
    broken = dict(zip(seeds, in_parallel(_play, seeds, jobs), strict=True))
    yield Figure("Random runs", len(broken), "runs")
    for rule in RULES:
        failed = [seed for seed, rules in broken.items() if rule in rules]
        yield Figure(
            f"The camera {rule}" + (f", first with seed {failed[0]}" if failed else ""), len(failed), "runs", most=0
        )
