"""What other tools call a warehouse and its objects."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Interop:
    # The relation that history is exported from. It selects the files source's column layout.
    history_relation: str = "query history"
    # It selects the layout instead, for a warehouse that records its queries in no relation.
    history_format: str | None = None
    # dbt adapters, besides the one with the dialect's name.
    dbt_adapters: tuple[str, ...] = ()
    # Engines without a dialect of their own that quote names and strings as this one does.
    quotes_like: tuple[str, ...] = ()
    # A table's name is unique across accounts, so there is only the default namespace.
    global_names: bool = False
    # A company has many servers, so one that a catalog does not place is not the default one.
    # Other tools' spellings of its namespaces and names are stored as they come.
    many_servers: bool = False
    # The port that a namespace may leave out.
    default_port: int | None = None
    # my_account and my-account are the same account.
    underscores_match_dashes: bool = False
    # project:dataset.table means project.dataset.table.
    colon_after_database: bool = False
    # A query's id may come as project:location.id, where history has the id alone.
    qualified_query_ids: bool = False
    # The namespace that producers give when they do not know the account.
    any_account_namespace: str | None = None
    # The database that belongs to one workspace, and is collected under hive://.
    hive_database: str | None = None
    # Purview gives a web address that ends in the dotted name; only its type tells the warehouse.
    purview_web_addresses: bool = False
