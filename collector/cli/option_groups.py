"""Lets a command take several options as one dataclass, which Typer cannot do by itself."""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from inspect import Parameter, signature
from typing import Any

from collector.cli.options import Common, StoreOptions


def with_option_groups(command: Callable[..., Any]) -> Callable[..., Any]:
    """Shows Typer each dataclass's fields in the place of the parameter that takes it."""
    declared = signature(command).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in declared if is_dataclass(p.annotation)}
    if not groups:
        return command
    members = {name: signature(group).parameters for name, group in groups.items()}
    # The options that every command has come last in `--help`.
    parameters = [
        each.replace(kind=Parameter.KEYWORD_ONLY)
        for own in sorted(declared, key=lambda own: own.annotation in (Common, StoreOptions))
        for each in (members[own.name].values() if own.name in groups else [own])
    ]

    @wraps(command)
    def run(**given: Any) -> Any:
        for name, group in groups.items():
            given[name] = group(**{member: given.pop(member) for member in members[name]})
        return command(**given)

    run.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
