"""Edges and their evidence.

An edge row only names its ends. Its times, count and staleness follow from the flows that
hold it (see the `edge_states` view), so they come out the same in whatever order rows arrive.

An index with `sqlite_where` is partial on PostgreSQL too. To say so here would make every command
import that dialect.
"""

from sqlalchemy import Boolean, Column, Index, Table

from collector.store.tables.base import flag, id_column, metadata, number, text

edges = Table(
    "edges",
    metadata,
    id_column(),
    # Both columns are 0 on a table edge.
    number("source_asset"),
    number("source_column"),
    number("target_asset"),
    number("target_column"),
    # The table edge that this one lies within: itself, or NULL for a flow inside one table.
    number("table_edge_id", nullable=True, index=True),
    text("note", nullable=True),
    number("deleted_at", nullable=True),
    Index(
        "edges_by_source",
        "source_asset",
        "source_column",
        "target_asset",
        "target_column",
        unique=True,
    ),
    Index("edges_by_target", "target_asset", "target_column", "source_asset", "source_column"),
)
_is_deleted = edges.c.deleted_at.is_not(None)
Index("edges_deleted", edges.c.deleted_at, sqlite_where=_is_deleted)

flows = Table(
    "flows",
    metadata,
    id_column(),
    number("key", index=True, unique=True),
    number("source_id"),
    text("provider"),
    text("relation"),
    text("kind"),
    text("computed_by"),
    text("origin"),
    flag("observed"),
    flag("fallback"),
    flag("all_sources"),
    flag("all_columns"),
    number("job_id", nullable=True, index=True),
    # For static lineage: the key of its view, file or declaration, which all its versions share,
    # and whether this version was there at the latest read.
    number("subject", nullable=True, index=True),
    flag("standing"),
    text("statement_id", nullable=True),
    text("sql", nullable=True),
    text("user_name", nullable=True),
    # JSON [[statement id, sql], …]: the statements on the way through temporary tables.
    text("via", nullable=True),
    number("first_seen"),
    number("last_seen"),
    number("first_sync"),
    number("last_sync"),
    # The same four over the sightings that retention has removed.
    number("expired_first_seen", nullable=True),
    number("expired_last_seen", nullable=True),
    number("expired_first_sync", nullable=True),
    number("expired_last_sync", nullable=True),
    # Rises, in commit order, whenever the flow is added or seen again.
    number("revision", index=True),
    Index(None, "source_id", "relation"),
)

flow_edges = Table(
    "flow_edges",
    metadata,
    number("edge_id", primary_key=True),
    number("flow_id", primary_key=True, index=True),
    text("transformation", nullable=True),
    text("expression", nullable=True),
    # JSON [[source path, target path, transformation, carries fields], …]. NULL: the whole column
    # goes into the whole column, and carries its fields if it is an identity. Two more items give
    # the folders at each end, if one is a stage without a URL. Its table edge has those too.
    text("fields", nullable=True),
    # On a table edge from a stage or path: all columns that were written there are loaded by name.
    # On a column edge: the load does not name this column, and was joined to what was written.
    # Within one table: a column was renamed, or a field moved. Only questions follow such an edge.
    Column("by_name", Boolean),
    sqlite_with_rowid=False,
)
HAS_FIELDS = flow_edges.c.fields.is_not(None)
Index(
    "flow_edges_with_fields",
    flow_edges.c.edge_id,
    sqlite_where=HAS_FIELDS,
)
# The counter that holds the last id of the flows that were stored without their fields.
FLOWS_BEFORE_FIELDS = "flows_before_fields"

# The columns that a flow writes from no column, such as constants, or through a window.
written_columns = Table(
    "written_columns",
    metadata,
    number("column_id", primary_key=True),
    number("flow_id", primary_key=True, index=True),
    # JSON [[column id, kind, path], …]: what orders or partitions it.
    text("windows", nullable=True),
    sqlite_with_rowid=False,
)

# In `indirect_uses.edge_id`, for a column of the table that is written.
NO_EDGE = 0

indirect_uses = Table(
    "indirect_uses",
    metadata,
    # A table edge, and a column of its source.
    number("edge_id", primary_key=True),
    number("column_id", primary_key=True, index=True),
    text("kind", primary_key=True),
    number("flow_id", primary_key=True, index=True),
    # JSON [path, …], if only these fields of the column are used.
    text("fields", nullable=True),
    sqlite_with_rowid=False,
)

# Drops and full replacements, which supersede older edges. `kind` is `dropped`; `columns`, when
# the flow replaced the asset and all its edges are known; or `sources`, if only table edges are.
# The asset is named by key, so that dropping an unknown table stores no name.
supersessions = Table(
    "endings",
    metadata,
    number("asset_key", primary_key=True),
    number("flow_id", primary_key=True, index=True),
    text("kind", primary_key=True),
    # The key of the one column that was dropped, or else 0.
    number("column_key", primary_key=True),
    sqlite_with_rowid=False,
)

# Executions, counted by the set of flows that report them: a query that both our parser and the
# warehouse report counts once. `counted_flows` lists the flows of each set.
execution_counts = Table("tallies", metadata, id_column("key"), number("executions"))

counted_flows = Table(
    "tally_flows",
    metadata,
    number("flow_id", primary_key=True),
    number("tally_key", primary_key=True),
    sqlite_with_rowid=False,
)

jobs = Table(
    "jobs",
    metadata,
    id_column(),
    number("key", index=True, unique=True),
    text("namespace"),
    text("name"),
    text("search_name"),
    text("kind"),
    text("label", nullable=True),
    text("owner", nullable=True),
    text("url", nullable=True),
    text("parent", nullable=True),
)
