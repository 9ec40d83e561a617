"""Takes the login out of an address, so that the rest can be shown and edited, and puts it back."""

import re
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from workers.model.address import HIDDEN, redact


@dataclass(frozen=True, slots=True)
class Login:
    address: str  # safe to show
    user: str = ""
    password: str = field(default="", repr=False)
    options: dict[str, str] = field(default_factory=dict, repr=False)  # the values that `address` hides

    @classmethod
    def split(cls, whole: str) -> "Login":
        user = password = ""
        if match := re.match(r"([^:/]*://)(.*)@(.*)", whole):
            user, _, password = ("" if match[2] == HIDDEN else match[2]).partition(":")
            whole = match[1] + match[3]
        options = {key: value for key, value in re.findall(r"(\w+)=([^&\s]*)", whole) if value != HIDDEN}
        return cls(redact(whole), unquote(user), unquote(password), options)

    def join(self) -> str:
        whole = re.sub(r"(\w+)=\*\*\*", lambda match: f"{match[1]}={self.options.get(match[1], HIDDEN)}", self.address)
        if not (self.user or self.password):
            return whole
        login = quote(self.user, safe="") + (f":{quote(self.password, safe='')}" if self.password else "")
        return whole.replace("://", f"://{login}@", 1)
