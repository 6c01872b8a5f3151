"""The FROM clause: tables, subqueries and the joins between them."""

from functools import lru_cache, partial
from typing import TYPE_CHECKING

from sqlglot import exp

from collector.analysis.sql.file_formats import WITHOUT_NAMES
from collector.analysis.sql.resolve import (
    arrays,
    generators,
    pivot_statements,
    reshaping,
    row_functions,
    semantic_queries,
    table_functions,
    wildcard_tables,
)
from collector.analysis.sql.resolve.functions import constant_text, identifier_argument
from collector.analysis.sql.resolve.locations import location, path_table
from collector.analysis.sql.resolve.positions import either
from collector.analysis.sql.resolve.scope import Scope, Source
from collector.analysis.sql.resolve.session import TEMPLATE_FIELD
from collector.analysis.sql.resolve.values import COMPUTED, Row, gaps, merged
from collector.analysis.sql.syntax.cursor import Part
from collector.analysis.sql.syntax.errors import Unreadable
from collector.dialects import DIALECTS
from collector.model.names import AssetName
from collector.model.problems import Problem, ProblemCode
from collector.model.steps import IndirectKind

if TYPE_CHECKING:
    from collector.analysis.sql.resolve.resolver import Resolver


def add_all(resolver: "Resolver", select: exp.Expr, scope: Scope) -> None:
    if from_ := select.args.get("from_"):
        add(resolver, from_.this, scope)
    elif not scope.sources and (select.args.get("joins") or select.args.get("match")):
        raise Unreadable("a SELECT lacks its FROM")
    add_joins(resolver, select, scope)


def add_joins(resolver: "Resolver", node: exp.Expr, scope: Scope) -> None:
    args = node.args
    clauses = args.get("joins") or []
    if args.get("laterals") or args.get("match"):
        # sqlglot keeps these kinds of clause apart, though each may use the others' columns.
        others = [*(args.get("laterals") or ()), *filter(None, [args.get("match")])]
        clauses = sorted([*clauses, *others], key=_offset)
    for clause in clauses:
        if type(clause) is exp.Join:
            _join(resolver, clause, scope)
        elif type(clause) is exp.MatchRecognize:
            reshaping.match_recognize(resolver, clause, scope)
        else:
            add(resolver, clause, scope)
    if args.get("pivots") and type(node) is exp.Select:
        reshaping.apply_pivots(resolver, node, scope, 0, 0)


def _offset(clause: exp.Expr) -> int:
    offsets = (name.meta.get("start") for name in clause.find_all(exp.Identifier))
    return next(filter(None, offsets), 0)


def _join(resolver: "Resolver", join: exp.Join, scope: Scope) -> None:
    sources_before, rows_before = len(scope.sources), len(scope.visible)
    add(resolver, join.this, scope)
    args = join.args
    if condition := args.get("on"):
        resolver.use(condition, scope, IndirectKind.JOIN)
    if condition := args.get("match_condition"):
        resolver.use(condition, scope, IndirectKind.JOIN)
    if args.get("using") or join.method == "NATURAL":
        left = Row.joined(scope.visible[:rows_before])
        right = Row.joined(scope.visible[rows_before:])
        shared = _shared_keys(resolver, join, left, right)
        if join.method == "NATURAL":
            left, right = _with_unknown_keys(join, left, right)
        scope.visible = [shared, left.without(shared.names), right.without(shared.names)]
        rows_before = 2
    if join.kind in ("SEMI", "ANTI"):
        del scope.sources[sources_before:], scope.visible[rows_before:]
    if args.get("pivots"):
        reshaping.apply_pivots(resolver, join, scope, 0, 0)


def _shared_keys(resolver: "Resolver", join: exp.Join, left: Row, right: Row) -> Row:
    """The columns of USING or NATURAL, which `*` gives once, and first."""
    if using := join.args.get("using"):
        names = [resolver.path(column)[-1] for column in using]
    else:
        names = [name for name in left.names if right.position(name) is not None]
    values = []
    for name in names:
        sides = [resolver.lookup.in_row(row, name) for row in (left, right)]
        for side in sides:
            resolver.reads.use(side, IndirectKind.JOIN)
        values.append(merged(sides) if join.side == "FULL" else sides[join.side == "RIGHT"])
    spelt = [name if (at := left.position(name)) is None else left.names[at] for name in names]
    return Row(spelt, values)


def _with_unknown_keys(join: exp.Join, left: Row, right: Row) -> tuple[Row, Row]:
    """In a NATURAL JOIN with unknown columns on one side, any column of the other may be a key."""

    def uncertain(row: Row, other: Row, side: str) -> Row:
        if not other.wildcards or join.side not in (side, "FULL"):
            return row
        unseen = gaps(other.wildcards)
        values = [unseen if join.side == side else merged([v, unseen]) for v in row.values]
        return row.with_values(values)

    return uncertain(left, right, "RIGHT"), uncertain(right, left, "LEFT")


