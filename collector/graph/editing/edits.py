"""Changing edges and reporting quality checks. Every change is recorded with who and when."""

from dataclasses import dataclass
from typing import cast

from collector.graph.editing.changes import existing_edge
from collector.graph.editing.notes import Expected, Written, write_note
from collector.graph.errors import Forbidden, NotFound
from collector.graph.names import Named, find, find_asset, find_column, no_such_asset
from collector.graph.permissions.transaction import RESTRICTED, Transaction
from collector.graph.questions.edges import as_reply, find_edge
from collector.graph.questions.sources import DECLARED
from collector.graph.questions.versions import schema_versions
from collector.graph.replies import lineage as replies
from collector.graph.replies.records import EditedEdge
from collector.model.edges import Edge
from collector.model.errors import UsageError
from collector.model.flows import Example, Provenance, StaticLineage, flow_of
from collector.model.keys import key_of, storable
from collector.model.names import AssetKind, AssetName, match_typed
from collector.model.records import ComputedBy, EvidenceKind, Job, Origin
from collector.model.steps import ColumnFlow, Transformation, Write
from collector.store.admin import edits as stored
from collector.store.admin.checks import CheckRow, record_check
from collector.store.merge.flows import Writer
from collector.store.merge.removal import remove_flows
from collector.store.merge.static_lineage import merge_static_lineage
from collector.store.naming.namespaces import without_secrets
from collector.store.reads.assets import AssetRow
from collector.store.state.progress import register_source

Resolved = tuple[AssetName, str | None]


@dataclass(frozen=True)
class Declaration:
    """The details of a declared edge, other than its two ends."""

    origin: Origin = Origin.MANUAL
    note: str | None = None
    transformation: Transformation = Transformation.UNKNOWN
    expression: str | None = None
    # The application that writes the target.
    job: str | None = None
    # For a target that no catalog lists, such as a dashboard.
    target_kind: AssetKind | None = None
    expected: Expected | None = None
    # A note that the edge has already stands, in place of this one.
    keeps_note: bool = False


def writer_for(tx: Transaction, origin: Origin) -> Writer:
    # No configured source can have this name.
    return Writer(register_source(tx.db, f"({origin})", DECLARED, None), 0, tx.now)


def create_edge(
    tx: Transaction, source: Named, target: Named, details: Declaration
) -> tuple[EditedEdge, bool]:
    """Returns the edge, and whether the declaration is new. Declaring it again refreshes it."""
    return declare(tx, resolve_end(tx, source), resolve_end(tx, target), details)


def declare(
    tx: Transaction, source: Resolved, target: Resolved, details: Declaration
) -> tuple[EditedEdge, bool]:
    if (source[1] is None) != (target[1] is None):
        raise UsageError("both ends of an edge have a column, or neither has")
    if source[1] is None and (
        details.expression or details.transformation is not Transformation.UNKNOWN
    ):
        raise UsageError("only a column edge has a transformation or an expression")
    if source[0] == target[0] and _same_column(tx, source, target):
        raise UsageError("an edge cannot lead from a place to itself")
    lineage = _declared_lineage(tx, source, target, details)
    earlier = stored.declarations_about(tx.db, lineage.owner_key)
    [flow_id] = merge_static_lineage(tx.db, writer_for(tx, details.origin), [lineage]).flow_ids
    remove_flows(tx.db, set(earlier) - {flow_id})
    edge_id = stored.declared_edge(tx.db, flow_id)
    written = Written()
    if details.note is not None and not (
        details.keeps_note and stored.notes_of(tx.db, [edge_id])[edge_id]
    ):
        written = write_note(tx, edge_id, details.note, details.expected)
    edge = find_edge(tx, edge_id)
    # An application may repeat its declaration on every run.
    is_changed = flow_id not in earlier
    if is_changed:
        record_edit(tx, "edge_created", edge, details.note if written.changed else None)
    if written.changed and not (is_changed and details.note):
        record_edit(tx, "edge_annotated", edge, details.note)
    return _edited(edge, written), not earlier


def _edited(edge: Edge, written: Written) -> EditedEdge:
    reply = cast(EditedEdge, as_reply(edge))
    return reply | {"warning": written.warning} if written.warning else reply


def _same_column(tx: Transaction, source: Resolved, target: Resolved) -> bool:
    dialect = tx.directory.namespaces.dialect(source[0].namespace)
    key = dialect.column_key if dialect else str
    return key(source[1] or "") == key(target[1] or "")


