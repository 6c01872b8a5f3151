"""FROM items whose alias is a table's: `unnest(a, b) WITH ORDINALITY AS u(x, y, n)`.

They are functions that return rows, files, and Redshift's paths into a SUPER value.
"""

import re
from functools import partial
from typing import TYPE_CHECKING

from sqlglot import exp

from collector.analysis.sql.resolve import casts, nesting, structs, table_functions
from collector.analysis.sql.resolve.default_names import as_called
from collector.analysis.sql.resolve.functions import argument, arguments_of, constant_text, name_of
from collector.analysis.sql.resolve.json_values import JsonValues
from collector.analysis.sql.resolve.local_files import file_at
from collector.analysis.sql.resolve.scope import Scope, Source
from collector.analysis.sql.resolve.values import (
    COMPUTED,
    Row,
    Text,
    Value,
    Wildcard,
    WildcardKind,
    merged,
    unresolved,
)
from collector.analysis.sql.syntax.cursor import Part
from collector.model.names import AssetName
from collector.model.problems import Problem, ProblemCode
from collector.model.steps import IndirectKind

if TYPE_CHECKING:
    from collector.analysis.sql.resolve.resolver import Resolver

_FILE = re.compile(r"/|\.(?:csv|tsv|parquet|(?:nd)?jsonl?|xlsx)(?:\.gz|\.zst)?$", re.IGNORECASE)
_NAMING_OPTIONS = frozenset({"names", "columns", "column_names"})
_BUILT_PATH = Problem(ProblemCode.DYNAMIC_SQL, "a path is built as the statement runs")


def source(resolver: "Resolver", node: exp.Expr, scope: Scope) -> Source | None:
    """None for any other kind of FROM item."""
    if resolver.traits.array_paths_in_from and (found := _path_into_value(resolver, node, scope)):
        return found
    if resolver.traits.file_readers and _names_a_file(node):
        stem = node.name.rpartition("/")[2].partition(".")[0]
        return resolver.source(node, _files(resolver, [node.name]), (stem.lower(),))
    calls = [call for item in node.args.get("rows_from") or [node] if (call := _call_in(item))]
    return _called(resolver, node, calls, scope) if calls else None


def _names_a_file(node: exp.Expr) -> bool:
    is_lone_name = type(node) is exp.Table and type(node.this) is exp.Identifier and not node.db
    return is_lone_name and _FILE.search(node.name) is not None


def _call_in(node: exp.Expr) -> exp.Expr | None:
    inner = node.this if isinstance(node, exp.Table | exp.Lateral) else node
    inner = inner.expression if isinstance(inner, exp.Dot) else inner
    return inner if isinstance(inner, exp.Func) else None


def _called(resolver: "Resolver", node: exp.Expr, calls: list[exp.Expr], scope: Scope) -> Source:
    first = calls[0]
    alias = node.args.get("alias") or first.args.get("alias")
    columns = [*alias.columns] if alias else []
    ordinality = node.args.get("ordinality") or first.args.get("offset")
    if isinstance(ordinality, exp.Expr):
        columns.append(ordinality)
    names = [resolver.name(c.this if isinstance(c, exp.ColumnDef) else c) for c in columns]
    own = resolver.name(alias.this) if alias and alias.this else as_called(resolver, first).lower()
    listed = names[: len(names) - bool(ordinality)] if len(calls) == 1 else []
    row = Row.joined([_columns(resolver, call, scope, own, listed) for call in calls])
    # The elements may be rows, whose fields the alias then has.
    is_element = name_of(first) == "UNNEST" and not names and list(row.names) == [own]
    element = row.values[0].as_element() if is_element and not ordinality else None
    is_scalar = len(row.names) == 1 and resolver.dialect.fields.numbered and not ordinality
    scalar = row.values[0] if is_scalar else None
    if ordinality:
        position = merged(
            [*map(nesting.position_in, row.values), *(w.whole().flat() for w in row.wildcards)]
        )
        row = Row.joined([row, Row(["ordinality"], [position])])
    return Source((resolver.dialect.column_key(own),), row.renamed(names), element, scalar=scalar)