def add(resolver: "Resolver", node: exp.Expr, scope: Scope) -> None:
    """Brings one FROM item into the scope."""
    first_source, first_row = len(scope.sources), len(scope.visible)
    has_row_functions = resolver.traits.row_functions is not None
    if type(node) is exp.Unnest and not has_row_functions:
        node = arrays.quoted_table(resolver, node) or node
    args = node.args
    if has_row_functions and (found := row_functions.source(resolver, node, scope)):
        scope.add(found)
    elif type(node) is exp.Table and arrays.is_path(resolver, node, scope):
        arrays.add_path(resolver, node, scope)
    elif type(node) is exp.Subquery and _is_bracketed_from(node.this):
        _add_bracketed(resolver, node, scope)
    elif type(node) is exp.Unnest:
        arrays.unnest(resolver, node, scope)
    else:
        path, row = _item(resolver, node, scope)
        source = resolver.source(node, row, path)
        if resolver.traits.quoted_path_lacks_alias and _lacks_an_alias(resolver, node, source):
            source.shortest = 2
        scope.add(source)
    if args.get("pivots"):
        reshaping.apply_pivots(resolver, node, scope, first_source, first_row)
    resolver.after_from_item(node, scope, first_source, first_row)
    if args.get("joins") or args.get("laterals"):
        add_joins(resolver, node, scope)


def _lacks_an_alias(resolver: "Resolver", node: exp.Expr, source: Source) -> bool:
    """After FROM `project.dataset.metrics`, BigQuery takes `metrics` for a column."""
    if type(node) is not exp.Table or len(source.path) < 2 or not node.meta.get("quoted_table"):
        return False
    tokens, offset = resolver.trees.tokens, node.this.meta.get("start")
    may_be_column = source.row.wildcards or source.row.find(source.path[-1])
    return bool(may_be_column and offset and "." in tokens.items[tokens.at_offset(offset)].text)


def _is_bracketed_from(inner: exp.Expr) -> bool:
    while isinstance(inner, exp.Subquery):
        if inner.args.get("alias") or inner.args.get("joins") or inner.args.get("pivots"):
            return True
        inner = inner.this
    return not isinstance(inner, exp.Query | exp.Pivot)


def _add_bracketed(resolver: "Resolver", node: exp.Subquery, scope: Scope) -> None:
    inner = Scope(scope)
    add(resolver, node.this, inner)
    if node.alias:
        scope.add(resolver.source(node, inner.star()))
    else:
        scope.sources += inner.sources
        scope.visible += inner.visible
        scope.fallback_fields += inner.fallback_fields


def _item(resolver: "Resolver", node: exp.Expr, scope: Scope) -> tuple[tuple[str, ...], Row]:
    this = node.this
    if type(node) is exp.Table and type(this) is exp.Identifier:
        return _table(resolver, node, scope)
    if isinstance(node, exp.Values):
        return (), _values(resolver, node, scope)
    if isinstance(node, exp.Pivot):
        inner = scope.sibling()
        add(resolver, this, inner)
        return (), pivot_statements.columns(resolver, node, inner)
    if isinstance(node, exp.Query):
        body = this if isinstance(node, exp.Subquery) else node
        return (), resolver.query(body, scope.sibling())
    if isinstance(this, exp.Query):
        # LATERAL keeps the alias on the subquery or on itself.
        source = resolver.source(this, resolver.query(this, scope))
        return source.path, source.row
    if isinstance(this, exp.Window):
        resolver.use_window(this, scope)
        this = this.this
    if isinstance(this, exp.Dot) and isinstance(this.expression, exp.Func):
        this = this.expression
    if given := identifier_argument(this):
        qualifiers = (node.args.get(key) for key in ("catalog", "db"))
        prefix = [Part(part.name, part.quoted) for part in qualifiers if part]
        return _named_by_string(resolver, given, scope, prefix)
    if isinstance(this, exp.Func):
        text = partial(resolver.trees.text.call, this)
        row = generators.columns(resolver, this, scope, text, _column_count(node))
        return (), row or table_functions.columns(resolver, this, scope, (COMPUTED, text))
    if isinstance(node, exp.TableFromRows):
        return _named_by_string(resolver, this, scope, [])
    if not isinstance(node, exp.Table):
        raise Unreadable("this kind of FROM item is not supported", ProblemCode.UNSUPPORTED)
    return _table(resolver, node, scope)


def _column_count(node: exp.Expr) -> int:
    alias = node.args.get("alias")
    return len(alias.columns) if alias else 0


