import signal

import pytest

from workers.recording.export.charts import Trace


@pytest.fixture
def limit_file_size():
    """Makes writes fail as on a full disk. None lifts the limit."""
    resource = pytest.importorskip("resource")
    before, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    yield lambda size: resource.setrlimit(resource.RLIMIT_FSIZE, before if size is None else (size, before[1]))
    resource.setrlimit(resource.RLIMIT_FSIZE, before)
    signal.signal(signal.SIGXFSZ, handler)


@pytest.fixture
def undrawn_chart(monkeypatch):
    """The chart is two thirds of a small export's work. Tests that export by the dozen put its data in its place."""
    monkeypatch.setattr(
        Trace, "png", lambda trace, timeline, _: repr((dict(trace._values), timeline.steering)).encode()
    )
