"""The functions of PySpark and Snowpark that read, build or hand on structs, maps and JSON."""

import ast
from collections.abc import Sequence
from dataclasses import replace

from collector.analysis.python.libraries import structs
from collector.analysis.python.state import fields
from collector.analysis.python.state.columns import (
    Expr,
    Input,
    Inputs,
    Named,
    PythonExpression,
    Snippet,
    computed,
    flat,
    keeping_fields,
)
from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import Call, External, Value, is_text, words
from collector.analysis.python.warehouse.binding import as_operand, name_parts
from collector.analysis.sql.json_paths import UNKNOWN_STEPS, Steps, is_known, steps_of
from collector.analysis.sql.resolve.values import MAX_PLACES
from collector.dialects.traits.fields import PathSyntax
from collector.model.steps import Transformation

_MOVED, _COMPUTED = Transformation.IDENTITY, Transformation.TRANSFORMATION
_GETTERS = {
    **dict.fromkeys(words("get_json_object variant_get try_variant_get"), PathSyntax.JSON_PATH),
    **dict.fromkeys(words("get_path json_extract_path_text"), PathSyntax.BARE_PATH),
    **dict.fromkeys(words("get element_at try_element_at"), PathSyntax.KEY),
}
# To PySpark's `get` and Snowpark's getters, a string names a column and is no key.
_KEY_AS_TEXT = words("get_json_object variant_get try_variant_get element_at")
_BUILDERS = words("named_struct create_map object_construct object_construct_keep_null")
_CONVERSIONS = words("from_json to_json parse_json try_parse_json to_variant to_variant_object")
# These give their first argument's fields, and those give every argument's.
_PASS_FIRST = words("""
    explode explode_outer collect_list collect_set array_agg first last any_value max min max_by
    min_by first_value last_value nth_value lag lead array_distinct array_compact sort_array
    array_sort array_max array_min flatten slice filter
""")
_PASS_ALL = words("coalesce nvl ifnull array array_construct array_union array_cat")


def function(job: JobState, call: Call, parts: Sequence[Expr], kind: Transformation) -> Expr:
    """The value of any function, whose arguments are `parts`."""
    name, plain = call.name, computed(parts, call.node, kind)
    if name == "struct":
        return _struct(parts, plain, call.node)
    if name in _BUILDERS and len(parts) % 2 == 0:
        return _built(parts, plain, call.node, has_all=name == "namedstruct")
    if not (parts and call.args):
        return plain
    first, rest = parts[0], parts[1:]
    if name in _GETTERS and len(call.args) > 1:
        key = call.args[1]
        is_key = name in _KEY_AS_TEXT or not isinstance(key, str)
        return taken(
            first, _steps(key, _GETTERS[name]) if is_key else UNKNOWN_STEPS, rest, call.node
        )
    if name == "jsontuple":
        return _json_tuple(first, call)
    if name in _CONVERSIONS:
        listed = structs.fields_of(job, call.get(1, "schema")) if name == "fromjson" else ()
        inputs = fields.nested(_taken_by_name(first.inputs, listed))
        return replace(_made(plain, inputs, _COMPUTED, call.node, rest), fields=listed)
    if name.startswith("inline"):
        return replace(passed_on([first], [], call.node), is_opened=True, is_many=True)
    if name.startswith("posexplode"):
        # A map gives three columns, so only an alias tells that these are all.
        inputs = fields.under(("pos",), flat(first.inputs)) | fields.under(("col",), first.inputs)
        return replace(
            _made(plain, inputs, _COMPUTED, call.node), fields=("pos", "col"), is_many=True
        )
    if name in ("when", "iff"):
        return passed_on(rest, [first], call.node)
    if name in _PASS_FIRST or name in _PASS_ALL:
        size = len(parts) if name in _PASS_ALL else 1
        return passed_on(parts[:size], parts[size:], call.node, kind)
    return plain


def method(job: JobState, expr: Expr, call: Call) -> Expr | None:
    """None for any other method of a Column."""
    name, first, node = call.name, call.get(0, "name", "key", "fieldName"), call.node
    if name in ("getfield", "getitem"):
        return item(expr, first, node)
    if name in ("when", "otherwise") and (given := [as_operand(job, arg) for arg in call.given]):
        return passed_on([expr, given[-1]], given[:-1], node)
    if name == "withfield" and is_text(first):
        path, new = name_parts(first), as_operand(job, call.get(1, "col"))
        inputs = fields.without(expr.inputs, path) | fields.under(path, new.inputs)
        return _made(computed([expr, new], node), inputs, _MOVED, node)
    if name == "dropfields" and all(map(is_text, call.args)):
        inputs = expr.inputs
        for dropped in call.args:
            inputs = fields.without(inputs, name_parts(str(dropped)))
        return _made(computed([expr], node), inputs, _MOVED, node)
    return None


