"""A job's SQL session, in which code that cannot be followed may have made temporary views."""

from collections.abc import Sequence

from collector.analysis.python.holes import MARK
from collector.analysis.sql.session import Session
from collector.analysis.sql.syntax.cursor import Part
from collector.model.names import AssetName


class JobSession(Session):
    # A view was made under an unknown name, so any bare name may mean it.
    has_nameless_view = False
    # Another file may have made views. A bare name that is no known table may mean one.
    ran_unseen_code = False
    # How many names in queries were given up for either reason.
    doubted = 0

    def as_named(self, parts: Sequence[Part]) -> AssetName:
        return super().existing(parts, queried=True)

    def may_be_unseen_view(self, parts: Sequence[Part]) -> bool:
        if not (self.has_nameless_view or self.ran_unseen_code):
            return False
        if len(parts) > 1 or "." in parts[0].text or self.is_temp(name := self.as_named(parts)):
            return False
        is_known = name in self.state.tables or self.columns_of(name) is not None
        return self.has_nameless_view or not is_known

    def existing(self, parts: Sequence[Part], *, queried: bool = False) -> AssetName:
        if queried and self.may_be_unseen_view(parts):
            self.doubted += 1
            parts = [Part(MARK)]
        return super().existing(parts, queried=queried)
