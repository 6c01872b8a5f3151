"""Recording the results of outside data quality checks."""

from collector.graph.names import Named, find
from collector.graph.permissions.transaction import Transaction
from collector.graph.replies.lineage import Node
from collector.store.admin.checks import CheckRow, record_check


def report_quality(
    tx: Transaction,
    named: Named,
    anomalies: int,
    checker: str | None,
    checked_at: int | None,
    detail: str | None,
) -> Node:
    """No anomalies means clean. The checker defaults to the caller, and the time to now."""
    asset = find(tx, named).asset
    # A time in the future would outrank every later report.
    at = tx.now if checked_at is None else min(checked_at, tx.now)
    record_check(tx.db, CheckRow(asset.key, checker or tx.access.who, anomalies, at, detail))
    tx.record("quality_reported", asset.name.label, [asset.name], detail=f"anomalies: {anomalies}")
    return tx.node(asset.id)
