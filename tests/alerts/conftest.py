import shutil

import pytest

from tests.alerts.rig import Hook
from workers.evaluation.unattended.peers import Mosquitto, Ntfy


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def hook():
    with Hook() as server:
        yield server


def _peer(kind, folder):
    if not shutil.which(kind.PROGRAM):
        pytest.skip(f"needs {kind.PROGRAM}")
    with kind(folder) as peer:
        yield peer


@pytest.fixture
def ntfy(tmp_path):
    yield from _peer(Ntfy, tmp_path)


@pytest.fixture
def broker(tmp_path):
    yield from _peer(Mosquitto, tmp_path)
