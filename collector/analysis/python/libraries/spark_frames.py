"""The methods of a PySpark or Snowpark DataFrame."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from collector.analysis.python.state import fields, frames
from collector.analysis.python.state.columns import Expr, Named, computed, flat, named, through
from collector.analysis.python.state.frames import Column, Frame, Wildcard
from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import UNKNOWN, Call, Value, is_text, method_key, words
from collector.analysis.python.warehouse import writes
from collector.analysis.python.warehouse.binding import as_column, as_sql, bind, unknown, whole_row
from collector.analysis.sql.resolve.generators import FLATTENED
from collector.model.steps import IndirectKind, Transformation

_SAME_COLUMNS = words("""
    cache persist unpersist repartition repartitionbyrange coalesce limit offset hint sample
    checkpoint localcheckpoint withwatermark cacheresult observe
""")
_NOT_FRAMES = words("""
    count collect collectnowait show display first head take tail printschema explain isempty
    tolocaliterator foreach foreachpartition inputfiles approxquantile corr cov
""")


@dataclass(frozen=True, slots=True)
class Grouped:
    frame: Frame
    keys: Frame
    # The values that become columns. None without a pivot.
    pivot: Value = None


@dataclass(frozen=True, slots=True)
class Missing:
    """`frame.na`."""

    frame: Frame


def column(job: JobState, frame: Frame, name: str) -> Expr:
    """`frame.name`, which still means this frame's column when it is used after a join."""
    if name == "*":
        return Expr(whole_row(frame.columns), whole=frame)
    return bind(job, frame, named(name))


def bound(job: JobState, frame: Frame, values: Iterable[Value]) -> list[Expr]:
    return [bind(job, frame, as_column(job, value)) for value in job.memory.flat(*values)]


def texts(job: JobState, *values: Value) -> list[str] | None:
    items = job.memory.flat(*values)
    names = [item for item in items if is_text(item)]
    return names if len(names) == len(items) else None


def text_pairs(job: JobState, value: Value) -> dict[str, str] | None:
    entries = job.memory.open(value)
    is_known = isinstance(entries, dict) and all(map(is_text, (*entries, *entries.values())))
    return entries if is_known and isinstance(entries, dict) else None


def _starred(frame: Frame, expr: Expr) -> Frame | None:
    if isinstance(expr.whole, Frame):
        return expr.whole
    names = [e.origin.name for e in expr.inputs if isinstance(e.origin, Named) and e.is_copy]
    if names == ["*"]:
        return frame
    alias = names[0].removesuffix(".*").lower() if names and names[0].endswith(".*") else None
    if alias not in frame.aliases:
        return None
    return frame.having(
        (c for c in frame.columns if c.alias == alias),
        (r for r in frame.wildcards if r.alias == alias),
    )


def _opened(job: JobState, frame: Frame, item: Expr) -> Frame:
    """The columns of an item that gives several, such as `body.*` or a generator."""
    listed, names = fields.outermost(item.fields), item.names
    if item.is_many and listed and (len(names) == len(listed) or (item.is_opened and not names)):
        return frame.having(
            Column(
                name,
                fields.field(item.inputs, (own,)),
                fields=fields.names_below(item.fields, (own,)),
            )
            for name, own in zip(names or listed, listed, strict=True)
        )
    if names:
        return frame.having(Column(name, flat(item.inputs)) for name in names)
    [unlisted] = job.unfollowed(frame, "an item whose name is not known").wildcards
    return frame.having((), [unlisted._replace(struct=item.inputs) if item.is_opened else unlisted])


def projected(job: JobState, frame: Frame, exprs: Iterable[Expr]) -> Frame:
    columns: list[Column] = []
    wildcards: list[Wildcard] = []
    read = []
    for expr in exprs:
        if whole := _starred(frame, expr):
            columns += whole.columns
            wildcards += whole.wildcards
            continue
        read.append(item := bind(job, frame, expr))
        if item.names or item.is_many:
            several = _opened(job, frame, item)
            columns += several.columns
            wildcards += several.wildcards
        else:
            kept = (
                c.alias for c in frame.columns if (c.name, c.inputs) == (item.name, item.inputs)
            )
            columns.append(Column(item.name or "", item.inputs, next(kept, ""), item.fields))
    return frame.reading(*read).having(columns, wildcards)


