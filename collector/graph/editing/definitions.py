"""Business definitions. Each is an asset, and its links are manual edges into it."""

from collections.abc import Sequence

from collector.graph.editing.deletions import delete_edge
from collector.graph.editing.edits import Declaration, declare, resolve_end, writer_for
from collector.graph.errors import Forbidden, NotFound
from collector.graph.names import Named, asset_with_node_id
from collector.graph.permissions.redaction import shown_edges
from collector.graph.permissions.transaction import Paging, Transaction
from collector.graph.replies.lineage import Page
from collector.graph.replies.records import Definition, Link
from collector.model.edges import Edge
from collector.model.errors import UsageError
from collector.model.keys import asset_key
from collector.model.names import AssetKind, AssetName, last_part, search_key
from collector.model.records import Asset, Origin
from collector.store.admin import edits as stored
from collector.store.merge.catalog import merge_assets
from collector.store.reads import assets
from collector.store.reads.assets import AssetRow, Search
from collector.store.reads.edge_lists import EdgeChoice, edge_ids
from collector.store.reads.evidence import EvidencePage

NAMESPACE = "glossary"

# A table edge has a piece of evidence for each of its columns that is linked.
_ALL_LINKS = EvidencePage(limit=10_000, characters=None)


def _named(tx: Transaction, name: str) -> AssetRow | None:
    for row in assets.assets_ending_in(tx.db, [last_part(name)]):
        if row.name.namespace == NAMESPACE and search_key(row.name.name) == search_key(name):
            return row
    return None


def save_definition(
    tx: Transaction, name: str, description: str | None, owner: str | None, links: Sequence[Named]
) -> tuple[Definition, bool]:
    """Adds the links to those it has. Returns the definition, and whether it is new."""
    if not name.strip():
        raise UsageError("a definition's name is empty")
    if not tx.access.sees(AssetName(name.strip(), NAMESPACE)):
        raise Forbidden(f"{name} is outside the token's patterns")
    earlier = _named(tx, name.strip())
    defined = earlier.name if earlier else AssetName(name.strip(), NAMESPACE)
    listed = Asset(defined, AssetKind.DEFINITION, owner=owner)
    merge_assets(tx.db, writer_for(tx, Origin.MANUAL), [listed])
    if description is not None:
        stored.set_description(tx.db, asset_key(defined), description)
    tx.record("definition_saved", defined.name, [defined], detail=description)
    for source in [resolve_end(tx, link) for link in links]:
        # A column edge needs a column at both ends, so the definition gets one named `value`.
        declare(tx, source, (defined, source[1] and "value"), Declaration())
    saved = _named(tx, defined.name)
    assert saved
    return _described(tx, [saved])[0], earlier is None


def list_definitions(tx: Transaction, text: str | None, paging: Paging) -> Page[Definition]:
    search = Search(text, kind=AssetKind.DEFINITION.value)
    rows = assets.search_assets(tx.db, search, tx.access.patterns, paging.offset, paging.fetch)
    return paging.page(rows, lambda shown: _described(tx, shown))


def delete_definition(tx: Transaction, node_id: str) -> None:
    row = asset_with_node_id(tx, node_id)
    if row.name.namespace != NAMESPACE:
        raise NotFound(f"there is no definition {node_id}")
    for edge in shown_edges(tx, edge_ids(tx.db, EdgeChoice(touching=(row.id, 0)))):
        if not edge.source.column:
            delete_edge(tx, edge.id)
    stored.set_description(tx.db, row.key, None)
    stored.unlist(tx.db, row.id)
    tx.record("definition_deleted", row.name.name, [row.name])


def _described(tx: Transaction, rows: Sequence[AssetRow]) -> list[Definition]:
    descriptions = assets.descriptions_of(tx.db, [row.key for row in rows])
    nodes = tx.nodes(row.id for row in rows)
    return [
        {
            **nodes[row.id],
            "description": tx.allowed(descriptions.get(row.key)),
            "owner": row.owner,
            "links": _links(
                shown_edges(tx, edge_ids(tx.db, EdgeChoice(target=(row.id, 0))), page=_ALL_LINKS)
            ),
        }
        for row in rows
    ]


def _links(edges: Sequence[Edge]) -> list[Link]:
    """Without the table edges that linked columns brought."""
    of_columns = {item.flow_id for e in edges if e.source.column for item in e.evidence}
    links = []
    for edge in edges:
        namespace, name = edge.source.asset.namespace, edge.source.asset.name
        link: Link = {"namespace": namespace, "name": name, "edge_id": edge.id}
        if edge.source.column:
            links.append(link | {"column": edge.source.column})
        elif any(item.flow_id not in of_columns for item in edge.evidence):
            links.append(link)
    return links
