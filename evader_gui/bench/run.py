"""The measured process. It imports nothing before the clock starts."""

import importlib


def run_window(source: str, seconds: float, launched_s: float) -> None:
    importlib.import_module("workers.cli.app")  # as the real command must
    from evader_gui import launch
    from evader_gui.bench.stopwatch import Stopwatch
    from workers.config.launch_options import LaunchOptions

    launch.open_station(
        LaunchOptions(source), from_desktop=False, opened=lambda window: Stopwatch(window, seconds, launched_s)
    )
