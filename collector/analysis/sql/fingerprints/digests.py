"""Digests of expressions, which ignore layout, letter case and the names of aliases."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from hashlib import blake2b

from sqlglot import exp

from collector.analysis.sql.resolve.values import COMPUTED, Flows, Reads, Row, Value
from collector.model.fingerprints import Fingerprint
from collector.model.names import AssetName
from collector.model.problems import Problem
from collector.model.steps import IndirectKind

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


def marked(value: Value, mark: str, strength: int = COMPUTED) -> Value:
    """The value with one more digest, which its fields get too."""
    flows: Flows = {**value.flows, (_DIGESTS, mark): (strength, None)}
    fields = value.fields and marked_row(value.fields, lambda _: mark)
    return Value(flows, fields, value.transform, value.is_struct)


def marked_row(row: Row, mark_at: Callable[[int], str]) -> Row:
    """`mark_at` gives the digest for a position, which is -1 for the unlisted columns."""
    values = [marked(value, mark_at(at)) for at, value in enumerate(row.values)]
    wildcards = [replace(w, extra=marked(w.extra, mark_at(-1))) for w in row.wildcards]
    return Row(row.names, values, wildcards, row.placed, row.tail)


def fingerprint(flows: Flows, fold: Callable[[str], str]) -> Fingerprint:
    origins, digests = set(), set()
    for origin in flows:
        if isinstance(origin, Problem):
            digests.add(digest(origin.message.lower()))
        elif origin[0] == _DIGESTS:
            digests.add(origin[1])
        else:
            origins.add((origin[0], fold(origin[1])))
    return Fingerprint(frozenset(origins), frozenset(digests))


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
) -> str:
    """`meaning` gives the digest of a column or subquery, in place of the way it is written."""
    done: dict[int, str] = {}
    # A long chain of operators is a deep tree, so it is walked without recursion.
    order, waiting = [], [root]
    while waiting:
        node = waiting.pop()
        if (meant := meaning(node)) is not None:
            done[id(node)] = meant
        else:
            order.append((node, parts := _parts(node, windows)))
            waiting += (part for _, part in parts if isinstance(part, exp.Expr))
    for node, parts in reversed(order):
        named = [(key, done[id(p)] if isinstance(p, exp.Expr) else p) for key, p in parts]
        if isinstance(node, _WRAPPERS):
            done[id(node)] = done[id(node.this)]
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
