"""The ends of an edge that someone declares: known assets and columns, or new ones."""

from collector.graph.errors import Forbidden, NotFound
from collector.graph.inquiry import RESTRICTED, Inquiry
from collector.graph.names import Named, find_asset, find_column, no_such_asset
from collector.graph.questions.versions import schema_versions
from collector.model.errors import UsageError
from collector.model.keys import storable
from collector.model.names import AssetName, match_typed
from collector.store.naming.namespaces import without_secrets
from collector.store.reads.assets import AssetRow

Resolved = tuple[AssetName, str | None]


def resolve_end(ask: Inquiry, named: Named) -> Resolved:
    """A name that matches nothing makes an external asset only if its namespace is given, or it
    is a URI, so that a slip of the keys does not."""
    given = without_secrets(
        AssetName(storable(named.name.strip()), storable(named.namespace or ""))
    )
    column = storable(named.column) if named.column else None
    if not given.name:
        raise UsageError("an asset's name is empty")
    if asset := _existing(ask, given):
        return asset.name, column and _column(ask, asset, column)
    if column is None and (found := _ending_in_column(ask, given)):
        return found
    if not given.namespace and not given.is_location:
        raise no_such_asset(ask, given.name, None)
    if given.namespace == RESTRICTED:
        raise UsageError(f"the namespace {RESTRICTED} is kept for placeholders")
    name = ask.directory.asset(given if given.namespace else given.within(""))
    if not ask.access.sees(name):
        raise Forbidden(f"{given.name} is outside the token's patterns")
    return name, column and ask.directory.column(name, column)


def _existing(ask: Inquiry, given: AssetName) -> AssetRow | None:
    """In a given namespace a whole name means itself, though another may end with it."""
    namespaces = ask.directory.namespaces
    dialect = namespaces.dialect(namespaces.meant(given.namespace))
    is_short = (
        not dialect.is_complete(dialect.parse(given.name)) if dialect else not given.namespace
    )
    return find_asset(ask, given.name, given.namespace, by_suffix=is_short)


def _ending_in_column(ask: Inquiry, given: AssetName) -> Resolved | None:
    table, _, column = given.name.rpartition(".")
    if not table or given.is_location or not (asset := _existing(ask, given._replace(name=table))):
        return None
    if not given.namespace:
        return asset.name, _column(ask, asset, column)
    # With a namespace, the whole may as well name a new asset.
    try:
        return asset.name, find_column(ask, asset, column).name
    except NotFound:
        return None


def _column(ask: Inquiry, asset: AssetRow, typed: str) -> str:
    """Any column will do for an asset whose schema is not known."""
    try:
        return find_column(ask, asset, typed).name
    except NotFound:
        versions = schema_versions(ask, [asset.id]).get(asset.id)
        if not versions:
            return ask.directory.column(asset.name, typed)
        listed = [column["name"] for column in versions[-1].reply["columns"]]
        if len(meant := match_typed(typed, listed)) != 1:
            raise
        return meant[0]
