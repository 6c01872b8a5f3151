"""The options that say how to read a path. `sync --from` and `diff` share them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from collector.cli.options import DialectName, valued
from collector.model.errors import UsageError

if TYPE_CHECKING:
    from collector.settings.schema import Settings
    from collector.sync.sources import Source


@dataclass(frozen=True)
class FromOptions:
    dialect: Annotated[
        DialectName | None, typer.Option(case_sensitive=False, help="Needed, except for dbt.")
    ] = None
    columns: Annotated[Path | None, valued("--columns", "FILE", "An export of COLUMNS.")] = None
    database: Annotated[str | None, valued("--database", "X", "For names that give none.")] = None
    schema: Annotated[str | None, valued("--schema", "Y", "For names that give none.")] = None
    vars: Annotated[
        list[str] | None, valued("--var", "NAME=VALUE", "A variable's value. Repeatable.")
    ] = None
    target_from_path: Annotated[
        str | None,
        valued("--target-from-path", "RULE", "A bare query's table, as in {schema}/{table}.sql."),
    ] = None
    source: Annotated[
        str | None, valued("--source", "NAME", "Default: files-<dialect> or dbt-<project>.")
    ] = None
    namespace: Annotated[str | None, valued("--namespace", "NS", "Whose tables they are.")] = None
    timezone: Annotated[str | None, valued("--timezone", "ZONE", "For times without one.")] = None
    date_order: Annotated[
        str | None, valued("--date-order", "ORDER", "day-first or month-first, for 01/02/2026.")
    ] = None
    encoding: Annotated[str | None, valued("--encoding", "NAME", "Default: detected.")] = None

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value not in (None, [])}

    def source_at(self, path: Path, settings: "Settings") -> "Source":
        from collector.sync.from_path import source_from_path

        keys = self.given()
        keys.pop("source", None)
        if self.dialect:
            keys["dialect"] = self.dialect.value
        if self.columns:
            keys["columns"] = str(self.columns.absolute())
        if self.vars:
            keys["vars"] = dict(map(_name_and_value, self.vars))
        return source_from_path(path, keys, settings, self.source)


def _name_and_value(given: str) -> tuple[str, str]:
    name, equals, value = given.partition("=")
    if not (equals and name.strip()):
        raise UsageError("--var: write NAME=VALUE, as in --var env=prod")
    return name.strip(), value
