"""The methods of a pandas DataFrame, which lives in a box since it can change in place."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, replace

from collector.analysis.python.libraries import spark_frames
from collector.analysis.python.state import frames
from collector.analysis.python.state.columns import Expr, computed, ordering, used
from collector.analysis.python.state.frames import Column, Frame
from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import (
    UNKNOWN,
    Box,
    Call,
    External,
    Function,
    Value,
    is_text,
    words,
)
from collector.analysis.python.warehouse.binding import as_operand, bind, unknown
from collector.model.steps import IndirectKind, Transformation

_SAME_COLUMNS = words("""
    copy head tail sample astype round convertdtypes inferobjects sortindex ffill bfill explode
    nlargest nsmallest
""")
_NOT_FRAMES = words("""
    info todict tostring tomarkdown tohtml tonumpy iterrows itertuples items plot hist
""")
_AGGREGATES = words("sum mean min max count nunique median std var first last prod")


@dataclass(frozen=True, slots=True)
class Groups:
    frame: Frame
    keys: tuple[str, ...]
    as_index: bool
    chosen: tuple[str, ...] | None = None


@dataclass(frozen=True, slots=True)
class Locator:
    """`frame.loc`."""

    box: Box


def series(job: JobState, frame: Frame, name: str) -> Expr:
    inputs = frame.find(name, job.problem)
    return Expr(inputs, name, frame.uses, frozenset({name}), frame.tables, is_series=True)


def series_method(job: JobState, expr: Expr, call: Call) -> Value:
    if call.name in ("copy", "resetindex"):
        return expr
    if call.name in ("tolist", "todict", "unique", "toframe", "valuecounts", "groupby"):
        return UNKNOWN
    parts = [expr]
    for arg in call.given:
        result = call.back(arg, expr) if isinstance(arg, Function) else arg
        parts.append(as_operand(job, result))
    kind = Transformation.AGGREGATION if call.name in _AGGREGATES else Transformation.TRANSFORMATION
    return computed(parts, call.node, kind)


def _selected(job: JobState, frame: Frame, names: list[str]) -> Frame:
    return frame.having(Column(name, frame.find(name, job.problem)) for name in names)


def item(job: JobState, frame: Frame, key: Value) -> Value:
    if is_text(key):
        return series(job, frame, key)
    if isinstance(key, Expr):
        return job.memory.box(frame.using(IndirectKind.FILTER, key))
    if isinstance(key, slice):
        return job.memory.box(frame)
    names = spark_frames.texts(job, key)
    if names is None and not isinstance(key, Box):
        return UNKNOWN
    return job.memory.box(job.unfollowed(frame) if names is None else _selected(job, frame, names))


def located(job: JobState, frame: Frame, key: Value) -> Value:
    rows, columns = key if isinstance(key, tuple) and len(key) == 2 else (key, slice(None))
    if isinstance(rows, Expr):
        frame = frame.using(IndirectKind.FILTER, rows)
    is_range = isinstance(columns, slice) and columns != slice(None)
    return job.memory.box(job.unfollowed(frame)) if is_range else item(job, frame, columns)


def assigned(job: JobState, frame: Frame, key: Value, value: Value) -> Frame:
    if not is_text(key):
        return job.unfollowed(frame, "a column whose name is not known")
    expr = as_operand(job, value)
    return frame.setting(key, bind(job, frame, expr).inputs).reading(expr)


def assigned_where(job: JobState, frame: Frame, key: Value, value: Value, node: ast.expr) -> Frame:
    rows, name = key if isinstance(key, tuple) and len(key) == 2 else (key, None)
    if is_text(name) and rows != slice(None):
        parts = [as_operand(job, rows), as_operand(job, value)]
        is_listed = any(column.key == name.casefold() for column in frame.columns)
        before = (
            [series(job, frame, name)] if is_listed else [unknown(job)] if frame.wildcards else []
        )
        value = computed(parts + before, node)
    return assigned(job, frame, name, value)


def relabelled(job: JobState, frame: Frame, labels: Value) -> Frame:
    names = spark_frames.texts(job, labels)
    if names is None:
        return job.unfollowed(frame, "new names that are not known")
    return frame.renamed(names, job.problem)


def recased(frame: Frame, case: str) -> Frame:
    """Names match in any case, so this needs no list of the columns."""
    change = str.lower if case == "lower" else str.upper
    return frame.having((c._replace(name=change(c.name)) for c in frame.columns), frame.wildcards)


def _on_columns(call: Call, *names: str) -> Value:
    """The argument for the columns, whether it is given by keyword or with `axis`."""
    along = call.get(None, "axis") in (1, "columns")
    return call.get(0, *names) if along else call.get(None, "columns")


def _rename(job: JobState, frame: Frame, call: Call) -> Frame:
    mapper = _on_columns(call, "mapper")
    if mapper is None:
        return frame
    if isinstance(mapper, External) and mapper.path in ("str.lower", "str.upper"):
        return recased(frame, mapper.last)
    if isinstance(mapper, Function) and not frame.wildcards:
        return relabelled(job, frame, tuple(call.back(mapper, c.name) for c in frame.columns))
    names = spark_frames.text_pairs(job, mapper)
    return job.unfollowed(frame) if names is None else frame.renaming(names, job.problem)


def _drop(job: JobState, frame: Frame, call: Call) -> Frame:
    labels = _on_columns(call, "labels")
    names = [] if labels is None else spark_frames.texts(job, labels)
    return job.unfollowed(frame) if names is None else frame.without(names)


def _assign(job: JobState, frame: Frame, call: Call) -> Frame:
    if call.has_unknown_keywords:
        return job.unfollowed(frame, "a column whose name is not known")
    for name, value in call.keywords.items():
        given = call.back(value, job.memory.box(frame)) if isinstance(value, Function) else value
        frame = assigned(job, frame, name, given)
    return frame


def merge(job: JobState, frame: Frame, call: Call) -> Frame:
    other, how = job.frame(call.get(0, "right")), call.get(1, "how", default="inner")
    on = call.get(2, "on")
    sides = [on or call.get(at, name) for at, name in ((3, "left_on"), (4, "right_on"))]
    left, right = (spark_frames.texts(job, side) for side in sides)
    if sides == [None, None] and not (frame.wildcards or other.wildcards):
        theirs = {column.key for column in other.columns}
        left = right = [c.name for c in frame.columns if c.key in theirs and how != "cross"]
    suffixes = spark_frames.texts(job, call.get(None, "suffixes", default=("_x", "_y"))) or []
    by_index = call.get(None, "left_index") or call.get(None, "right_index")
    if left is None or right is None or by_index or len(suffixes) != 2 or not is_text(how):
        return job.unfollowed(frame.reading(other), "a merge whose keys or kind are not known")
    frame, other = _with_keys(frame, left), _with_keys(other, right)
    keys = [series(job, frame, n) for n in left] + [series(job, other, n) for n in right]
    shared = [ours for ours, theirs in zip(left, right, strict=False) if ours == theirs]
    frame, other = frames.suffixed(frame, other, shared, (suffixes[0], suffixes[1]))
    return frames.joined(frame, other, shared, how, job.problem).using(IndirectKind.JOIN, *keys)


def _with_keys(frame: Frame, keys: list[str]) -> Frame:
    """A merge may be on a level of the index, which then becomes a column."""
    levels = tuple(column for column in frame.index if column.name in keys)
    return replace(frame, columns=levels + frame.columns, index=())


def concat(job: JobState, call: Call) -> Frame:
    first, *others = map(job.frame, job.memory.flat(call.get(0, "objs")) or [UNKNOWN])
    is_plain = call.get(1, "axis", default=0) in (0, "index") and not call.get(None, "join")
    for other in others:
        first = frames.union_by_name(first, other, job.problem, may_lack=True)
    return replace(first, index=()) if is_plain else job.unfollowed(first)


def _group(job: JobState, frame: Frame, call: Call) -> Value:
    keys = spark_frames.texts(job, call.get(0, "by"))
    if keys is None:
        return job.unfollowed(frame, "groups whose keys are not known")
    return Groups(_with_keys(frame, keys), tuple(keys), call.get(None, "as_index") is not False)


def chosen(job: JobState, groups: Groups, key: Value) -> Value:
    names = spark_frames.texts(job, key)
    return UNKNOWN if names is None else replace(groups, chosen=tuple(names))


def groups_method(job: JobState, groups: Groups, call: Call) -> Value:
    frame, kind = groups.frame, Transformation.AGGREGATION
    keys = _selected(job, frame, list(groups.keys))
    if call.name in ("transform", "cumsum", "rank", "shift", "diff") and groups.chosen:
        kind = kind if call.name in ("transform", "cumsum") else Transformation.TRANSFORMATION
        expr = computed([series(job, frame, name) for name in groups.chosen], call.node, kind)
        window = used(IndirectKind.WINDOW, (e for column in keys.columns for e in column.inputs))
        return replace(expr, inputs=expr.inputs | ordering(window), uses=expr.uses | window)
    keys, outputs = keys.using_all(IndirectKind.GROUP_BY), _outputs(job, groups, call)
    if outputs is None:
        return job.memory.box(job.unfollowed(keys, "this function of groups"))
    columns = tuple(
        Column(name, computed([series(job, frame, of)] if of else [], call.node, kind).inputs)
        for name, of in outputs.items()
    )
    if groups.as_index:
        return job.memory.box(replace(keys.having(columns), index=keys.columns))
    return job.memory.box(keys.having(keys.columns + columns))


def _outputs(job: JobState, groups: Groups, call: Call) -> dict[str, str] | None:
    """Each result column's name, and the column that it aggregates."""
    if call.name == "size":
        return {"size": ""}
    is_agg = call.name in ("agg", "aggregate")
    if is_agg and not call.args and not call.has_unknown_keywords:
        own = groups.chosen[0] if groups.chosen else None
        of = {k: v[0] if isinstance(v, tuple) and v else own for k, v in call.keywords.items()}
        return spark_frames.text_pairs(job, of)
    if is_agg and (pairs := spark_frames.text_pairs(job, call.get(0))):
        return {name: name for name in pairs}
    is_known = call.name in _AGGREGATES or (is_agg and is_text(call.get(0)))
    if not is_known or (groups.chosen is None and (groups.frame.wildcards or call.keywords)):
        return None
    rest = (column.name for column in groups.frame.without(groups.keys).columns)
    return {name: name for name in groups.chosen or rest}