def cast(expr: Expr, kind: Value, node: ast.expr) -> Expr:
    """Text and variants may hold JSON. A cast to a struct renames fields by position."""
    name = kind.last if isinstance(kind, External) else kind
    if isinstance(name, str) and name.lower().removesuffix("()").removesuffix("type") in (
        "string",
        "variant",
    ):
        return replace(passed_on([expr], [], node), fields=())
    return computed([expr], node)


def item(expr: Expr, key: Value, node: ast.expr) -> Expr:
    """`column[key]` and `column.key`."""
    return taken(expr, _steps(key, PathSyntax.KEY), [key] if isinstance(key, Expr) else [], node)


def taken(expr: Expr, steps: Steps, others: Sequence[Expr], node: ast.expr) -> Expr:
    inputs = fields.field(expr.inputs, steps.keys)
    kind = _MOVED if steps.keys and steps.is_whole else _COMPUTED
    made = _made(
        computed([expr, *others], node),
        inputs if steps.is_whole else flat(inputs),
        kind,
        node,
        others,
    )
    return replace(
        made, fields=fields.names_below(expr.fields, steps.keys) if steps.is_whole else ()
    )


def passed_on(
    values: Sequence[Expr], tests: Sequence[Expr], node: ast.expr, kind: Transformation = _COMPUTED
) -> Expr:
    """Any one of the values, or an array of them. The tests decide each of its fields."""
    inputs = frozenset(each for value in values for each in value.inputs)
    made = _made(computed([*values, *tests], node), inputs, kind, node, tests)
    return replace(made, fields=next((value.fields for value in values if value.fields), ()))


def _made(
    plain: Expr, inputs: Inputs, kind: Transformation, node: ast.expr, tests: Sequence[Expr] = ()
) -> Expr:
    expression = PythonExpression(node, plain.mentions)
    deciding = flat(each for test in tests for each in test.inputs)
    inputs = keeping_fields(inputs, kind, expression)
    return replace(
        plain, inputs=inputs | keeping_fields(deciding, kind.combined(_COMPUTED), expression)
    )


def _steps(key: Value, syntax: PathSyntax) -> Steps:
    """A number is a step into an array."""
    key = key.literal if isinstance(key, Expr) else key
    if type(key) is int:
        return Steps()
    return steps_of(key, syntax) if is_text(key) else UNKNOWN_STEPS


def _taken_by_name(inputs: Inputs, listed: tuple[str, ...]) -> Inputs:
    """Only the fields that a schema lists, if it is known."""
    parents = {path.rpartition(".")[0] for path in listed}
    paths = [tuple(path.split(".")) for path in listed if path not in parents]
    found = (fields.under(path, fields.field(inputs, path)) for path in paths)
    return frozenset().union(*found) if listed else inputs


def _json_tuple(text: Expr, call: Call) -> Expr:
    values = [item(text, key, call.node) for key in call.args[1:]]
    if len(values) == 1:
        return values[0].renamed("c0")
    named = [(f"c{at}", value) for at, value in enumerate(values)]
    return replace(
        _with_fields(named, computed(values, call.node), call.node), is_opened=True, is_many=True
    )


def _struct(parts: Sequence[Expr], plain: Expr, node: ast.expr) -> Expr:
    return _with_fields(
        [(_field_name(part, at), part) for at, part in enumerate(parts, 1)], plain, node
    )


def _field_name(part: Expr, position: int) -> str | None:
    """`*` for the columns of a star, and None if it is not certain."""
    if part.whole is not None:
        return "*"
    if part.name or part.is_many:
        return part.name
    first = next(iter(part.inputs), None)
    if (
        first is None
        or not any(each.kind is _MOVED for each in part.inputs)
        or any(each.into for each in part.inputs)
    ):
        return f"col{position}"
    if len(part.inputs) == 1 and isinstance(first.origin, Named):
        return (*name_parts(first.origin.name), *first.path)[-1]
    return first.path[-1] if first.path and not isinstance(first.origin, Snippet) else None


def _built(parts: Sequence[Expr], plain: Expr, node: ast.expr, *, has_all: bool) -> Expr:
    """From keys and values in turn."""
    keys = [
        key.literal if key.literal and is_known(key.literal) and key.literal != "*" else None
        for key in parts[::2]
    ]
    made = _with_fields(list(zip(keys, parts[1::2], strict=True)), plain, node)
    made = _made(made, made.inputs, _MOVED, node, parts[::2])
    return made if has_all else replace(made, fields=())


def _with_fields(named: Sequence[tuple[str | None, Expr]], plain: Expr, node: ast.expr) -> Expr:
    inputs, listed = set[Input](), []
    for name, value in named:
        if name is None:
            inputs |= computed([value], node).inputs
        else:
            inputs |= value.inputs if name == "*" else fields.under((name,), value.inputs)
        listed += [str(name), *(f"{name}.{path}" for path in value.fields)]
    are_all = len(listed) <= MAX_PLACES and all(
        name and name != "*" and "." not in name for name, _ in named
    )
    made = _made(plain, frozenset(inputs), _MOVED, node)
    return replace(made, fields=tuple(listed) if are_all else ())
