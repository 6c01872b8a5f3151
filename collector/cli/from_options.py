"""The options that say how to read a path. `sync --from` and `diff` share them."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from collector.cli.options import DialectName
from collector.model.errors import UsageError

if TYPE_CHECKING:
    from collector.settings.schema import Settings
    from collector.sync.sources import Source


def _option(name: str, metavar: str, help_: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help_)


@dataclass(frozen=True)
class FromOptions:
    dialect: Annotated[
        DialectName | None, typer.Option(case_sensitive=False, help="Needed, except for dbt.")
    ] = None
    columns: Annotated[Path | None, _option("--columns", "FILE", "An export of COLUMNS.")] = None
    database: Annotated[str | None, _option("--database", "X", "For names that give none.")] = None
    schema: Annotated[str | None, _option("--schema", "Y", "For names that give none.")] = None
    vars: Annotated[
        list[str] | None, _option("--var", "NAME=VALUE", "A variable's value. Repeatable.")
    ] = None
    target_from_path: Annotated[
        str | None,
        _option("--target-from-path", "RULE", "A bare query's table, as in {schema}/{table}.sql."),
    ] = None
    source: Annotated[
        str | None, _option("--source", "NAME", "Default: files-<dialect> or dbt-<project>.")
    ] = None
    namespace: Annotated[str | None, _option("--namespace", "NS", "Whose tables they are.")] = None
    timezone: Annotated[str | None, _option("--timezone", "ZONE", "For times without one.")] = None
    date_order: Annotated[
        str | None, _option("--date-order", "ORDER", "day-first or month-first, for 01/02/2026.")
    ] = None
    encoding: Annotated[str | None, _option("--encoding", "NAME", "Default: detected.")] = None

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


def with_from_options(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of `FromOptions` in the place of the command's parameter `options`."""
    own = {
        field.name: Parameter(
            field.name, Parameter.KEYWORD_ONLY, default=None, annotation=field.type
        )
        for field in fields(FromOptions)
    }
    parameters = [
        each.replace(kind=Parameter.KEYWORD_ONLY)
        for parameter in signature(command).parameters.values()
        for each in (own.values() if parameter.name == "options" else [parameter])
    ]

    @wraps(command)
    def run(**given: Any) -> None:
        options = FromOptions(**{name: given.pop(name) for name in own})
        command(options=options, **given)

    run.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
