"""Tables as BigQuery's job records name them."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from collector.model.plugin import BIGQUERY, AssetName

_TEMP_DATASET = re.compile(r"_script[0-9a-f]+|_[0-9a-f]{16,}|_SESSION")
# History names the same few tables over and over.
_table_name = lru_cache(maxsize=16_384)(BIGQUERY.table)


class Reference(NamedTuple):
    project: str
    dataset: str
    table: str

    @property
    def is_anonymous(self) -> bool:
        """A query's cached result. Users may own a `_staging` dataset, or `anonymized_users`."""
        named_anon = self.table.startswith("anon") and not self.table.startswith("anonym")
        return named_anon and self.dataset.startswith("_")

    @property
    def is_temporary(self) -> bool:
        return not self.is_anonymous and _TEMP_DATASET.fullmatch(self.dataset) is not None

    @property
    def is_hidden(self) -> bool:
        return self.is_anonymous or self.is_temporary

    @property
    def name(self) -> AssetName:
        return BIGQUERY.temp(self.table) if self.is_temporary else _table_name(*self)

    @property
    def is_whole(self) -> bool:
        """False for one partition or one shard, whose overwriting leaves the others."""
        return BIGQUERY.table(self.table).name == self.table


def reference(struct: object) -> Reference | None:
    """Reads the spelling of JOBS (`project_id`) and that of the REST API (`projectId`)."""
    if not isinstance(struct, Mapping):
        return None
    parts = [
        struct.get(f"{part}_id") or struct.get(f"{part}Id")
        for part in ("project", "dataset", "table")
    ]
    return Reference(*map(str, parts)) if all(parts) else None


def references(structs: object) -> tuple[Reference, ...]:
    found = map(reference, structs) if isinstance(structs, list | tuple) else ()
    return tuple(dict.fromkeys(filter(None, found)))


def read_by(job: Mapping[str, object]) -> tuple[Reference, ...]:
    """The tables of a row of JOBS, and its views where it lists them."""
    return references(job.get("referenced_tables")) + references(
        job.get("referenced_logical_views")
    )
