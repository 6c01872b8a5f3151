"""Strings that a script builds, to run them or to use them as names.

A template is such a string with UNKNOWN_TEXT for each part that is not certain.
"""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

from collector.analysis.sql import lexer
from collector.analysis.sql.masking import shape_of
from collector.analysis.sql.resolve.session import Session, State
from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.tokens import NUMBER, STRING, is_word
from collector.analysis.sql.unknown_parts import (
    UNKNOWN_TEXT,
    has_unknown_name,
    named,
    with_stand_ins,
)

MAX_LENGTH = 1_000_000

# `%d` and `%T` give a literal whatever the value, unless they are part of a name.
_LITERAL = f"'{UNKNOWN_TEXT}'"
_IN_A_NAME = re.compile(rf"(?:[\w.]|\w-){_LITERAL}|{_LITERAL}[\w.*]")
_CONDITION = re.compile(r"(?i)\s*+(?:WHERE|AND|OR|HAVING|QUALIFY|ORDER|LIMIT)\s++\S")
_SPECIFIER = re.compile(r"%(?:([1-9])\$)?([sIL%])")
_SUBQUERY = re.compile(r"(?i)\bSELECT\b")


class Runnable(NamedTuple):
    sql: str
    # A value or a condition outside quotes is unknown, and may read further tables.
    is_partial: bool = False


def constant(cursor: Cursor, session: Session) -> str | None:
    """The text that an expression is certain to give."""
    text = _template(cursor, session)
    return None if UNKNOWN_TEXT in text else text


def template(cursor: Cursor, session: Session) -> str | None:
    """What is known of an expression's text, if anything is."""
    text = _template(cursor, session)
    return None if text == UNKNOWN_TEXT else text


def _template(cursor: Cursor, session: Session) -> str:
    rest, pieces = cursor.copy(), []
    while rest:
        pieces.append(_term(rest.until("||"), session))
        rest.take("||")
    return _joined(pieces)


def _joined(pieces: Sequence[str]) -> str:
    return "".join(pieces) if pieces and sum(map(len, pieces)) <= MAX_LENGTH else UNKNOWN_TEXT


def _term(cursor: Cursor, session: Session) -> str:
    text: str | None = None
    if cursor.peek() == STRING:
        text = ""
        while cursor.peek() == STRING:
            text += cursor.string()
    elif cursor.peek() == NUMBER and cursor.tokens.source(cursor.at).isdigit():
        text = cursor.tokens.source(cursor.at).lstrip("0") or "0"
        cursor.skip()
    elif cursor.peek() == "(":
        text = _template(cursor.bracket(), session)
    elif cursor.take("CASE"):
        text = _case(cursor, session)
    elif cursor.peek(1) == "(":
        function = cursor.identifier().text.upper() if is_word(cursor.peek()) else ""
        text = _call(function, cursor.bracket().split(), session) if function else None
    else:
        cursor.take_any((":", "$"))
        if is_word(cursor.peek()):
            text = session.variables.get(cursor.identifier().text.lower())
    return UNKNOWN_TEXT if cursor or text is None else text


def _case(cursor: Cursor, session: Session) -> str | None:
    arms = []
    cursor.until("THEN")
    while cursor.take_any(("THEN", "ELSE")):
        arms.append(_template(cursor.until("WHEN", "ELSE", "END"), session))
        cursor.until("THEN", "ELSE", "END")
    return _any_of(arms, session) if cursor.take("END") and arms else None


def _call(function: str, arguments: list[Cursor], session: Session) -> str | None:
    if function in ("TABLE", "SYSTEM$REFERENCE"):
        return _referenced(function, arguments, session)
    combine = _FUNCTIONS.get(function)
    if combine is None or not arguments:
        return None
    return combine([_template(given, session) for given in arguments], session)


def _referenced(function: str, arguments: list[Cursor], session: Session) -> str | None:
    """`TABLE(t)` or `SYSTEM$REFERENCE('TABLE', 't')`: the full name that `t` has in the caller."""
    if function == "TABLE" and len(arguments) == 1:
        name = arguments[0]
        parts = name.path() if is_word(name.peek()) and not name.sees_query() else None
        return session.existing(parts).name if parts and not name else None
    text = constant(arguments[1], session) if len(arguments) > 1 else None
    return session.existing(session.parts_of(text)).name if text else None


def _formatted(arguments: list[str], session: Session) -> str:
    if session.dialect.statements.plpgsql:
        return _with_identifiers(arguments[0], arguments[1:])
    pieces = re.split("(%[sdtT])", arguments[0].replace("%%", "\0"))
    fixed, specifiers = pieces[::2], pieces[1::2]
    if len(fixed) != len(arguments) or any("%" in piece for piece in fixed):
        return UNKNOWN_TEXT
    values = [
        _LITERAL if specifier == "%T" or (specifier == "%d" and UNKNOWN_TEXT in value) else value
        for specifier, value in zip(specifiers, arguments[1:], strict=True)
    ]
    pairs = zip((piece.replace("\0", "%") for piece in fixed), (*values, ""), strict=True)
    return _joined([piece for pair in pairs for piece in pair])


