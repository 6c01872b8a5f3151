"""A read of a temporary table counts for the tables and columns that fed it."""

from collections.abc import Iterator

from collector.model.reads import TableRead
from collector.model.steps import ColumnFlow, Write
from collector.sync.sessions.temp_tables import Bridge


def reads_beneath(read: TableRead, temp: Write | None, bridge: Bridge) -> Iterator[TableRead]:
    """`temp` is what the table holds, if it is a temporary one."""
    table, names = read.table, set(read.columns)
    if temp and read.unknown_columns:
        names.update(flow.target_column for flow in temp.columns)
    # The read is bridged as if it wrote its columns somewhere.
    flows = tuple(ColumnFlow(table, name, name) for name in names)
    asked = Write(table, (table,), flows, passthrough=(table,) if read.unknown_columns else ())
    fed = bridge.across(asked)
    if fed is asked:
        yield read
        return
    is_traced = fed.all_columns or not (names or read.unknown_columns)
    for source in fed.sources:
        columns = {flow.source_column for flow in fed.columns if flow.source == source}
        columns.update(use.column for use in fed.indirect if use.source == source)
        yield TableRead(source, tuple(sorted(columns)), source in fed.passthrough or not is_traced)
