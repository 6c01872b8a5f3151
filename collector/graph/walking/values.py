"""One step of a walk that follows values, also through files whose columns are not known."""

from collections.abc import Collection

from collector.graph.permissions.transaction import Transaction
from collector.model.steps import Transformation
from collector.store.reads.fields import FlowLink, flow_links, in_their_folders
from collector.store.reads.filters import EdgeFilter
from collector.store.reads.inventory import columns_of_all
from collector.store.reads.links import (
    Direction,
    Link,
    Point,
    links_from,
    links_with_unknown_columns,
    unless_through_paths,
)


def value_links(
    tx: Transaction,
    points: Collection[Point],
    direction: Direction,
    wanted: EdgeFilter,
    *,
    only_files: bool = True,
) -> list[FlowLink]:
    """The links of `flow_links`, and `unknown` ones where a load or unload names no columns.

    Those lead to an asset as a whole, which stands for "some column of it". Without
    `only_files`, any other table edge whose columns are not known gives them too.
    """
    columns = [point for point in points if point[1]]
    direct = flow_links(tx.db, columns, direction, wanted)
    unknown = into_wholes(tx, columns, direction, wanted, only_files) if columns else []
    if wholes := [point[0] for point in points if not point[1]]:
        named = _out_of_files(tx, wholes, direction, wanted)
        direct += (FlowLink(link, Transformation.UNKNOWN, False) for link in named)
        unknown += links_from(tx.db, [(id_, 0) for id_ in wholes], direction, wanted)
    known = {(each.link.near, each.link.far[0]) for each in direct}
    unknown = unless_through_paths(tx.db, unknown)
    rest = (link for link in unknown if (link.near, link.far[0]) not in known)
    return direct + [FlowLink(link, Transformation.UNKNOWN, False) for link in rest]


def into_wholes(
    tx: Transaction, columns: list[Point], direction: Direction, wanted: EdgeFilter, of_files: bool
) -> list[Link]:
    """From each column, the table edges of its asset whose columns are not known."""
    by_asset: dict[int, list[Point]] = {}
    for point in columns:
        by_asset.setdefault(point[0], []).append(point)
    links = links_with_unknown_columns(tx.db, by_asset, direction, wanted, of_files=of_files)
    links = [link._replace(near=point) for link in links for point in by_asset[link.near[0]]]
    return in_their_folders(tx.db, links, direction)


def _out_of_files(
    tx: Transaction, asset_ids: list[int], direction: Direction, wanted: EdgeFilter
) -> list[Link]:
    """A load may name the columns of a file that the unload did not name."""
    files = [id_ for id_, row in tx.assets(asset_ids).items() if row.name.is_file]
    columns = [(column.asset_id, column.id) for column in columns_of_all(tx.db, files)]
    links = links_from(tx.db, columns, direction, wanted) if columns else []
    return [link._replace(near=(link.near[0], 0)) for link in links]
