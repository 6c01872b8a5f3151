"""Edges as events: one for each target, with all its inputs, under a job named after it."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import groupby
from typing import Any
from uuid import NAMESPACE_URL, uuid5

import orjson

from collector.exchange.openlineage import OWN_FACET, PRODUCER, RENAMING_PRODUCER
from collector.exchange.openlineage.renaming import AS_STORED, Renaming
from collector.graph.questions.edges import Selection
from collector.model.edges import Edge
from collector.model.keys import key_of
from collector.model.names import AssetKind, AssetName
from collector.model.steps import Transformation
from collector.model.times import iso

JOB_NAMESPACE = "lineage-collector"
_SPEC = "https://openlineage.io/spec"
_CORE = f"{_SPEC}/2-0-2/OpenLineage.json#/$defs"
_DATASET_TYPES = {
    AssetKind.VIEW: "VIEW",
    AssetKind.MATERIALIZED_VIEW: "VIEW",
    AssetKind.STREAM: "STREAM",
    AssetKind.ML_MODEL: "MODEL",
    AssetKind.DASHBOARD: "DASHBOARD",
    AssetKind.DEFINITION: "DEFINITION",
}

Json = dict[str, Any]


def as_openlineage(selection: Selection, renaming: Renaming = AS_STORED) -> Iterator[str]:
    for asset_id, own in groupby(selection.edges(by_target=True), lambda e: e.target.asset_id):
        asset, edges = selection.tx.assets([asset_id])[asset_id], list(own)
        at = max(edge.last_seen for edge in edges)
        event = event_of(asset.name, asset.kind, edges, at, renaming)
        yield orjson.dumps(event).decode() + "\n"


def event_of(
    target: AssetName, kind: str | None, edges: Sequence[Edge], at: int, renaming: Renaming
) -> Json:
    """The same lineage at the same time gives the same run, so a repeat is a duplicate."""
    # The job keeps the stored name, so that a new spelling replaces the lineage of the old.
    job = {"namespace": JOB_NAMESPACE, "name": f"{target.namespace}/{target.name}"}
    if is_renamed := bool(renaming.rules):
        target, edges = renaming.asset(target), list(map(renaming.edge, edges))
    inputs = sorted({edge.source.asset for edge in edges} - {target})
    facets = _column_lineage(edges) | _dataset_type(kind)
    lineage = {
        "job": job,
        "inputs": [_named(name) for name in inputs],
        "outputs": [_named(target) | {"facets": facets}],
    }
    own = _what_has_run(edges)
    run_id = uuid5(NAMESPACE_URL, f"{PRODUCER}:{digest_of(lineage)}:{at}:{orjson.dumps(own)!r}")
    return {
        "eventType": "COMPLETE",
        "eventTime": iso(at),
        "producer": RENAMING_PRODUCER if is_renamed else PRODUCER,
        "schemaURL": f"{_CORE}/RunEvent",
        "run": {"runId": str(run_id), "facets": {OWN_FACET: own}},
        **lineage,
    }


def _what_has_run(edges: Sequence[Edge]) -> Json:
    observed = any(edge.observed for edge in edges)
    derived = sorted(
        (edge.source.asset, edge.source.column or "", edge.target.column or "")
        for edge in edges
        if observed and not edge.observed
    )
    listed = [_named(name) | {"field": field, "feeds": column} for name, field, column in derived]
    return _facet(f"{_CORE}/RunFacet", observed=observed, derived=listed)


def digest_of(event: Json) -> int:
    """Equal for two events with the same lineage, whenever it was seen."""
    return key_of(orjson.dumps([event["inputs"], event["outputs"]]).decode())


def _named(name: AssetName) -> Json:
    return {"namespace": name.namespace, "name": name.name}


def _facet(schema: str, **fields: Any) -> Json:
    return {"_producer": PRODUCER, "_schemaURL": schema, **fields}


def _standard(name: str, version: str, **fields: Any) -> Json:
    return _facet(f"{_SPEC}/facets/{version}/{name}.json#/$defs/{name}", **fields)


def _dataset_type(kind: str | None) -> Json:
    if kind is None or (known := AssetKind(kind)) not in _DATASET_TYPES:
        return {}
    fields = {"datasetType": _DATASET_TYPES[known], "subType": known.name}
    return {"datasetType": _standard("DatasetTypeDatasetFacet", "1-0-1", **fields)}


def _column_lineage(edges: Sequence[Edge]) -> Json:
    ordered = sorted(edges, key=lambda e: (e.target.column or "", e.source.asset, e.source.column))
    fields = {
        column: _field(list(own))
        for column, own in groupby(ordered, lambda edge: edge.target.column)
        if column is not None
    }
    uses = [
        _input(edge.source.asset, use.column, {"type": "INDIRECT", "subtype": use.kind.upper()})
        for edge in ordered
        for use in edge.indirect
    ]
    if not fields and not uses:
        return {}
    facet = _standard("ColumnLineageDatasetFacet", "1-2-0", fields=fields, dataset=uses)
    return {"columnLineage": facet}


def _field(edges: list[Edge]) -> Json:
    field: Json = {
        "inputFields": [_input(e.source.asset, e.source.column or "", _direct(e)) for e in edges]
    }
    # Marquez keeps only these two, which the standard has since deprecated.
    if expression := next((edge.expression for edge in edges if edge.expression), None):
        field["transformationDescription"] = expression
    kinds = (Transformation(edge.transformation or "unknown") for edge in edges)
    strongest = reduce(Transformation.combined, kinds)
    if strongest is not Transformation.UNKNOWN:
        field["transformationType"] = strongest.name
    return field


def _direct(edge: Edge) -> Json:
    step = {"type": "DIRECT"}
    if edge.transformation and edge.transformation != Transformation.UNKNOWN:
        step["subtype"] = edge.transformation.upper()
    if edge.expression:
        step["description"] = edge.expression
    return step


def _input(asset: AssetName, column: str, step: Json) -> Json:
    return _named(asset) | {"field": column, "transformations": [step]}
