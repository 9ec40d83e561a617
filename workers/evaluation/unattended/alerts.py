"""The whole station in real time, with real receivers: how soon a sighting arrives, and whether it always does."""

import json
import math
import random
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from workers.archive.sighting_log import Query, SightingLog
from workers.config.sites import SavedCamera, SavedSite
from workers.evaluation.figure import Figure
from workers.evaluation.station.launching import waited_s
from workers.evaluation.unattended.peers import Mosquitto, Ntfy
from workers.evaluation.unattended.site_run import SiteRun

JPEG = b"\xff\xd8"


class _Receivers:
    def __init__(self, ntfy: Ntfy, broker: Mosquitto) -> None:
        self.ntfy, self.broker = ntfy, broker

    def site(self, scenario: str, seed: int) -> SavedSite:
        camera = SavedCamera(f"sim://{scenario}?seed={seed}")
        alerts, mqtt = (self.ntfy.address,), self.broker.address
        return SavedSite(name="Gate", unattended=True, alerts=alerts, mqtt=mqtt, cooldown_s=0, cameras=(camera,))

    def counts(self) -> tuple[int, int]:
        """Of the sightings that each has had, with a picture."""
        messages = [each for each in self.ntfy.messages() if "sighted" in each["title"] and "attachment" in each]
        events = {each["id"] for each in map(json.loads, self.broker.payloads("event")) if "sighted" in each["title"]}
        return len(messages), min(len(events), sum(each.startswith(JPEG) for each in self.broker.payloads("picture")))

    def waited_s(self, before: tuple[int, int]) -> float:
        return waited_s(lambda: all(map(int.__gt__, self.counts(), before, strict=False)))


def through_cuts(folder: Path, cuts: int, outage_s: float, seed: int) -> Iterator[Figure]:
    home, chance = folder / "home", random.Random(seed)
    with Ntfy(folder) as ntfy, Mosquitto(folder) as broker:
        receivers, delays_s, resumed_s, alarms = _Receivers(ntfy, broker), [], [], 0
        for life in range(cuts):
            before = receivers.counts()
            with SiteRun(home, receivers.site("hover", seed + life)) as run:
                resumed_s.append(waited_s(lambda: run.events(tone="sighting")))
                if math.isfinite(resumed_s[-1] + receivers.waited_s(before)):
                    delays_s.append(
                        time.time() - datetime.fromisoformat(run.events(tone="sighting")[0]["utc"]).timestamp()
                    )
                time.sleep(chance.uniform(0.5, 3))
                run.cut_power()
                alarms += len(run.events(tone="sighting"))
        if cuts:
            (log := SightingLog(home / "sessions")).refresh()
            yield Figure(f"Of {cuts} starts after a kill, alerts that reached both", len(delays_s), least=cuts)
            yield Figure("From a start to its sighting, worst", max(resumed_s), "s")
            yield Figure(
                "From that frame to both, with its picture, worst", max(delays_s, default=math.inf), "s", most=3
            )
            yield Figure(f"Of {alarms} sightings, in the log", len(log.find(Query("practice"))), least=alarms)
        for killed in (False, True) if outage_s else ():
            name = f"{outage_s:g} s outage{', station killed' * killed}"
            yield Figure(
                f"Arrival after the end of a {name}", _after_outage(receivers, home, outage_s, killed), "s", most=90
            )


def _after_outage(receivers: _Receivers, home: Path, outage_s: float, killed: bool) -> float:
    """The station that takes over sees an empty sky, so what arrives can only be the old sighting."""
    before = receivers.counts()
    receivers.ntfy.stop()
    receivers.broker.stop()
    with SiteRun(home, receivers.site("hover", 0)) as first:
        waited_s(lambda: first.events(tone="sighting"))
        time.sleep(outage_s / 2)
        if killed:
            first.cut_power()
        with SiteRun(home, receivers.site("empty", 0)) if killed else first:
            time.sleep(outage_s / 2)
            receivers.ntfy.start()
            receivers.broker.start()
            return receivers.waited_s(before)
