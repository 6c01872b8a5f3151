"""The names and parameters of functions and procedures, as CREATE, DROP and CALL write them."""

from dataclasses import replace
from typing import TypeVar

from collector.analysis.sql.declarations import has_name, type_family
from collector.analysis.sql.resolve.functions import Function
from collector.analysis.sql.resolve.overloads import Argument, Signature, in_reach
from collector.analysis.sql.resolve.session import Procedure
from collector.analysis.sql.statements.constants import constant
from collector.analysis.sql.statements.statement import Statement
from collector.analysis.sql.syntax.cursor import Cursor, Part
from collector.analysis.sql.syntax.tokens import NUMBER, STRING

_Routine = TypeVar("_Routine", Function, Procedure)
_LITERAL_TYPES = {STRING: "VARCHAR", NUMBER: "NUMBER", "TRUE": "BOOLEAN", "FALSE": "BOOLEAN"}
_DATES = ("DATE", "TO_DATE", "CURRENT_DATE")


def name_and_qualifier(parts: list[Part]) -> tuple[str, list[str]]:
    *qualifier, name = ".".join(part.text for part in parts).split(".")
    return name.upper(), [part.lower() for part in qualifier]


def declared(
    statement: Statement, parts: list[Part], cursor: Cursor, *, temporary: bool
) -> tuple[str, Signature, dict[str, str | None]]:
    """Takes the parameters. Gives the short name, the signature and the parameters' defaults."""
    session, defaults, types, required = statement.session, {}, list[str](), 0
    for item in cursor.bracket().split() if cursor.peek() == "(" else ():
        item.take("VARIADIC")
        if item.peek(2):
            item.take_any(("IN", "OUT", "INOUT"))
        if _is_unnamed(statement, item):
            name = f"${len(types) + 1}"
        else:
            name = item.identifier().text.lower()
        default = item.after("DEFAULT") or item.after("=")
        defaults[name] = constant(default.until("COMMENT"), session) if default else None
        item.take_any(("IN", "OUT", "INOUT"))
        types.append(_type(item))
        required += default is None
    signature = Signature(None, tuple(defaults), _told_apart(statement, types), required)
    if not temporary:
        home = session.dialect.parts(session.new(parts))[:-1]
        signature = replace(signature, home=tuple(map(str.lower, home)))
    return name_and_qualifier(parts)[0], signature, defaults


def _is_unnamed(statement: Statement, item: Cursor) -> bool:
    words = item.tokens.words[item.at : item.end]
    return statement.dialect.statements.plpgsql and not has_name(words)


def _type(cursor: Cursor) -> str:
    return type_family("".join(cursor.peek().split()[:1]))


def _told_apart(statement: Statement, types: list[str]) -> tuple[str, ...]:
    return tuple(types) if statement.dialect.statements.routine_overloads else ()


def keep(routines: dict[str, list[_Routine]], name: str, routine: _Routine) -> None:
    namesakes = routines.get(name, [])
    routines[name] = [r for r in namesakes if not routine.signature.replaces(r.signature)]
    routines[name].append(routine)


def drop_routine(statement: Statement, cursor: Cursor) -> None:
    session, kind = statement.session, cursor.take_any(("FUNCTION", "PROCEDURE"))
    cursor.take("IF", "EXISTS")
    name, qualifier = name_and_qualifier(statement.name_parts(cursor))
    items = cursor.bracket().split() if cursor.peek() == "(" else []
    for item in items if statement.dialect.statements.plpgsql else ():
        item.at += not _is_unnamed(statement, item)
    types = _told_apart(statement, [_type(item) for item in items])

    def drop(routines: dict[str, list[_Routine]]) -> None:
        namesakes, defaults = routines.get(name, []), (session.state.database, session.state.schema)
        meant = [r for r in namesakes if r.signature.types == types]
        gone = {r.signature for r in in_reach(meant, qualifier, defaults, session.dialect)}
        routines[name] = [routine for routine in namesakes if routine.signature not in gone]

    if kind == "PROCEDURE":
        drop(session.procedures)
    else:
        drop(session.functions)


def argument(item: Cursor) -> Argument:
    value = item.after("=>")
    name, value = (item.identifier().text.lower(), value) if value else ("", item)
    if (cast := value.after("::")) and not cast.peek(1):
        return Argument(name, _type(cast))
    if value.peek() in _DATES:
        return Argument(name, "DATE")
    return Argument(name, "" if value.peek(1) else _LITERAL_TYPES.get(value.peek(), ""))