def _select(job: JobState, frame: Frame, call: Call) -> Frame:
    return projected(job, frame, (as_column(job, item) for item in job.memory.flat(*call.args)))


def _select_sql(job: JobState, frame: Frame, call: Call) -> Frame:
    items = job.memory.flat(*call.args)
    stars = [item for item in items if is_text(item) and item.split(".")[-1].strip() == "*"]
    exprs = (as_column(job, item) if item in stars else as_sql(job, item) for item in items)
    return projected(job, frame, exprs)


def _with_columns(job: JobState, frame: Frame, call: Call) -> Frame:
    first, second = call.get(0, "colName", "col_name", "col_names"), call.get(1, "col", "values")
    entries = job.memory.open(first)
    if not isinstance(entries, dict):
        names, values = job.memory.flat(first), job.memory.flat(second)
        entries = dict(zip(map(_name_or_none, names), values, strict=False))
    if not all(map(is_text, entries)):
        return job.unfollowed(frame, "a column whose name is not known")
    result = frame
    for name, value in entries.items():
        expr = bind(job, frame, as_column(job, value)).renamed(None)
        result = result.setting(str(name), expr.inputs, expr.fields).reading(expr)
    return result


def _name_or_none(value: Value) -> str | None:
    if isinstance(value, Expr):
        return value.name or next(iter(value.mentions), None)
    return value if is_text(value) else None


def _rename(job: JobState, frame: Frame, call: Call) -> Frame:
    old, new = call.get(0, "existing", "col_or_mapper"), call.get(1, "new", "new_column")
    entries = job.memory.open(old)
    pairs = entries.items() if isinstance(entries, dict) else [(old, new)]
    names = {key: value for old, value in pairs if (key := _name_or_none(old)) and is_text(value)}
    if len(names) < len(pairs):
        return job.unfollowed(frame, "a new name that is not known")
    return frame.renaming(names, job.problem)


def _drop(job: JobState, frame: Frame, call: Call) -> Frame:
    for item in job.memory.flat(*call.args):
        if is_text(item):
            frame = frame.without([item])
            continue
        expr = bind(job, frame, as_column(job, item))
        if expr.name is None:
            return job.unfollowed(frame, "dropping a column that is not known")
        # Of two columns with one name, only the one that is meant goes.
        gone, name = Column(expr.name, expr.inputs), expr.name
        frame = frame.having(
            (c for c in frame.columns if (c.key, c.inputs) != (gone.key, gone.inputs)),
            (
                r._replace(hidden=r.hidden | {gone.key}) if r.inputs(name) == gone.inputs else r
                for r in frame.wildcards
            ),
        )
    return frame


def _filter(job: JobState, frame: Frame, call: Call) -> Frame:
    condition = bind(job, frame, as_sql(job, call.get(0, "condition", "expr")))
    return frame.using(IndirectKind.FILTER, condition)


def _sort(job: JobState, frame: Frame, call: Call) -> Frame:
    return frame.using(IndirectKind.SORT, *bound(job, frame, call.args))


def _distinct(job: JobState, frame: Frame, call: Call) -> Frame:
    kind = IndirectKind.FILTER if call.name == "dropna" else IndirectKind.GROUP_BY
    subset = call.get(2 if call.name == "dropna" else 0, "subset")
    keys = call.args[1:] if call.name != "dropna" else ()
    return (
        frame.using(kind, *bound(job, frame, [subset, *keys])) if subset else frame.using_all(kind)
    )


def _fill(job: JobState, frame: Frame, call: Call) -> Frame:
    """A value that is filled in or replaced still comes from its own column."""
    is_fill = call.name != "replace"
    entries = job.memory.open(call.get(0, "value")) if is_fill else None
    subset = call.get(1 if is_fill else 2, "subset")
    names = texts(job, *entries) if isinstance(entries, dict) else texts(job, subset)
    for name in names or [each.name for each in frame.columns]:
        expression = next(iter(computed([named(name)], call.node).inputs)).expression
        inputs = through(frame.find(name, job.problem), Transformation.TRANSFORMATION, expression)
        frame = frame.setting(name, inputs)
    return frame


