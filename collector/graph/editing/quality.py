"""Taking outside checkers' word on an asset's quality."""

from collector.graph.inquiry import Inquiry
from collector.graph.names import Named, find
from collector.graph.replies.lineage import Node
from collector.store.admin.checks import CheckRow, record_check


def report_quality(
    ask: Inquiry,
    named: Named,
    anomalies: int,
    checker: str | None,
    checked_at: int | None,
    detail: str | None,
) -> Node:
    """No anomalies means clean. The checker defaults to the caller, and the time to now."""
    asset = find(ask, named).asset
    # A time in the future would outrank every later report.
    at = ask.now if checked_at is None else min(checked_at, ask.now)
    record_check(ask.db, CheckRow(asset.key, checker or ask.access.who, anomalies, at, detail))
    ask.record("quality_reported", asset.name.label, [asset.name], detail=f"anomalies: {anomalies}")
    return ask.node(asset.id)
