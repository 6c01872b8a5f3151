"""A read of a temporary table counts for the tables and columns that fed it."""

from collections.abc import Iterator

from collector.model.fields import FieldsOf
from collector.model.reads import TableRead, table_read
from collector.model.steps import ColumnFlow, FieldFlow, Write
from collector.sync.sessions.temp_tables import Bridge


def reads_beneath(read: TableRead, temp: Write | None, bridge: Bridge) -> Iterator[TableRead]:
    """`temp` is what the table holds, if it is a temporary one."""
    table, paths = read.table, read.paths
    if temp and read.unknown_columns:
        paths.update((flow.target_column,) for flow in temp.columns)
    names = {path[0] for path in paths}
    # The read is bridged as if it wrote its columns somewhere.
    flows = tuple(ColumnFlow(table, name, name) for name in names)
    fields = tuple(FieldFlow(table, p[0], p[1:], p[0], ()) for p in paths if read.fields)
    passthrough = (table,) if read.unknown_columns else ()
    asked = Write(table, (table,), flows, passthrough=passthrough, fields=fields)
    fed = bridge.across(asked)
    if fed is asked:
        yield read
        return
    is_traced = fed.all_columns or not (names or read.unknown_columns)
    finest = FieldsOf(fed)
    used = [flow[:3] for flow in finest.all_flows()] + [use[:3] for use in finest.all_uses()]
    for source in fed.sources:
        own = ((column, *path) for name, column, path in used if name == source)
        yield table_read(source, own, source in fed.passthrough or not is_traced)
