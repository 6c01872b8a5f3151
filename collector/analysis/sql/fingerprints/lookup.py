"""A lookup that does not assume that the statement ran, and so notes why it would fail."""

from collections.abc import Callable, Sequence

from collector.analysis.sql.fingerprints.digests import digest, marked
from collector.analysis.sql.resolve.lookup import Lookup
from collector.analysis.sql.resolve.scope import Scope
from collector.analysis.sql.resolve.session import Session
from collector.analysis.sql.resolve.values import Row, Transform, Value, Wildcard
from collector.model.fingerprints import Fault, missing
from collector.model.names import AssetName


class CheckingLookup(Lookup):
    def __init__(
        self,
        session: Session,
        fail: Callable[[Fault], None],
        need: Callable[[AssetName, str], None],
    ) -> None:
        super().__init__(session)
        self._fail = fail
        self._need = need

    def path(self, names: Sequence[str], scope: Scope, transform: Transform) -> Value:
        value = super().path(names, scope, transform)
        is_qualified = len(names) > 1 and not self._traits.dotted_fields
        if is_qualified and value.is_unresolved and not qualifier_size(names, scope):
            message = f"needs {'.'.join(names)}, but reads no table of that name"
            self._fail(Fault("missing", names[-1].lower(), message))
        return value

    def infer(self, row: Row, name: str) -> None:
        """Called for the columns that a statement excludes, replaces or sets."""
        super().infer(row, name)
        if row.position(name) is None:
            self._check([w for w in row.wildcards if name.lower() not in w.excluded], name)

    def listed_field(self, row: Row, name: str) -> Value | None:
        found = super().listed_field(row, name)
        if found is None and all(row.names):
            message = f"needs field {name}, which its struct does not have"
            self._fail(Fault("missing", name.lower(), message))
        return found

    def listed_column(self, name: str, level: Scope) -> Value | None:
        is_exact = self._dialect.quotes_keep_case and not self._session.context.fold_quoted
        rows = [row for row in level.visible if name.lower() in row.index]
        if sum(name in row.names or not is_exact for row in rows) > 1:
            message = f"names column {name}, which more than one of its tables has"
            self._fail(Fault("ambiguous", name.lower(), message))
        return super().listed_column(name, level)

    def unlisted_column(self, wildcards: list[Wildcard], name: str) -> Value:
        self._check(wildcards, name)
        return super().unlisted_column(wildcards, name)

    def _check(self, wildcards: list[Wildcard], name: str) -> None:
        if not wildcards:
            self._fail(missing(name))
        for table in (table for wildcard in wildcards for table in wildcard.tables):
            self._need(table, name)

    def column_in(self, wildcard: Wildcard, name: str) -> Value:
        value = super().column_in(wildcard, name)
        # The fields of one array have the same origins, and differ only by name.
        return value if wildcard.tables else marked(value, digest(name.lower()))


def qualifier_size(names: Sequence[str], scope: Scope) -> int:
    """How many of a reference's parts name a FROM item: 1 in `t.address.city`."""
    sizes = range(min(len(names) - 1, 3), 0, -1)
    return next((n for level in scope.levels for n in sizes if level.named(names[:n])), 0)
