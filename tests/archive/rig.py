"""Short sessions with sightings in them, at chosen times."""

from tests.recording.rig import START_UTC_S, Rig, drone, encoded, following
from workers.config.folders import name_at
from workers.model.messages.control import Mode
from workers.model.messages.operator import Mark
from workers.model.site import Site

DAY_S = 86_400


def record(folder, day=0.0, seconds=12, seen=(), marked=(), site="Gate", close=True, **options):
    """Two frames a second, and a new video file every 30 s. A drone shows for 3 s from each second in `seen`."""

    def script(ready, label):
        tracks = tuple(drone(label, ready.time_s, number=at + 1) for at in seen if at <= label / 2 < at + 3)
        said = following(ready, label, Mode.FOLLOWING if tracks else Mode.WATCHING, tracks)
        return [*said, *[Mark(ready.frame)] * (label / 2 in marked)]

    utc_s = START_UTC_S + day * DAY_S
    rig = Rig(folder / name_at(utc_s), Site(name=site, north_deg=40.0), utc_s=utc_s, **options)
    rig.script = script
    rig.stream(encoded("h264", 2 * seconds, group=10), fps=2, stamp=lambda pts: 15 * pts)
    return rig.close() if close else rig


def video_starts_s(session):
    return [round(int(path.stem) / 1000) for path in sorted((session / "video").iterdir())]
