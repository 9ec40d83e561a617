"""One station steers a camera. A second on the same computer only watches."""

from dataclasses import replace

from filelock import BaseFileLock, FileLock, Timeout

from workers.config.folders import data_folder, file_key
from workers.control.drivers.registry import camera_identity
from workers.runtime.station_config import StationConfig

STEERED_ELSEWHERE = "Another station on this computer is steering this camera"


def claim_cameras(plan: StationConfig) -> tuple[StationConfig, list[BaseFileLock]]:
    """The plan as it may be run, and the locks to release afterwards. The system frees those of a station that dies."""
    (first, *others), locks = zip(*map(_claim, plan.cameras.values()), strict=True)
    return replace(first, others=tuple(others)), [lock for lock in locks if lock]


def _claim(plan: StationConfig) -> tuple[StationConfig, BaseFileLock | None]:
    if plan.ptz is None:
        return plan, None
    path = data_folder() / "locks" / file_key(camera_identity(plan.ptz))
    # One process shares its lock, since the window makes a new station before it closes the old.
    lock = FileLock(path, thread_local=False, is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return replace(plan, ptz=None, site=plan.site.after_moving()), None  # it cannot know where the camera points
    except OSError:  # a disk that takes nothing is no reason not to steer
        return plan, None
    return plan, lock
