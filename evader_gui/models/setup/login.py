"""Takes the login out of an address, so that the rest can be shown and edited, and puts it back."""

import re
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from workers.model.secret import HIDDEN, Parts, mask, reveal


@dataclass(frozen=True, slots=True)
class Login:
    address: str  # safe to show
    user: str = ""
    password: str = field(default="", repr=False)
    hidden: str = field(default="", repr=False)  # what the stars in `address` stand for

    @classmethod
    def split(cls, whole: str) -> Login:
        whole, user, password = reveal(whole), "", ""
        # A pasted password may hold / ? or #. What seems to be the port is then no number.
        if match := re.match(r"([^:/]*://)([^/?#]*|[^/?#@:\[]*:(?!\d*[/?#]).*)@(.*)", whole):
            user, _, password = ("" if match[2] == HIDDEN else match[2]).partition(":")
            whole = match[1] + match[3]
        if (parts := Parts.of(whole)) is None:
            return cls(whole)
        return cls(mask(whole), unquote(user), unquote(password), "" if parts.hidden == HIDDEN else parts.hidden)

    def join(self) -> str:
        whole = self.address.replace(HIDDEN, self.hidden or HIDDEN, 1)
        if not (self.user or self.password):
            return whole
        login = quote(self.user, safe="") + (f":{quote(self.password, safe='')}" if self.password else "")
        return whole.replace("://", f"://{login}@", 1)
