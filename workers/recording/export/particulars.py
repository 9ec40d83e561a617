"""What export asks the operator for."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Particulars:
    operator: str = ""
    reference: str = ""
    site: str = ""  # in place of the name that was recorded
