"""The real window, on a screen or under Xvfb."""

import json
import sys
from collections.abc import Iterator

from workers.evaluation.bench.studio import Studio, Take
from workers.evaluation.figure import Figure
from workers.evaluation.station.launching import measure

SPARE_S = 30


def window(studio: Studio) -> Iterator[Figure]:
    clip = studio.clip(Take(seconds=studio.seconds + SPARE_S))
    cost = measure([sys.executable, "-m", "evader_gui.bench", clip, studio.seconds])
    found = json.loads(cost.output.splitlines()[-1])
    yield Figure("window, 1080p30 with graphs: shown", found["shown_fps"], "fps", least=29)
    yield Figure("window: key to paint, 95th percentile", found["input_p95_ms"], "ms", most=50)
    yield Figure("window: key to paint, worst", found["input_max_ms"], "ms")
    yield Figure("window: usable after", found["usable_s"], "s", most=3)
    yield Figure("window: its own CPU", 100 * found["window_cpu_share"], "% of a core")
