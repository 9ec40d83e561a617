"""From a site's settings to those who are told, and the test of them."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import numpy as np

from workers.alerts.alert import Receiver
from workers.alerts.composer import Composer
from workers.alerts.mqtt import MqttReceiver
from workers.alerts.notifications import AppriseReceiver
from workers.config.sites import AlertOptions
from workers.model.errors import BadInput
from workers.model.site import Site
from workers.recording.export.caption import with_band
from workers.recording.write.encode import jpeg


def receiver_makers(options: AlertOptions, speak_for_site: bool = True) -> list[Callable[[], Receiver]]:
    """Each raises BadInput for an address that cannot work, which need not keep the others from being used."""
    makers: list[Callable[[], Receiver]]
    makers = [partial(AppriseReceiver, address, number) for number, address in enumerate(options.alerts, 1)]
    return [*makers, partial(MqttReceiver, options.mqtt, options.name, speak_for_site)] if options.mqtt else makers


def check_addresses(options: AlertOptions) -> None:
    for make in receiver_makers(options, speak_for_site=False):
        make().close()


def send_test(options: AlertOptions) -> list[tuple[bool, str]]:
    """For each receiver, whether it took a test message, and a sentence that says so."""
    if not (makers := receiver_makers(options, speak_for_site=False)):
        raise BadInput(f"The site {options.name!r} has no alert address and no MQTT broker.")
    picture = jpeg(with_band(np.full((270, 640, 3), (200, 150, 90), np.uint8), ["A test from Evader"]))
    text = "This is a test. Nothing has been sighted."
    alert = Composer({"": Site(name=options.name)}, "camera", time.time).alert("test", 0.0, "Test", text, picture)

    def attempt(make: Callable[[], Receiver]) -> tuple[bool, str]:
        try:
            with closing(make()) as receiver:
                if receiver.send(alert):
                    return True, f"The test reached {receiver.name}."
                return False, f"The test did not reach {receiver.name}: check its host, its login and the network."
        except BadInput as problem:
            return False, str(problem)

    with ThreadPoolExecutor(len(makers)) as pool:
        return list(pool.map(attempt, makers))
