"""Starts a build's window with no Python on the path, and passes once it follows the simulated drone.

python packaging/check.py dist/evader
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PATIENCE_S = 120
FOLLOWED_FRAMES = 90
LEAST_ZOOM = 5
RETAINED = ("DISPLAY", "XAUTHORITY", "SYSTEMROOT", "TEMP", "USERPROFILE")


def followed_frames(home: Path) -> int:
    """By the session that the window records."""
    lines = (line for log in home.glob("sessions/*/log.jsonl") for line in log.read_bytes().split(b"\n")[:-1])
    pointing = (record for record in map(json.loads, lines) if record["is"] == "pointing")
    return sum(record["mode"] == "following" and record.get("zoom", 0) >= LEAST_ZOOM for record in pointing)


def check(build: Path) -> str | None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        environment = {name: os.environ[name] for name in RETAINED if name in os.environ}
        environment |= {"PATH": home, "HOME": home, "EVADER_HOME": home}
        if sys.platform == "linux" and "DISPLAY" not in environment:
            environment["QT_QPA_PLATFORM"] = "offscreen"
        deadline_s = time.monotonic() + PATIENCE_S
        with subprocess.Popen([build.resolve() / "evader"], cwd=home, env=environment) as window:
            try:
                while followed_frames(Path(home)) < FOLLOWED_FRAMES:
                    if window.poll() is not None or time.monotonic() > deadline_s:
                        return "The build did not follow the simulated drone."
                    time.sleep(1)
            finally:
                window.terminate()
    print(f"The build followed the simulated drone for {FOLLOWED_FRAMES} frames at {LEAST_ZOOM}x or more.")
    return None


if __name__ == "__main__":
    sys.exit(check(Path(sys.argv[1])))