def _declared_lineage(
    tx: Transaction, source: Resolved, target: Resolved, details: Declaration
) -> StaticLineage:
    (source_name, source_column), (target_name, target_column) = source, target
    columns = []
    if source_column and target_column:
        how = details.transformation, details.expression
        columns.append(ColumnFlow(source_name, source_column, target_column, *how))
    write = Write(
        target_name,
        (source_name,),
        tuple(columns),
        kind=details.target_kind,
        all_columns=bool(columns),
    )
    origin = details.origin
    provenance = Provenance(
        origin.value, origin.value, EvidenceKind.DECLARATION, ComputedBy.PRODUCER, origin, False
    )
    job = Job(details.job, "application", origin.value) if details.job else None
    ends = (*source_name, source_column or "", *target_name, target_column or "")
    key = key_of(origin, details.job or "", *ends)
    flow = flow_of(origin, str(key), provenance, (write,), job=job)
    return StaticLineage(key, flow, Example(None, user=tx.access.who), tx.now)


def editable(tx: Transaction, edge_id: int) -> Edge:
    edge = existing_edge(tx, edge_id)
    if RESTRICTED in (edge.source.asset.namespace, edge.target.asset.namespace):
        raise Forbidden(f"an end of edge {edge_id} is outside the token's patterns")
    return edge


def annotate_edge(
    tx: Transaction, edge_id: int, note: str | None, expected: Expected | None = None
) -> EditedEdge:
    edge = editable(tx, edge_id)
    written = write_note(tx, edge_id, note, expected)
    if written.changed:
        record_edit(tx, "edge_annotated", edge, note)
    return _edited(find_edge(tx, edge_id), written)


def edge_subject(edge: Edge) -> str:
    return f"{edge.source.label} -> {edge.target.label}"


def record_edit(tx: Transaction, action: str, edge: Edge, detail: str | None) -> None:
    ends = (edge.source.asset, edge.target.asset)
    tx.record(action, edge_subject(edge), ends, edge_id=edge.id, detail=detail or None)


def report_quality(
    tx: Transaction,
    named: Named,
    anomalies: int,
    checker: str | None,
    checked_at: int | None,
    detail: str | None,
) -> replies.Node:
    """No anomalies means clean. The checker defaults to the caller, and the time to now."""
    asset = find(tx, named).asset
    # A time in the future would outrank every later report.
    at = tx.now if checked_at is None else min(checked_at, tx.now)
    record_check(tx.db, CheckRow(asset.key, checker or tx.access.who, anomalies, at, detail))
    tx.record("quality_reported", asset.name.label, [asset.name], detail=f"anomalies: {anomalies}")
    return tx.node(asset.id)


def resolve_end(tx: Transaction, named: Named) -> Resolved:
    """The asset and column at one end of a declared edge. An unknown name makes an external asset
    only if it has a namespace or is a URI, so that a typo makes none."""
    given = without_secrets(
        AssetName(storable(named.name.strip()), storable(named.namespace or ""))
    )
    column = storable(named.column) if named.column else None
    if not given.name:
        raise UsageError("an asset's name is empty")
    if asset := _existing(tx, given):
        return asset.name, column and _column(tx, asset, column)
    if column is None and (found := _ending_in_column(tx, given)):
        return found
    if not given.namespace and not given.is_location:
        raise no_such_asset(tx, given.name, None)
    if given.namespace == RESTRICTED:
        raise UsageError(f"the namespace {RESTRICTED} is kept for placeholders")
    name = tx.directory.asset(given if given.namespace else given.within(""))
    if not tx.access.sees(name):
        raise Forbidden(f"{given.name} is outside the token's patterns")
    return name, column and tx.directory.column(name, column)


def _existing(tx: Transaction, given: AssetName) -> AssetRow | None:
    """With a namespace, a complete name must match exactly, and not as a suffix."""
    namespaces = tx.directory.namespaces
    dialect = namespaces.dialect(namespaces.meant(given.namespace))
    is_short = (
        not dialect.is_complete(dialect.parse(given.name)) if dialect else not given.namespace
    )
    return find_asset(tx, given.name, given.namespace, by_suffix=is_short)


def _ending_in_column(tx: Transaction, given: AssetName) -> Resolved | None:
    table, _, column = given.name.rpartition(".")
    if not table or given.is_location or not (asset := _existing(tx, given._replace(name=table))):
        return None
    if not given.namespace:
        return asset.name, _column(tx, asset, column)
    # With a namespace, the whole may as well name a new asset.
    try:
        return asset.name, find_column(tx, asset, column).name
    except NotFound:
        return None


def _column(tx: Transaction, asset: AssetRow, typed: str) -> str:
    """Any column will do for an asset whose schema is not known."""
    try:
        return find_column(tx, asset, typed).name
    except NotFound:
        versions = schema_versions(tx, [asset.id]).get(asset.id)
        if not versions:
            return tx.directory.column(asset.name, typed)
        listed = [column["name"] for column in versions[-1].reply["columns"]]
        if len(meant := match_typed(typed, listed)) != 1:
            raise
        return meant[0]
