"""Digests of expressions, which ignore layout, letter case and the names of aliases."""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import replace
from hashlib import blake2b

from sqlglot import exp

from collector.analysis.sql.resolve.values import (
    COMPUTED,
    Flows,
    Form,
    Origin,
    Place,
    Reads,
    Row,
    Value,
    is_ordering,
)
from collector.model.fingerprints import Fingerprint, Input, folded
from collector.model.names import AssetName
from collector.model.problems import Problem
from collector.model.steps import FieldPath, IndirectKind

# The made-up table whose "columns" are digests.
_DIGESTS = AssetName("expressions", "digest")
_CONNECTORS = (exp.And, exp.Or)
_COMMUTATIVE = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, *_CONNECTORS)
_WRAPPERS = (exp.Paren, exp.Alias, exp.Where, exp.Having)
# Arguments that only name something, or that are compared on their own.
_IGNORED = frozenset({"alias", "quoted", "joins", "laterals", "table", "db", "catalog"})


def digest(*parts: object) -> str:
    return blake2b(repr(parts).encode(errors="replace"), digest_size=12).hexdigest()


def of_flows(flows: Flows) -> str:
    origins = (o.message if isinstance(o, Problem) else f"{o[0].name} {o[1]}" for o in flows)
    return digest(*sorted(set(map(str.lower, origins))))


def has_fields(value: Value) -> bool:
    """Whether the statement puts fields into the value, or takes some out."""
    places = value.placed() if value.fields or value.places else ()
    return any(place.into or any(place.omitted) for place in places)


def of_value(value: Value) -> str:
    """Tells a value from those beside it. It stays the same when only one field changes."""
    if has_fields(value):
        return digest(sorted(tables_in(Row([""], [value]))))
    return of_flows(value.flows)


def with_origins(value: Value, more: Flows) -> Value:
    """The value with further origins, which decide all of it."""
    places = None
    if value.fields or value.places:
        places = {Place(origin, (), Form.LOST): how for origin, how in more.items()}
        places |= value.placed()
    return Value(more | value.flows, value.fields, value.transform, value.is_struct, places)


def marked(value: Value, mark: str, strength: int = COMPUTED) -> Value:
    """The value with one more digest, which its fields get too."""
    whole = with_origins(value, {(_DIGESTS, mark): (strength, None)})
    fields = value.fields and marked_row(value.fields, lambda _: mark)
    return Value(whole.flows, fields, value.transform, value.is_struct, whole.places)


def marked_row(row: Row, mark_at: Callable[[int], str]) -> Row:
    """`mark_at` gives the digest for a position, which is -1 for the unlisted columns."""
    values = [marked(value, mark_at(at)) for at, value in enumerate(row.values)]
    wildcards = [replace(w, extra=marked(w.extra, mark_at(-1))) for w in row.wildcards]
    return Row(row.names, values, wildcards, row.placed, row.tail)


def fingerprint(value: Value, fold: Callable[[str], str]) -> Fingerprint:
    inputs, digests = set(), set[tuple[FieldPath, str]]()
    for origin, into, form, omitted in value.placed():
        if isinstance(origin, Problem):
            digests.add((into, digest(origin.message.lower())))
        elif origin[0] == _DIGESTS:
            digests.add((into, origin[1]))
        else:
            inputs.add(Input(_folded(origin, fold), into, form is not Form.LOST, omitted - {()}))
    return Fingerprint(frozenset(inputs), frozenset(digests))


def stored_origins(flows: Flows, fold: Callable[[str], str]) -> frozenset[Origin]:
    origins = (o for o in flows if not isinstance(o, Problem) and o[0] != _DIGESTS)
    return frozenset(_folded(origin, fold) for origin in origins)


def _folded(origin: Origin, fold: Callable[[str], str]) -> Origin:
    path: FieldPath = origin[2:]
    return (origin[0], fold(origin[1]), *folded(path[:-1] if is_ordering(origin) else path))


def tables_in(row: Row) -> set[AssetName]:
    origins = (origin for value in row.values for origin in value.flows)
    tables = {origin[0] for origin in origins if not isinstance(origin, Problem)} - {_DIGESTS}
    return tables.union(*(w.tables for w in row.wildcards))


def deciding(reads: Iterable[Reads]) -> Flows:
    """All that decides which rows there are. Their order alone does not."""
    uses = (use for each in reads for use in each.uses.items())
    return {o: how for kind, flows in uses if kind != IndirectKind.SORT for o, how in flows.items()}


def of_rows(reads: Reads, known: dict[Reads, str]) -> str:
    """A digest of what chooses a query's rows. A CTE that only passes rows on changes nothing."""
    waiting, opened = [reads], set()
    while waiting:
        each = waiting[-1]
        if each not in opened:
            opened.add(each)
            waiting += (link for link in each.linked if link not in known and link not in opened)
            continue
        waiting.pop()
        parts = [table.name for table in each.tables]
        parts += filter(None, (known.get(link) for link in each.linked))
        uses = sorted(each.uses.items())
        parts += (kind + of_flows(flows) for kind, flows in uses if kind != IndirectKind.SORT)
        known[each] = digest(*parts) if len(parts) > 1 else "".join(parts)
    return known[reads]


def of_tree(
    root: exp.Expr,
    meaning: Callable[[exp.Expr], str | None],
    windows: Mapping[str, exp.Expr],
    left_out: Container[int] = (),
) -> str:
    """`meaning` gives the digest of a column or subquery, in place of the way it is written.

    `left_out` are the ids of the nodes that have digests of their own.
    """
    done: dict[int, str] = {}
    # A long chain of operators is a deep tree, so it is walked without recursion.
    order, waiting = [], [root]
    while waiting:
        node = waiting.pop()
        if (meant := meaning(node)) is not None:
            done[id(node)] = meant
        else:
            parts = [part for part in _parts(node, windows) if id(part[1]) not in left_out]
            order.append((node, parts))
            waiting += (part for _, part in parts if isinstance(part, exp.Expr))
    for node, parts in reversed(order):
        named = [(key, done[id(p)] if isinstance(p, exp.Expr) else p) for key, p in parts]
        if isinstance(node, _WRAPPERS):
            done[id(node)] = done.get(id(node.this), "")
        elif isinstance(node, _COMMUTATIVE):
            done[id(node)] = digest(node.key, sorted(str(part) for _, part in named))
        else:
            done[id(node)] = digest(node.key, named)
    return done[id(root)]


def _parts(node: exp.Expr, windows: Mapping[str, exp.Expr]) -> list[tuple[str, object]]:
    if isinstance(node, _CONNECTORS):
        return [("", term) for term in node.flatten()]
    args, named = dict(node.args), dict(windows)
    base: exp.Expr | None = node if isinstance(node, exp.Window) else None
    while base is not None and (base := named.pop(base.alias.lower(), None)):
        args |= {key: value for key, value in base.args.items() if value and key != "this"}
    is_word = isinstance(node, exp.Identifier | exp.Var | exp.Anonymous)
    parts: list[tuple[str, object]] = []
    for key, value in sorted(args.items()):
        for part in value if isinstance(value, list) else [value]:
            if part is None or part is False or key in _IGNORED:
                continue
            is_text = isinstance(part, str) and (is_word or key != "this")
            parts.append((key, part.upper() if is_text else part))
    return parts
