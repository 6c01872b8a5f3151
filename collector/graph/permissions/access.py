"""Who is asking, and what they may see and do."""

import fnmatch
import getpass
import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from collector.graph.errors import Forbidden
from collector.model.names import AssetName, search_key


class Role(StrEnum):
    """Each may do all that those before it may."""

    MEMBER = "member"
    MANAGER = "manager"
    ADMIN = "admin"


@dataclass(frozen=True)
class Access:
    who: str
    role: Role = Role.ADMIN
    # Names that may be seen, in any case, with `*` for any text. None at all means every name.
    patterns: tuple[str, ...] = ()

    @property
    def is_limited(self) -> bool:
        return bool(self.patterns)

    def sees(self, name: AssetName) -> bool:
        return not self.patterns or self._allowed.match(search_key(name.label)) is not None

    def require(self, role: Role) -> None:
        order = list(Role)
        if order.index(self.role) < order.index(role):
            raise Forbidden(f"this needs the {role} role, and the token has {self.role}")

    @cached_property
    def _allowed(self) -> re.Pattern[str]:
        literal = (re.sub(r"[\[?]", r"[\g<0>]", search_key(p)) for p in self.patterns)
        return re.compile("|".join(map(fnmatch.translate, literal)))


def own_access(program: str) -> Access:
    """Whoever can open the store may see and change all of it, and is logged by their login."""
    try:
        return Access(f"{program}:{getpass.getuser()}")
    except (KeyError, OSError):
        # A container may run under an id that has no name.
        return Access(program)