def _join(job: JobState, frame: Frame, call: Call) -> Frame:
    other = job.frame(call.get(0, "other", "right"))
    on, how = call.get(1, "on", "using_columns"), call.get(2, "how", "join_type", default="inner")
    keys = [] if on is None else texts(job, on)
    if call.name == "naturaljoin":
        on, how = UNKNOWN, call.get(1, "how", default="inner")
        shared = [c.name for c in frame.columns if any(c.key == o.key for o in other.columns)]
        keys = None if frame.wildcards or other.wildcards else shared
    is_on_columns = all(isinstance(item, Expr) for item in job.memory.flat(on))
    suffixes = texts(job, *(call.get(None, side, default="") for side in ("lsuffix", "rsuffix")))
    if not is_text(how) or suffixes is None or (keys is None and not is_on_columns):
        return job.unfollowed(frame.reading(other), "a join whose keys or kind are not known")
    conditions = [] if keys is not None else job.memory.flat(on)
    both = frames.joined(frame, other, [], "inner", job.problem)
    if any(suffixes):
        frame, other = frames.suffixed(frame, other, keys or [], (suffixes[0], suffixes[1]))
    result = frames.joined(frame, other, keys or [], method_key(how), job.problem)
    return result.using(IndirectKind.JOIN, *bound(job, both, conditions))


def _union(job: JobState, frame: Frame, call: Call) -> Frame:
    other = job.frame(call.get(0, "other"))
    if "byname" in call.name:
        may_lack = call.get(1, "allowMissingColumns", "allow_missing_columns", default=False)
        return frames.union_by_name(frame, other, job.problem, may_lack=may_lack is not False)
    both = frames.union_by_position(frame, other, job.problem)
    if call.name.startswith("union"):
        return both
    kept = both if call.name.startswith("intersect") else frame
    return kept.reading(both.using_all(IndirectKind.FILTER))


def _to_df(job: JobState, frame: Frame, call: Call) -> Frame:
    names = texts(job, *call.args)
    if names is None:
        return job.unfollowed(frame, "new names that are not known")
    return frame.renamed(names, job.problem) if names else frame


def _group(job: JobState, frame: Frame, call: Call) -> Grouped:
    keys = _select(job, frame, call)
    return Grouped(frame, keys.using_all(IndirectKind.GROUP_BY))


def grouped_method(job: JobState, grouped: Grouped, call: Call) -> Value:
    frame, keys = grouped.frame, grouped.keys
    if call.name == "pivot":
        pivot = keys.using(IndirectKind.GROUP_BY, *bound(job, frame, call.args[:1]))
        return Grouped(frame, pivot, call.get(1, "values") or UNKNOWN)
    if call.name == "count" and grouped.pivot is None:
        return keys.setting("count", frozenset())
    if call.name not in ("agg", "sum", "avg", "mean", "min", "max"):
        return job.unfollowed(keys, "a function of groups")
    values = projected(job, frame, _aggregates(job, call))
    if grouped.pivot is not None:
        values = _pivoted(job, values, grouped.pivot)
    return keys.reading(values).having(
        keys.columns + values.columns, keys.wildcards + values.wildcards
    )


def _aggregates(job: JobState, call: Call) -> list[Expr]:
    pairs = text_pairs(job, call.get(0))
    if call.name != "agg":
        pairs = dict.fromkeys(texts(job, *call.args) or (), call.name)
    elif pairs is None:
        return [as_column(job, item) for item in job.memory.flat(*call.args)]
    exprs = []
    for name, function in pairs.items():
        label = f"{function.replace('mean', 'avg')}({name.replace('*', '1')})"
        parts = [] if name == "*" else [named(name)]
        expr = computed(parts, call.node, Transformation.AGGREGATION)
        exprs.append(expr.renamed(label.upper() if job.dialect.quotes_keep_case else label))
    return exprs or [unknown(job)]


def _temp_view(job: JobState, frame: Frame, call: Call) -> None:
    name = call.get(0, "name")
    if "global" in call.name and is_text(name):
        name = f"global_temp.{name}"
    writes.temp_view(job, frame, name, frame.conn)


def _alias(job: JobState, frame: Frame, call: Call) -> Frame:
    name = call.get(0, "alias", "name")
    return frame.aliased(name.lower()) if is_text(name) else job.unfollowed(frame)


def _split(job: JobState, frame: Frame, call: Call) -> Value:
    weights = job.memory.items(call.get(0, "weights"))
    return tuple(frame for _ in weights) if weights else UNKNOWN


def _transform(job: JobState, frame: Frame, call: Call) -> Value:
    return call.invoke(call.get(0), replace(call, args=(frame, *call.args[1:])))


