"""The window's part of `evader bench sightings`, given a folder of sessions."""

import json
import sys
import time
from collections.abc import Callable

from evader_gui import launch
from evader_gui.models.app_state import AppState
from evader_gui.panels.log import LogPage
from evader_gui.window import MainWindow
from workers.config.settings import Settings


def time_the_log(folder: str) -> dict[str, float]:
    app = launch.application()
    window = MainWindow(app, AppState(Settings(sessions=folder)))
    window.resize(1366, 768)
    window.show()
    while window.kit is None:
        app.processEvents()

    cpu_s = []

    def painted_s(act: Callable[[], object]) -> float:
        started_s, before_s = time.perf_counter(), time.process_time()
        act()
        app.processEvents()
        window.repaint()
        cpu_s.append(time.process_time() - before_s)
        return time.perf_counter() - started_s

    open_s, page, filters_s = painted_s(lambda: window.press("log")), window.drawer.page("log"), []
    assert isinstance(page, LogPage)
    listed = len(page.rows.rows)
    for site, label, since in ((1, 0, ""), (0, 3, ""), (0, 0, "2026-09-01"), (0, 6, ""), (0, 0, "")):
        page.site.setCurrentIndex(site)
        page.label.setCurrentIndex(label)
        page.since.setText(since)
        filters_s.append(painted_s(page.search))
    window.close()
    return {"listed": listed, "open_s": open_s, "filter_s": max(filters_s), "cpu_s": max(cpu_s)}


if __name__ == "__main__":
    print(json.dumps(time_the_log(sys.argv[1])))
