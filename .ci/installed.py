"""Uses an installed Evader as a user would, from an empty folder: tracks a file, records RTSP, exports it, and opens
the window. It needs mediamtx, and the Python of that install:

    PYTHON .ci/installed.py [CLIP]

With no clip of a drone, it films the simulated one.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from workers.evaluation.station.sessions import write_clip
from workers.evaluation.station.streaming import streamed

EVADER = Path(sys.executable).with_name("evader")
PATIENCE_S = 120


def evader(*arguments: object) -> str:
    return subprocess.run([EVADER, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True).stdout


def boxes_in(table: str) -> int:
    with Path(table).open(encoding="utf-8") as file:
        return sum(bool(row["x"]) for row in csv.DictReader(file))


def watch(awaited: str, *arguments: object) -> None:
    """Runs Evader until a session in this folder logs that word, and ends it in good order."""
    earlier, deadline_s = set(Path().rglob("log.jsonl")), time.monotonic() + PATIENCE_S
    with subprocess.Popen([EVADER, *map(str, arguments)]) as station:
        try:
            while not any(json.dumps(awaited) in log.read_text() for log in set(Path().rglob("log.jsonl")) - earlier):
                assert station.poll() is None and time.monotonic() < deadline_s, f"It never came to {awaited}."
                time.sleep(0.5)
            time.sleep(2)
            assert station.poll() is None, "It ended by itself."
        finally:
            station.terminate()


def check(clip: Path) -> None:
    evader("track", clip, "--out", "tracks", "--live")
    tracked = boxes_in(f"tracks/{clip.stem}.csv")
    with streamed(clip) as url:
        watch("sighted", "run", "--source", url, "--auto", "--record", "session")
    evader("export", "session", "--out", "evidence")
    exported = boxes_in("evidence/track.csv")
    watch("following")  # the window, on the simulator
    assert tracked and exported
    print(f"Python {sys.version.split()[0]}: {tracked} boxes in the file, {exported} from RTSP; the window follows.")


if __name__ == "__main__":
    given = [Path(name).resolve() for name in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ |= {"EVADER_HOME": folder, "QT_QPA_PLATFORM": "offscreen", "SDL_AUDIODRIVER": "dummy"}
        check(given[0] if given else write_clip(Path("drone.mp4"), (1280, 720), 4))
