"""Keeps every test away from the screen, the speaker and the user's own folders."""

import os

import pytest

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["SDL_AUDIODRIVER"] = "dummy"


@pytest.fixture(autouse=True)
def evader_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("EVADER_HOME", str(home))
    return home