def _with_identifiers(form: str, values: list[str]) -> str:
    """PostgreSQL's format(): %I is a name, %L a literal, and %2$s the second value."""
    pieces, done, position = [], 0, 0
    for found in _SPECIFIER.finditer(form):
        position = int(found[1]) if found[1] else position + (found[2] != "%")
        value = values[position - 1] if 0 < position <= len(values) else UNKNOWN_TEXT
        spelt = {"%": "%", "s": value, "I": _identifier(value), "L": _LITERAL}[found[2]]
        pieces += [form[done : found.start()], spelt]
        done = found.end()
    return _joined([*pieces, form[done:]])


def _identifier(text: str) -> str:
    """A masked string names nothing."""
    return (
        UNKNOWN_TEXT if UNKNOWN_TEXT in text or "?" in text else '"' + text.replace('"', '""') + '"'
    )


def _any_of(texts: Sequence[str], session: Session) -> str:
    """One template for a string that is any of these."""
    found, *others = texts or [UNKNOWN_TEXT]
    for other in others:
        found = _either(found, other, session.dialect.name)
    return found


def _either(first: str, second: str, dialect: str) -> str:
    """A condition that one of them adds is kept, as every branch counts. Else it is unknown."""
    if first == second:
        return first
    shorter, longer = sorted((first, second), key=len)
    if longer.startswith(shorter) and _CONDITION.match(longer, len(shorter)):
        return longer
    ours, theirs = (list(lexer.tokens(text, dialect)) for text in (longer, shorter))
    head = _shared(ours, theirs)
    tail = _shared(ours[head:][::-1], theirs[head:][::-1])
    start = ours[head - 1].end if head else 0
    end = ours[-tail].start if tail else len(longer)
    lost = " ".join(token.text for token in theirs[head : len(theirs) - tail])
    is_covered = not lost or (_CONDITION.match(lost) and not _SUBQUERY.search(lost))
    if is_covered and _CONDITION.match(longer, start):
        return longer
    return f"{longer[:start]} {UNKNOWN_TEXT} {longer[end:]}" if head or tail else UNKNOWN_TEXT


def _shared(ours: list[lexer.Token], theirs: list[lexer.Token]) -> int:
    """How many tokens both start with."""
    return sum(takewhile(bool, (a.text == b.text for a, b in zip(ours, theirs, strict=False))))


_FUNCTIONS: dict[str, Callable[[list[str], Session], str]] = {
    "CONCAT": lambda texts, session: _joined(texts),
    **dict.fromkeys(("FORMAT", "FORMAT_STRING"), _formatted),
    "QUOTE_IDENT": lambda texts, session: _identifier(texts[0]),
    **dict.fromkeys(("QUOTE_LITERAL", "QUOTE_NULLABLE"), lambda texts, session: _LITERAL),
    **dict.fromkeys(("IF", "IFF"), lambda texts, session: _any_of(texts[1:], session)),
    **dict.fromkeys(("COALESCE", "IFNULL", "NVL"), _any_of),
}


def reconcile(arms: Sequence[State], session: Session) -> None:
    """Gives each variable, in every branch, one template that covers all the branches."""
    for name, text in list(arms[0].variables.items()):
        texts = [arm.variables.get(name) for arm in arms]
        known = [each for each in texts if each is not None]
        if len(known) == len(arms) and any(each != text for each in known):
            covering = _any_of(known, session)
            for arm in arms:
                arm.variables[name] = None if covering == UNKNOWN_TEXT else covering


def runnable(cursor: Cursor, session: Session) -> Runnable | None:
    """The SQL that EXECUTE IMMEDIATE runs, unless an unknown part may name something."""
    text, dialect = _template(cursor, session), session.dialect.name
    if UNKNOWN_TEXT not in text:
        return Runnable(text)
    if _IN_A_NAME.search(text):
        return None
    # A shape keeps all code, and every literal that names something.
    if not has_unknown_name(shape_of(named(text), dialect)):
        return Runnable(named(text))
    sql = with_stand_ins(text)
    return None if has_unknown_name(shape_of(sql, dialect)) else Runnable(sql, is_partial=True)


def bound(text: str, using: Cursor, session: Session) -> str:
    """Fills in the USING clause's known strings, at the parameters that may be part of a name."""
    dialect, given = session.dialect.name, _arguments(using, session)
    code = [token for token in lexer.tokens(text, dialect) if token.kind is not lexer.Kind.COMMENT]
    pieces, done, position = [], 0, 0
    for before, marker, after in zip(code, code[1:], code[2:], strict=False):
        position += marker.key == "?"
        if marker.key in ("?", ":") and before.key in ("(", "||"):
            is_named = marker.key == ":"
            if value := given.get(after.text.lower() if is_named else f"?{position}"):
                pieces += [text[done : marker.start], lexer.with_value("''", value, dialect)]
                done = (after if is_named else marker).end
    return "".join([*pieces, text[done:]]) if sum(map(len, pieces)) <= MAX_LENGTH else text


def _arguments(using: Cursor, session: Session) -> dict[str, str | None]:
    """By position, as `?1`, and by alias or variable name."""
    items = (using.bracket() if using.is_one_bracket() else using).split()
    given = {}
    for position, item in enumerate(items, 1):
        name = (
            item.tokens.items[item.end - 1].text.lower()
            if is_word(item.tokens.words[item.end - 1])
            else ""
        )
        given[f"?{position}"] = given[name] = constant(item.until("AS"), session)
    return given
