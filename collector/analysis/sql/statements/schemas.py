"""Clones, swaps, renames and drops of schemas and databases, as steps on each known table."""

from collector.analysis.sql.statements import tables
from collector.analysis.sql.statements.statement import Statement
from collector.analysis.sql.syntax.cursor import Cursor
from collector.model.names import AssetKind, AssetName
from collector.model.problems import Problem, ProblemCode
from collector.model.steps import Drop, Rename, Swap, Write

KINDS = ("SCHEMA", "DATABASE", "CATALOG", "NAMESPACE")


def create(
    statement: Statement, cursor: Cursor, what: str, *, replaces: bool, if_absent: bool
) -> None:
    original = cursor.after("CLONE")
    if original is None and not replaces:
        return
    new = _prefix(statement, cursor.copy(), what)
    old = _prefix(statement, original, what) if original else ""
    # A cloned view is a copy of a definition, and takes no rows from its original.
    cloned = _known(statement, old, "clone", views=False) if old else []
    for rest in _inside(statement, new) if replaces else ():
        if rest not in cloned:
            _drop(statement, AssetName(new + rest))
    for rest in cloned:
        write = Write(AssetName(new + rest), kind=AssetKind.TABLE, replaces=not if_absent)
        with statement.resolver.apart():
            tables.fill_new(statement, write, statement.resolver.table(AssetName(old + rest)), [])


def drop(statement: Statement, cursor: Cursor, what: str) -> None:
    cursor.take("IF", "EXISTS")
    prefix = _prefix(statement, cursor, what)
    # A table that is not known has no edges for its drop to supersede.
    for rest in _inside(statement, prefix):
        _drop(statement, AssetName(prefix + rest))


def alter(statement: Statement, cursor: Cursor, what: str) -> None:
    other = cursor.after("RENAME", "TO") or cursor.after("SWAP", "WITH")
    if other is None:
        return
    is_swap = other.peek(-1) == "WITH"
    cursor.take("IF", "EXISTS")
    first, second = _prefix(statement, cursor, what), _prefix(statement, other, what)
    in_second = set(_inside(statement, second) if is_swap else ())
    if in_second:
        in_first = set(_inside(statement, first))
    else:
        in_first = set(_known(statement, first, "swap" if is_swap else "rename"))
    for rest in sorted(in_first | in_second):
        one, two = AssetName(first + rest), AssetName(second + rest)
        if rest in in_first and rest in in_second:
            statement.session.swap(one, two)
            statement.steps.append(Swap(one, two))
        else:
            old, new = (one, two) if rest in in_first else (two, one)
            statement.session.rename(old, new)
            statement.steps.append(Rename(old, new))


def _prefix(statement: Statement, cursor: Cursor, what: str) -> str:
    """How the names of its tables start: SHOP.RAW. for a schema, and SHOP. for a database."""
    session, dialect = statement.session, statement.dialect
    parts = session.stored(statement.name_parts(cursor))
    is_database = what == "CATALOG" or (what == "DATABASE" and dialect.tables.use_means_database)
    if not is_database and len(parts) == 1 and session.state.database:
        parts.insert(0, session.state.database)
    return dialect.table(*parts, "_").name.removesuffix("_")


def _inside(statement: Statement, prefix: str, *, views: bool = True) -> list[str]:
    """The rest of each known table's name."""
    found, _ = statement.session.tables_starting(prefix, views=views)
    return [name.name.removeprefix(prefix) for name in found]


def _known(statement: Statement, prefix: str, verb: str, *, views: bool = True) -> list[str]:
    found = _inside(statement, prefix, views=views)
    if not found:
        message = f"no table is known in {prefix[:-1]}, so its {verb} is not followed"
        statement.problems.append(Problem(ProblemCode.UNSUPPORTED, message))
    return found


def _drop(statement: Statement, name: AssetName) -> None:
    statement.session.drop(name)
    statement.steps.append(Drop(name))