def _reset_index(job: JobState, frame: Frame, call: Call) -> Frame:
    name = call.get(None, "name")
    if name is not None:
        frame = relabelled(job, frame, name)
    kept = () if call.get(None, "drop") else frame.index
    return replace(frame, columns=kept + frame.columns, index=())


def _set_index(job: JobState, frame: Frame, call: Call) -> Frame:
    keys = spark_frames.texts(job, call.get(0, "keys"))
    if keys is None or len(call.keywords.keys() - {"keys", "inplace"}) > 0:
        return job.unfollowed(frame)
    return replace(frame.without(keys), index=_selected(job, frame, keys).columns)


def _using(kind: IndirectKind, position: int | None, keyword: str) -> spark_frames.Method:
    def method(job: JobState, frame: Frame, call: Call) -> Frame:
        names = spark_frames.texts(job, call.get(position, keyword))
        if names is None:
            return frame if kind is IndirectKind.SORT else frame.using_all(kind)
        return frame.using(kind, *(series(job, frame, name) for name in names))

    return method


def _query(job: JobState, frame: Frame, call: Call) -> Frame:
    text = call.get(0, "expr")
    try:
        tree = ast.parse(text.replace("@", "_.") if is_text(text) else "", mode="eval")
    except (SyntaxError, ValueError):
        return frame
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} - {"_", "index"}
    return frame.using(IndirectKind.FILTER, *(series(job, frame, name) for name in sorted(names)))