def _pivoted(job: JobState, values: Frame, listed: Value) -> Frame:
    """PySpark names a column after each listed value, and after each aggregate if several."""
    heads = job.memory.items(listed)
    is_named = len(values.columns) == 1 or all(column.name for column in values.columns)
    is_plain = heads and all(is_text(head) or type(head) is int for head in heads)
    if job.dialect.python.snowpark_frames or values.wildcards or not (is_plain and is_named):
        return job.unfollowed(values, "a pivot")
    return values.having(
        Column(f"{head}_{column.name}" if len(values.columns) > 1 else str(head), column.inputs)
        for head in heads or ()
        for column in values.columns
    )


def _unpivot(job: JobState, frame: Frame, call: Call) -> Frame:
    if job.dialect.python.snowpark_frames:
        kept, listed = None, call.get(2, "column_list")
        names = call.get(1, "name_column"), call.get(0, "value_column")
    else:
        kept, listed = call.get(0, "ids"), call.get(1, "values")
        names = call.get(2, "variableColumnName"), call.get(3, "valueColumnName")
    ids, melted = (
        [bind(job, frame, as_column(job, item)) for item in job.memory.flat(items) if item]
        for items in (kept, listed)
    )
    if not melted or not all(map(is_text, names)) or not all(e.name for e in (*ids, *melted)):
        return job.unfollowed(frame, "an unpivot whose columns are not known")
    rest = frame.without(expr.name or "" for expr in melted)
    if kept is not None:
        rest = frame.having(Column(expr.name or "", expr.inputs) for expr in ids)
    inputs = frozenset().union(*(expr.inputs for expr in melted))
    return rest.setting(str(names[0]), frozenset()).setting(str(names[1]), inputs)


def _flatten(job: JobState, frame: Frame, call: Call) -> Frame:
    """Snowpark's `flatten(x)` and `join_table_function("flatten", x)`."""
    at = int(call.name != "flatten")
    if at and str(call.get(0)).lower() != "flatten":
        return job.unfollowed(frame, "a table function")
    given = as_column(job, call.get(at, "input"))
    array = bind(job, frame, computed([given], call.node))
    for name in FLATTENED:
        frame = frame.setting(name, frozenset() if name == "SEQ" else array.inputs)
    return frame.using(IndirectKind.JOIN, array)


Method = Callable[[JobState, Frame, Call], Value]
_SPELLINGS: dict[str, Method] = {
    "select": _select,
    "selectexpr": _select_sql,
    "withcolumn withcolumns": _with_columns,
    "withcolumnrenamed withcolumnsrenamed rename": _rename,
    "drop": _drop,
    "filter where": _filter,
    "sort orderby sortwithinpartitions": _sort,
    "distinct dropduplicates dropduplicateswithinwatermark dropna": _distinct,
    "fillna replace": _fill,
    "join crossjoin naturaljoin": _join,
    "union unionall unionbyname unionallbyname intersect intersectall": _union,
    "subtract exceptall except minus": _union,
    "todf": _to_df,
    "groupby rollup cube": _group,
    "agg": lambda job, frame, call: grouped_method(job, Grouped(frame, frame.having(())), call),
    "alias": _alias,
    "unpivot melt": _unpivot,
    "flatten jointablefunction": _flatten,
    "randomsplit": _split,
    "transform": _transform,
    "col": lambda job, frame, call: bind(job, frame, as_column(job, call.get(0))),
    "topandas pandasapi": lambda job, frame, call: job.memory.box(frame),
    "createorreplacetempview createtempview registertemptable": _temp_view,
    "createorreplaceglobaltempview createglobaltempview": _temp_view,
}
METHODS = {name: method for names, method in _SPELLINGS.items() for name in names.split()}


def method(job: JobState, frame: Frame, call: Call) -> Value:
    if call.name in METHODS:
        return METHODS[call.name](job, frame, call)
    if call.name in _SAME_COLUMNS:
        return frame
    if call.name in _NOT_FRAMES:
        return UNKNOWN
    others = [arg for arg in call.given if isinstance(arg, Frame)]
    return job.unfollowed(frame.reading(*others), "a method that is not known")


def missing_method(job: JobState, missing: Missing, call: Call) -> Value:
    name = {"fill": "fillna", "drop": "dropna"}.get(call.name, call.name)
    return method(job, missing.frame, replace(call, name=name))
