"""Keeps every test away from the screen, the speaker and the user's own folders, and shares out the whole suite."""

import os

import pytest

from workers.model.cores import cores

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["SDL_AUDIODRIVER"] = "dummy"
# Idle threads that spin would take the cores from the other tests.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process that a test starts compiles Evader again
MOST_WORKERS = 6


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    """One worker more than there are cores, since many tests wait for a real clock. `-n 0` runs them in turn."""
    whole = not (config.option.file_or_dir or config.option.keyword or hasattr(config, "workerinput"))
    if whole and config.getoption("numprocesses", default=0) is None:
        config.option.numprocesses, config.option.dist = min(cores() + 1, MOST_WORKERS), "worksteal"
    return (yield)


@pytest.fixture(autouse=True)
def evader_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("EVADER_HOME", str(home))
    return home
