from functools import partial

from collector.cli import asking
from collector.cli.options import Common


def command(
    common: Common, name: asking.NameArgument, namespace: asking.NamespaceOption = None
) -> None:
    """Show a table's columns, owner, jobs and checks."""
    from collector.cli.asset_text import print_asset
    from collector.graph.names import Named, Place, as_id, asset_with_node_id, find
    from collector.graph.questions.assets import asset_detail

    with common.transaction() as tx:
        is_id = as_id(name) is not None or name.startswith("ext:")
        named = Named(name, namespace=namespace)
        place = Place(asset_with_node_id(tx, name)) if is_id else find(tx, named)
        found = asset_detail(tx, place.asset)
    common.show(found, partial(print_asset, column=place.column_name))
