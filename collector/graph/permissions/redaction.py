"""Keeping what a limited caller may not see out of edges, jobs and messages.

Text is withheld whole, never edited: a statement's SQL names everything that it touches.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from collector.graph.permissions.transaction import RESTRICTED, Transaction, placeholder_name
from collector.model.edges import Edge, End, Evidence
from collector.model.names import AssetKind, AssetName, search_key
from collector.model.stage_folders import split_folder
from collector.store.reads.assets import column_names, names_hidden_column
from collector.store.reads.edge_lists import flows_not_shown, with_flows_not_shown
from collector.store.reads.edges import load_edges
from collector.store.reads.evidence import USUAL_PAGE, EvidencePage
from collector.store.reads.jobs import shown_among
from collector.store.reads.links import Point


def column_labels(tx: Transaction, points: Collection[Point]) -> dict[Point, str]:
    """A field is named by its path, such as `device.os`."""
    of_columns = [point for point in points if point[1]]
    if not of_columns:
        return {}
    names = column_names(tx.db, {point[1] for point in of_columns})
    assets = tx.assets({point[0] for point in of_columns})
    return {
        point: ".".join((names[point[1]], *split_folder(point[2:])[0]))
        if tx.access.sees(assets[point[0]].name)
        else placeholder_name(point[1])
        for point in of_columns
    }


def shown_jobs(tx: Transaction, job_ids: Collection[int]) -> set[int]:
    """Jobs are named after their tables, so one that touches a hidden asset is hidden too."""
    if not tx.access.is_limited:
        return set(job_ids)
    return {
        job.id
        for job in shown_among(tx.db, job_ids, tx.access.patterns)
        if tx.allowed(" ".join(filter(None, (job.name, job.label, job.url))))
    }


def shown_flows(tx: Transaction, flow_ids: Collection[int]) -> set[int]:
    if not tx.access.is_limited:
        return set(flow_ids)
    return set(flow_ids) - flows_not_shown(tx.db, flow_ids, tx.access.patterns)


def allowed_message(tx: Transaction, message: str | None) -> str | None:
    """An error may come from a statement that left no edges, and name a column without a table."""
    if not message or not tx.access.is_limited:
        return message
    words = set(re.findall(r"[\w$]+", search_key(message)))
    if names_hidden_column(tx.db, words, tx.access.patterns):
        return None
    return tx.allowed_code(message, is_sql=False)


def shown_edges(
    tx: Transaction, ids: Collection[int], as_of: int | None = None, page: EvidencePage = USUAL_PAGE
) -> list[Edge]:
    """The edges that are not deleted, by id, with placeholders for what the caller may not see."""
    edges = load_edges(tx.db, ids, page, as_of)
    return _redacted(tx, edges) if tx.access.is_limited else edges


def _redacted(tx: Transaction, edges: Sequence[Edge]) -> list[Edge]:
    evidence = {item.flow_id: item for edge in edges for item in edge.evidence}
    flows = shown_flows(tx, evidence)
    jobs = shown_jobs(tx, {item.job_id for item in evidence.values() if item.job_id})
    redacted = {
        id_: _evidence(tx, item, id_ in flows, item.job_id in jobs)
        for id_, item in evidence.items()
    }

    targets = tx.assets({edge.target.asset_id for edge in edges})
    paged = [edge.id for edge in edges if edge.evidence_left_out]
    partly_hidden = with_flows_not_shown(tx.db, paged, tx.access.patterns) if paged else set()

    def redact(edge: Edge) -> Edge:
        shown = tuple(redacted[item.flow_id] for item in edge.evidence)
        # Whoever ran a dashboard's query is a reader.
        if targets[edge.target.asset_id].kind == AssetKind.DASHBOARD:
            shown = tuple(replace(item, user=None) for item in shown)
        sees_source = tx.access.sees(edge.source.asset)
        sees_both = sees_source and tx.access.sees(edge.target.asset)
        # An expression names all its inputs, and any of the flows may have given it.
        sees_all = edge.id not in partly_hidden and all(i.flow_id in flows for i in edge.evidence)
        note = tx.allowed(edge.note) if sees_both else None
        return replace(
            edge,
            source=_end(tx, edge.source),
            target=_end(tx, edge.target),
            expression=tx.allowed(edge.expression) if sees_all else None,
            note=note,
            note_withheld=sees_both and note != edge.note,
            indirect=edge.indirect if sees_source else (),
            evidence=shown,
        )

    return [redact(edge) for edge in edges]


def _end(tx: Transaction, end: End) -> End:
    if tx.access.sees(end.asset):
        return end
    return end._replace(
        asset=AssetName(placeholder_name(end.asset_id), RESTRICTED),
        column=placeholder_name(end.column_id) if end.column_id else None,
        withheld=True,
    )


def _evidence(tx: Transaction, item: Evidence, flow_is_shown: bool, job_is_shown: bool) -> Evidence:
    item = replace(item, relation=tx.allowed(item.relation) or RESTRICTED)
    if not job_is_shown:
        item = replace(item, job=None, job_id=None)
    ids = (item.statement_id, *(id_ for id_, _ in item.via))
    # Together, because one statement defines the temporary table that the next one names.
    sql = ";\n".join(filter(None, (*(text for _, text in item.via), item.sql)))
    if flow_is_shown and all(tx.allowed(id_) == id_ for id_ in ids) and tx.allowed_code(sql) == sql:
        return item
    return replace(item, statement_id=None, sql=None, via=(), user=None)
