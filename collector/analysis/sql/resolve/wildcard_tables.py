"""BigQuery's wildcard tables: `d.sales_*` reads every table whose name starts with sales_."""

from itertools import takewhile
from typing import TYPE_CHECKING

from collector.analysis.sql.resolve.session import Session
from collector.analysis.sql.resolve.values import Row, Wildcard, merged
from collector.model.names import AssetName
from collector.model.problems import Problem, ProblemCode

if TYPE_CHECKING:
    from collector.analysis.sql.resolve.resolver import Resolver


def matched(session: Session, name: AssetName, written: str) -> list[AssetName]:
    """The tables that `name` reads. `written` is its last part before shards were folded."""
    if not written.endswith("*") or not session.is_one_of_many(name):
        return [name]
    dataset = name.name.rpartition(".")[0]
    prefix = f"{dataset}.{written.rpartition('.')[2].removesuffix('*')}"
    tables, is_listed = session.tables_starting(prefix, views=False)
    # events_2026* matches some of the date shards, which are all called events_*.
    is_dated = prefix + "*" != name.name and session.columns_of(name) is not None
    # Without a catalog, the wildcard also stands for the tables that we have not heard of.
    if name not in tables and (is_dated or not is_listed):
        tables.append(name)
    return tables or [name]


def row_of(resolver: "Resolver", name: AssetName, tables: list[AssetName]) -> Row:
    """A column comes from each table that has it."""
    rows = [resolver.columns_of(table) for table in tables]
    if len(rows) == 1:
        return rows[0]
    names = list({column.lower(): column for row in rows for column in row.names}.values())
    values = [
        merged([resolver.lookup.in_row(row, n) for row in rows if row.wildcards or row.find(n)])
        for n in names
    ]
    unknown = tuple(table for table, row in zip(tables, rows, strict=True) if row.wildcards)
    places = zip(*(row.index for row in rows if row.names), strict=False)
    placed = len(list(takewhile(lambda found: len(set(found)) == 1, places)))
    if not unknown and placed == len(names):
        return Row(names, values)
    # `*` has the columns of whichever table was created last.
    message = f"the tables that {name.name} matches are not known to have the same columns"
    gap = Problem(ProblemCode.UNKNOWN_COLUMNS, message)
    return Row(names, values, (Wildcard(unknown, gap=gap),), placed)
