"""`evader run` on RTSP from mediamtx, through all its processes, with recording on."""

import math
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from workers.config.calibrations import save_calibration
from workers.config.sites import MOST_CAMERAS, SavedCamera, SavedSite
from workers.evaluation.bench.studio import LOOP_S, VIEW, Studio, Take
from workers.evaluation.figure import Figure
from workers.evaluation.station.launching import cpu_s, family, proportional_mb, require, resident_mb
from workers.evaluation.station.streaming import streamed
from workers.evaluation.unattended.site_run import SiteRun
from workers.model.messages.control import Mode
from workers.recording.format.folder import camera_folder, part_path
from workers.recording.format.segments import list_parts, read_part
from workers.simulation.emulators.registry import make_emulator
from workers.simulation.emulators.running import running

PTZ = "PTZ"


def one_camera(studio: Studio) -> Iterator[Figure]:
    for fps in (30, 60):
        for figure in _run(studio, Take(fps=fps, seconds=LOOP_S), 0, 1):
            yield figure._replace(name=f"1080p{fps} {figure.name}")


def four_cameras(studio: Studio) -> Iterator[Figure]:
    return _run(studio, Take(seconds=LOOP_S), MOST_CAMERAS - 1, 10)


def _run(studio: Studio, take: Take, fixed: int, times: int) -> Iterator[Figure]:
    """Memory is taken after the studio's seconds, and again at the end of `times` as long."""
    with tempfile.TemporaryDirectory(dir=studio.folder) as folder, ExitStack() as stack:
        home = Path(folder)
        site = _serve(studio, take, fixed, home, stack)
        with SiteRun(home, site, "--json", f"--record={home / 'session'}") as run:
            require(lambda: run.events(event="track"), "The station showed no video.")
            processes, started_s = family(run.process), time.monotonic()
            before_s = sum(map(cpu_s, processes))
            time.sleep(studio.seconds)
            early_mb = proportional_mb(family(run.process))
            time.sleep((times - 1) * studio.seconds)
            processes = family(run.process)
            cores = (sum(map(cpu_s, processes)) - before_s) / (time.monotonic() - started_s)
            late_mb, summed_mb = proportional_mb(processes), resident_mb(processes)
        summary, modes = run.events()[-1], [event["mode"] for event in run.events(event="track", camera_name=PTZ)]
        for name, each in summary.get("cameras", {PTZ: summary}).items():
            most_ms = (25 if fixed else 20) if name == PTZ else math.inf
            part = home / "session" if name == PTZ else camera_folder(home / "session", name)
            yield Figure(f"{name}: tracked", each["fps"], "fps", least=take.fps * 29 / 30)
            yield Figure(f"{name}: latency, 95th percentile", each["latency_p95_ms"] or math.inf, "ms", most=most_ms)
            yield Figure(f"{name}: recorded", _recorded_fps(part), "fps", least=take.fps * 0.99)
        faults = len(run.events(event="notice", tone="fault"))
    yield Figure("PTZ in mode FOLLOWING", modes.count(Mode.FOLLOWING) / max(1, len(modes)), "of frames")
    yield Figure("fault alarms", faults, most=0)
    yield Figure(f"CPU of {len(processes)} processes", 100 * cores, "% of a core")
    yield Figure("memory (PSS)", late_mb, "MB", most=1500 if fixed else 1000)
    yield Figure("memory (RSS, with shared pages counted in each process)", summed_mb, "MB")
    if times > 1:
        yield Figure(f"memory after {times} times as long", late_mb / early_mb, "times", most=1.1)


def _serve(studio: Studio, take: Take, fixed: int, home: Path, stack: ExitStack) -> SavedSite:
    """Drawing 1080p live would take a core. So the PTZ's clip shows a follow, whatever its emulated head does."""
    camera, clips = studio.camera(take), [studio.clip(take)]
    clips += [studio.clip(Take(0, seconds=LOOP_S, pans=False)) for _ in range(fixed)]
    emulator = make_emulator("visca", camera.head, "127.0.0.1")
    stack.enter_context(running(emulator, time.monotonic()))
    calibration, cameras = save_calibration(camera.calibration, home / "ptz.toml").name, []
    for number, clip in enumerate(clips):
        ptz, name = (None, f"Fixed {number}") if number else (emulator.address, PTZ)
        cameras.append(
            SavedCamera(
                stack.enter_context(streamed(clip)),
                ptz,
                name,
                ptz and calibration,
                latitude_deg=47.5,
                longitude_deg=8.5 + 0.0005 * number,
                height_m=450.0,
                north_deg=90.0 * number,
                watch=VIEW,
            )
        )
    return SavedSite(name="Bench", max_zoom=1, cameras=tuple(cameras))


def _recorded_fps(session: Path) -> float:
    """By the packets in its video files, from the first to the last."""
    times_ms = [each.t_ms for t_ms in list_parts(session) for each in read_part(part_path(session, t_ms))]
    return 1000 * (len(times_ms) - 1) / (max(times_ms) - min(times_ms)) if len(times_ms) > 1 else 0.0
