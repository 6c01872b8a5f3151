from typing import Annotated

import typer

from collector.cli.options import Common
from collector.cli.terminal import print_json
from collector.model.names import AssetKind


def command(
    common: Common,
    text: Annotated[
        str,
        typer.Argument(metavar="[TEXT]", help="Words of a name, with * for any text."),
    ] = "",
    kind: Annotated[AssetKind | None, typer.Option(metavar="K", help="Such as view.")] = None,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Only this source's.")] = None,
    namespace: Annotated[str | None, typer.Option(metavar="NS", help="Only those in it.")] = None,
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only those with a column of this name.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="The most to list.")] = 100,
    cursor: Annotated[
        int, typer.Option(min=0, max=1_000_000, help="The `next` of the page before.")
    ] = 0,
) -> None:
    """Find tables, columns, jobs and tags by name."""
    from collector.cli.asset_text import print_matches
    from collector.graph.permissions.transaction import Paging
    from collector.graph.questions.assets import search_assets
    from collector.store.reads.assets import Search

    search = Search(text or None, source, namespace, kind, column)
    with common.transaction() as tx:
        found = search_assets(tx, search, Paging(cursor, limit))
        if common.wants_json:
            print_json(found)
        else:
            print_matches(tx, search, found, is_first_page=not cursor)