def _apply(job: JobState, frame: Frame, call: Call) -> Value:
    """A function of one row reads its fields as it would read the frame's columns."""
    if call.get(1, "axis") not in (1, "columns"):
        return job.unfollowed(frame, "a function of columns")
    result = call.back(call.get(0, "func"), job.memory.box(frame))
    return result if isinstance(result, Expr) and isinstance(call.get(0), Function) else UNKNOWN


def _fill(job: JobState, frame: Frame, call: Call) -> Value:
    if any(isinstance(job.memory.open(arg), Frame | Expr) for arg in call.given):
        return job.unfollowed(frame)
    return spark_frames.METHODS["fillna"](job, frame, replace(call, args=call.args[:1]))


_METHODS: dict[str, Callable[[JobState, Frame, Call], Value]] = {
    "rename": _rename,
    "drop": _drop,
    "assign": _assign,
    "merge": merge,
    "groupby": _group,
    "resetindex": _reset_index,
    "setindex": _set_index,
    "query": _query,
    "apply": _apply,
    "fillna": _fill,
    "replace": _fill,
    "sortvalues": _using(IndirectKind.SORT, 0, "by"),
    "dropduplicates": _using(IndirectKind.GROUP_BY, 0, "subset"),
    "dropna": _using(IndirectKind.FILTER, None, "subset"),
}


def method(job: JobState, box: Box, frame: Frame, call: Call) -> Value:
    if call.name in _NOT_FRAMES:
        return UNKNOWN
    if call.name == "tospark":
        return frame
    if call.name == "pipe":
        return call.invoke(call.get(0), replace(call, args=(box, *call.args[1:])))
    if call.name == "insert":
        job.memory.fill(box, job.unfollowed(frame, "a column that is put at a position"))
        return None
    if call.name in _METHODS:
        result = _METHODS[call.name](job, frame, call)
    elif call.name in _SAME_COLUMNS:
        result = frame
    else:
        others = [f for arg in call.given if isinstance(f := job.memory.open(arg), Frame)]
        result = job.unfollowed(frame.reading(*others), "a method that is not known")
    if not isinstance(result, Frame):
        return result
    if call.keywords.get("inplace") or call.name in ("update", "pop"):
        job.memory.fill(box, result)
        return UNKNOWN
    return job.memory.box(result)
