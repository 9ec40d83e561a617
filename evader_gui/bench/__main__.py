"""The window's part of `evader bench`, as SOURCE SECONDS: a fresh process with settings of its own."""

import multiprocessing
import os
import sys
import tempfile
import time

from evader_gui.bench.run import run_window

with tempfile.TemporaryDirectory() as home:
    os.environ["EVADER_HOME"] = home
    arguments = sys.argv[1], float(sys.argv[2]), time.monotonic()
    window = multiprocessing.get_context("spawn").Process(target=run_window, args=arguments)
    window.start()
    window.join()
sys.exit(window.exitcode)