def _columns(
    resolver: "Resolver", call: exp.Expr, scope: Scope, alias: str, listed: list[str]
) -> Row:
    """`listed` are the columns that the alias names."""
    name, traits, width = as_called(resolver, call), resolver.traits, len(listed)

    def text() -> str:
        return resolver.trees.text.call(call) or f"{name}(…)"

    if name in traits.file_readers:
        given = argument(call, 0)
        paths = given.expressions if isinstance(given, exp.Array) else [given]
        texts = [constant_text(path, resolver.session.variables) for path in paths]
        return _files(resolver, texts, has_names=_reads_names(name, call))
    names = (traits.row_functions or {}).get(name)
    is_system = name.lower().lstrip("_").startswith(resolver.dialect.tables.system_prefixes)
    if resolver.defined(call):
        return table_functions.columns(resolver, call, scope, (COMPUTED, text))
    if names is None and not is_system:
        cause = f"what function {name} reads is not known"
        return table_functions.unknown(resolver, Problem(ProblemCode.UNRESOLVED_NAME, cause))
    json = JsonValues(resolver, partial(_given, resolver, scope=scope, text=text), scope, text)
    if isinstance(call, exp.JSONTable) and call.args.get("path"):
        return json.table(_given(resolver, call.this, scope, text), call)
    element = json.call(name, _inputs(call))
    values = (
        [element] if element else [_given(resolver, node, scope, text) for node in _inputs(call)]
    )
    whole = merged(values).flat()
    for value in values:
        resolver.reads.use(nesting.as_rows(value), IndirectKind.JOIN)
    if name == "UNNEST":
        return _elements(values, names[0] if names else alias, width)
    if names == ():
        names = (alias,)
    elif names in (None, ("*",)):
        names = _declared(resolver, call)
    if name.endswith(("_RECORD", "_RECORDSET")) and values:
        # Each column is the key of its name, or else the field of the first argument.
        record = merged([nesting.as_json(value) for value in values])
        if names := names or tuple(listed):
            return Row(names, [nesting.field(record, key, exact_case=True) for key in names])
        return structs.fields_of(record, text, WildcardKind.ALIASED)
    if element and names and len(names) == 1:
        return Row(names, [element])
    if names and len(names) >= width:
        return Row(names, [whole] * len(names))
    return Row.unlisted(
        Wildcard(extra=whole, gap=structs.UNKNOWN_FIELDS, kind=WildcardKind.ALIASED)
    )


def _inputs(call: exp.Expr) -> list[exp.Expr]:
    if isinstance(call, exp.Unnest):
        return [array for given in call.expressions for array in _side_by_side(given)]
    definitions = (exp.JSONSchema, exp.ColumnDef)
    return [node for node in arguments_of(call) if not isinstance(node, definitions)]


def _side_by_side(node: exp.Expr) -> list[exp.Expr]:
    """To unnest `map(a, b)` or `zip(a, b)` is to unnest a and b."""
    is_paired = isinstance(node, exp.Func) and name_of(node) in ("MAP", "ZIP")
    return (arguments_of(node) if is_paired else []) or [node]


def _given(resolver: "Resolver", node: exp.Expr, scope: Scope, text: Text) -> Value:
    return resolver.value(node, scope, text).transformed((COMPUTED, text))


def _elements(arrays: list[Value], name: str, width: int) -> Row:
    """One column for each array, or for each field of a lone array's rows."""
    if len(arrays) == 1 and not width and name == "*":
        return structs.fields_of(arrays[0])
    if len(arrays) == 1 and width > 1:
        fields = structs.fields_of(arrays[0])
        is_known = not fields.wildcards and len(fields.values) == width
        arrays = list(fields.values) if is_known else [arrays[0].flat()] * width
    elif width > len(arrays):
        # A map or an array of rows gives several columns, and only its type tells which it is.
        unsure = unresolved(ProblemCode.AMBIGUOUS_COLUMN, "UNNEST has more columns than arguments")
        arrays = [arrays[0].flat(), *[unsure] * (width - 2), arrays[-1].flat()]
    return Row(
        [name if len(arrays) == 1 else "unnest"] * len(arrays), [a.as_element() for a in arrays]
    )


