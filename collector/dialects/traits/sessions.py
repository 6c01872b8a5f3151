"""What a session keeps from one statement to the next."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Sessions:
    pass
