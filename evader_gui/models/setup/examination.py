"""Trying a camera's video or control before it is opened."""

from typing import NamedTuple

from workers.alerts.health import Level
from workers.model.address import scheme_of
from workers.model.errors import BadInput

LEVELS = {"ok": Level.GOOD, "note": Level.WARN, "fault": Level.BAD}
NETWORK_VIDEO = ("rtsp", "rtsps", "http", "https", "rtp", "udp", "tcp", "srt")


class Examination(NamedTuple):
    level: Level
    text: str
    certificate: str = ""  # the fingerprint of one that was not trusted
    stream: str = ""  # the video's address, if the camera gives it


def examine(source: str | None, ptz: str | None) -> Examination:
    """The camera is not moved: nothing would stop it if the window closed meanwhile."""
    from workers.runtime.diagnosis import doctor

    try:
        first, *others = doctor.examine(source, ptz, move=False)
    except BadInput as problem:
        return Examination(Level.BAD, str(problem))
    texts = first.text, first.advice, *(finding.text for finding in others if not finding.stream)
    stream = next((each.stream for each in others if scheme_of(each.stream) in NETWORK_VIDEO), "")
    return Examination(LEVELS[first.level], " ".join(filter(None, texts)), first.certificate, stream)