def _declared(resolver: "Resolver", call: exp.Expr) -> tuple[str, ...]:
    """The columns of a COLUMNS clause, or those of t in `json_populate_record(NULL::t, j)`."""
    listed = call.find_all(exp.JSONColumnDef, exp.ColumnDef, bfs=False)
    if names := tuple(resolver.name(column.this) for column in listed if column.this):
        return names
    first = argument(call, 0)
    fields = casts.row_type(resolver, first.to).fields if isinstance(first, exp.Cast) else None
    return tuple(name for name, _ in fields or ())


def _reads_names(reader: str, call: exp.Expr) -> bool:
    """False if the call itself names the columns, which in a CSV file it does by position."""
    if reader.endswith(("_TEXT", "_BLOB", "_OBJECTS")):
        return False
    options = {
        o.this.name.lower(): o.expression for o in arguments_of(call) if isinstance(o, exp.Binary)
    }
    is_positional = options.get("header") == exp.false() or not _NAMING_OPTIONS.isdisjoint(options)
    return not (is_positional and "CSV" in reader)


def _files(resolver: "Resolver", paths: list[str | None], *, has_names: bool = True) -> Row:
    row = resolver.files([file_at(path) for path in paths if path], has_names=has_names)
    return table_functions.unknown(resolver, _BUILT_PATH) if None in paths else row


def _path_into_value(resolver: "Resolver", node: exp.Expr, scope: Scope) -> Source | None:
    """`c.orders AS o AT i`, and `UNPIVOT c.address AS value AT key`."""
    is_object = isinstance(node, exp.Pivot)
    node = node.this if is_object else node
    index = node.expression if isinstance(node, exp.AtIndex) else None
    node = node.this if index else node
    alias = node.args.get("alias")
    if isinstance(node, exp.Alias):
        path, name = node.this, alias
    elif isinstance(node, exp.Unnest) and "offset" not in node.args:
        path, name = node.expressions[0], alias and alias.columns[0]
    elif isinstance(node, exp.Table) and node.db and not isinstance(node.this, exp.Func):
        path, name = node, alias and alias.this
    else:
        return None
    if isinstance(path, exp.Table | exp.Column):
        names = [resolver.name(part) for part in path.parts]
        if table := _table_at(resolver, names, scope, is_certain=index is not None):
            row = resolver.table(table)
            return Source((resolver.name(name) if name else names[-1],), row)
        if not any(level.named(names[:1]) for level in scope.levels):
            return None
        transform = (COMPUTED, lambda: f"UNNEST({'.'.join(names)})")
        element = resolver.lookup.path(names, scope, transform).transformed(transform)
    else:
        element = _given(resolver, path, scope, lambda: "UNNEST(…)")
    element = element.flat() if is_object else element
    resolver.reads.use(nesting.as_rows(element), IndirectKind.JOIN)
    columns = [resolver.name(name) if name else path.name, *([index.name] if index else [])]
    row = Row(
        columns, [element, element if is_object else nesting.position_in(element)][: len(columns)]
    )
    return Source((columns[0],), row, element)


def _table_at(
    resolver: "Resolver", names: list[str], scope: Scope, *, is_certain: bool
) -> AssetName | None:
    """In `FROM sales, sales.orders`, a schema may be spelt like the table before it."""
    owner = next(filter(None, (level.named(names[:1]) for level in scope.levels)), None)
    if is_certain or owner is None or owner.element or owner.row.find(names[1]):
        return None
    table = resolver.session.existing([Part(name) for name in names])
    is_table = not owner.row.wildcards or resolver.session.columns_of(table) is not None
    return table if is_table else None