def _table(resolver: "Resolver", node: exp.Table, scope: Scope) -> tuple[tuple[str, ...], Row]:
    args, this = node.args, node.this
    if moment := args.get("version") or args.get("when"):
        resolver.use_subqueries([moment], scope)
    if type(this) is exp.Identifier and not this.quoted and args.get("db") is None:
        return _by_name(resolver, (Part(this.name),), scope)
    if isinstance(this, exp.Var | exp.Literal):
        return (), _files(resolver, this.name)
    if isinstance(this, exp.SemanticView):
        _, view = _item(resolver, this.this, scope)
        return (), semantic_queries.columns(resolver, this, view, scope)
    if isinstance(this, exp.Parameter) and "$" + this.name in scope.ctes:
        return _by_name(resolver, (Part("$" + this.name),), scope)
    parts = _table_parts(node)
    if parts is None or TEMPLATE_FIELD.search(".".join([text for text, _ in parts])):
        return (), table_functions.unknown(resolver, _NAMED_BY_VARIABLE)
    if path := path_table(parts, resolver.dialect.name):
        return (), resolver.files([path], has_names=parts[0].text.upper() not in WITHOUT_NAMES)
    return _by_name(resolver, tuple(parts), scope)


def _files(resolver: "Resolver", text: str) -> Row:
    if text.startswith("@"):
        return resolver.files(resolver.session.staged(text))
    if "/" in text:
        return resolver.files([location(text)])
    return resolver.table(resolver.session.existing(resolver.session.parts_of(text)))


def _table_parts(node: exp.Table) -> list[Part] | None:
    """None if some part is not a plain identifier."""
    args = node.args
    pending = [args.get("this"), args.get("db"), args.get("catalog")]
    parts = []
    while pending:
        part = pending.pop()
        if part is None:
            continue
        if isinstance(part, exp.Dot):
            pending += [part.expression, part.this]
        elif isinstance(part, exp.Identifier):
            parts.append(Part(part.this, part.quoted))
        elif part == "":
            parts.append(Part(""))
        else:
            return None
    return parts


_NAMED_BY_VARIABLE = Problem(ProblemCode.DYNAMIC_SQL, "a table is named by a variable")


def _named_by_string(
    resolver: "Resolver", node: exp.Expr, scope: Scope, prefix: list[Part]
) -> tuple[tuple[str, ...], Row]:
    text = constant_text(node, resolver.session.variables)
    if text is None:
        return (), table_functions.unknown(resolver, _NAMED_BY_VARIABLE)
    return _by_name(resolver, (*prefix, *resolver.session.parts_of(text)), scope)


def _by_name(
    resolver: "Resolver", parts: tuple[Part, ...], scope: Scope
) -> tuple[tuple[str, ...], Row]:
    session = resolver.session
    key = session.dialect.column_key(session.column(*parts[-1]))
    if len(parts) == 1:
        if cte := scope.ctes.get(key):
            cte.used = True
            resolver.reads.linked.append(cte.reads)
            return (key,), cte.row
        if key.lower() == resolver.traits.dummy_table:
            return (key,), Row((), ())
    if parts not in resolver.found:
        name = session.existing(parts, queried=True)
        tables = wildcard_tables.matched(session, name, parts[-1].text)
        row = wildcard_tables.row_of(resolver, name, tables)
        resolver.found[parts] = tables, path_of(resolver, name, key), row
    tables, path, row = resolver.found[parts]
    for table in tables:
        resolver.reads.tables[table] = None
    return path, row


def path_of(resolver: "Resolver", name: AssetName, last: str | None) -> tuple[str, ...]:
    """The qualifiers that reach a table. `last` is as written: `t_20260101`, not `t_*`."""
    return _path_of(resolver.dialect.name, name, last)


@lru_cache(maxsize=4096)
def _path_of(dialect: str, name: AssetName, last: str | None) -> tuple[str, ...]:
    rules = DIALECTS[dialect]
    *qualifiers, own = rules.parts(name)
    return tuple(map(rules.column_key, (*qualifiers, last or own)))


def _values(resolver: "Resolver", node: exp.Values, scope: Scope) -> Row:
    rows = [row.expressions if isinstance(row, exp.Tuple) else [row] for row in node.expressions]
    by_name = resolver.dialect.fields.match_by_name
    columns = [
        either(
            [resolver.value(cell, scope, lambda: "VALUES (…)") for cell in cells], by_name=by_name
        )
        for cells in zip(*rows, strict=False)
    ]
    prefix, first = resolver.traits.values_column_prefix, resolver.traits.values_first_number
    return Row([f"{prefix}{at + first}" if prefix else "" for at in range(len(columns))], columns)
