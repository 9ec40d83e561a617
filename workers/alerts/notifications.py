"""Phones, mail and webhooks, through Apprise."""

import re

import apprise
from apprise.attachment.memory import AttachMemory

from workers.alerts.alert import Alert
from workers.config.folders import file_key
from workers.model.address import scheme_of
from workers.model.errors import BadInput
from workers.model.secret import HIDDEN

TIMEOUT_S = 30
_TYPES = {"sighting": "warning", "fault": "failure", "cleared": "success"}


class AppriseReceiver:
    """Raises BadInput, which never repeats the address: any part of one may be its secret."""

    reachable = True

    def __init__(self, address: str, number: int) -> None:
        self.name, self.key = f"alert address {number} ({scheme_of(address) or 'no scheme'})", file_key(address)
        if HIDDEN in address:
            raise BadInput(f"The whole of {self.name} is not stored on this computer. Give it again.")
        no_logo = dict.fromkeys(("image_url_mask", "image_url_logo", "app_url"), "")  # which receivers would fetch
        asset = apprise.AppriseAsset(app_id="Evader", app_desc="Evader", **no_logo)  # type: ignore[arg-type]
        if (service := apprise.Apprise.instantiate(address, asset)) is None:
            raise BadInput(f"Apprise does not understand {self.name}. Its forms are at https://appriseit.com.")
        meant_public = re.search(r"mode=cloud|[/@]ntfy\.sh/", address)
        if service.service_name == "ntfy" and getattr(service, "mode", "") == "cloud" and not meant_public:
            raise BadInput(
                f"As it stands, {self.name} would post to the public ntfy.sh. "
                "Write ntfy://HOST/TOPIC for your own server, or add ?mode=cloud if you mean it."
            )
        self._service, self._apprise = service, apprise.Apprise(asset=asset)
        self._apprise.add(service)

    def send(self, alert: Alert) -> bool:
        pictured = alert.picture and self._service.attachment_support
        attach = AttachMemory(alert.picture, "sighting.jpg", "image/jpeg") if pictured else None
        kind = _TYPES.get(alert.kind, "info")
        with self._apprise.notify(alert.text, alert.title, kind, "text", attach=attach, timeout=TIMEOUT_S) as result:
            return bool(result)

    def close(self) -> None:
        """It holds nothing."""
