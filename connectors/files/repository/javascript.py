"""Works out the values of simple JavaScript from its syntax tree. Nothing is run.

A value that cannot be worked out shows in a string as `${label}`, which the core leaves open.
"""

import json
import re
from collections import ChainMap
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

Scope = ChainMap[str, Any]

_MOST_STEPS = 200_000
_MOST_CHARACTERS = 2_000_000
_ESCAPES = {"n": "\n", "t": "\t", "r": "", "\n": ""}
_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None}
_CHANGED = re.compile(
    r"\b(\w++)(?:\.\w++|\[[^\]\n]{0,200}+\]){0,10}?(?:\s*+[-+]?=(?![=>])|\+\+|\.push\()"
)
_NOT_IN_A_LABEL = re.compile(r"[^\w.]")


class Unknown(Exception):
    """Raised for a value that cannot be worked out, and also kept in that value's place."""

    def __init__(self, label: str = "javascript()") -> None:
        self.label = label


class Variables(dict[str, Any]):
    """An object whose missing members are variables that the user can give."""


class _Return(Exception):
    pass


@cache
def _language() -> Language:
    return Language(tree_sitter_javascript.language())


def _source(node: Node) -> str:
    return (node.text or b"").decode()


def _parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _field(node: Node, name: str) -> Node:
    if (found := node.child_by_field_name(name)) is None:
        raise Unknown
    return found


def known(value: Any) -> Any:
    """Raises unless the value is certain enough to decide something by."""
    if isinstance(value, Unknown):
        raise Unknown(value.label)
    if isinstance(value, str) and "${" in value:
        raise Unknown(value.partition("${")[2].partition("}")[0])
    return value


def as_text(value: Any) -> str:
    match value:
        case Unknown():
            return f"${{{value.label}}}"
        case bool():
            return str(value).lower()
        case str() | int() | float():
            return str(value)
        case list():
            return _joined(value, ",")
    return as_text(Unknown())


def _joined(items: list[Any], separator: str) -> str:
    pieces, size = [], 0
    for item in items:
        pieces.append(as_text(item))
        size += len(pieces[-1]) + len(separator) + 1
        if size > _MOST_CHARACTERS:
            raise Unknown
    return separator.join(pieces)


def _is_true(value: Any) -> bool:
    return isinstance(known(value), list | dict) or bool(value)


def _mapped(items: list[Any], apply: Callable[..., Any]) -> list[Any]:
    return [apply(item, at) for at, item in enumerate([*items])]


_METHODS: dict[tuple[type, str], Callable[..., Any]] = {
    (str, "concat"): lambda text, *more: _joined([text, *more], ""),
    (str, "toLowerCase"): lambda text: known(text).lower(),
    (str, "toUpperCase"): lambda text: known(text).upper(),
    (str, "trim"): str.strip,
    (str, "split"): lambda text, at: known(text).split(at),
    (str, "includes"): lambda text, part: known(part) in known(text),
    (str, "startsWith"): lambda text, part: known(text).startswith(known(part)),
    (str, "replace"): lambda text, old, new: _joined(known(text).split(old, 1), new),
    (str, "replaceAll"): lambda text, old, new: _joined(known(text).split(old), new),
    (list, "join"): lambda items, separator=",": _joined(items, separator),
    (list, "map"): _mapped,
    (list, "forEach"): _mapped,
    (list, "filter"): lambda items, keep: [x for n, x in enumerate(items) if _is_true(keep(x, n))],
    (list, "includes"): lambda items, item: known(item) in map(known, items),
    (list, "push"): lambda items, *more: items.extend(more),
}
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "===": lambda a, b: a == b,
    "!==": lambda a, b: a != b,
    "==": lambda a, b: a == b or (type(a) is not type(b) and str(a) == str(b)),
    "!=": lambda a, b: not _OPERATORS["=="](a, b),
    "<": lambda a, b: a < b,
    ">": lambda a, b: a > b,
    "<=": lambda a, b: a <= b,
    ">=": lambda a, b: a >= b,
    "in": lambda a, b: a in dict(b),
    "-": lambda a, b: a - b,
}
GLOBALS = {
    "JSON": {"parse": lambda text: json.loads(known(text))},
    "Object": {
        "keys": lambda found: [*found.keys()],
        "values": lambda found: [*found.values()],
        "entries": lambda found: [*map(list, found.items())],
        "freeze": lambda found: found,
    },
}


class Evaluator:
    def __init__(self) -> None:
        self._steps = 0

    def reset_limit(self) -> None:
        self._steps = 0

    def run(self, text: str, scope: Scope) -> list[int]:
        """Returns the lines of the statements that could not be followed."""
        failed = []
        for statement in _parts(Parser(_language()).parse(text.encode()).root_node):
            is_broken = statement.has_error
            if is_broken or isinstance(self.attempt(self._run, statement, scope), Unknown):
                failed.append(statement.start_point.row + 1)
                changed = _CHANGED.findall(_source(statement))
                scope.update({name: Unknown() for name in changed if name != "module"})
        return failed

    def expression(self, text: str, scope: Scope) -> Any:
        root = Parser(_language()).parse(f"({text}\n)".encode()).root_node
        return Unknown() if root.has_error else self._kept(_parts(_parts(root)[0])[0], scope)

    def attempt(self, call: Callable[..., Any], *arguments: Any) -> Any:
        """The result, or an `Unknown` in its place."""
        try:
            return call(*arguments)
        except Unknown as unknown:
            return Unknown(unknown.label)
        except (TypeError, ValueError, LookupError, AttributeError, RecursionError, _Return):
            return Unknown()

    def _kept(self, node: Node, scope: Scope) -> Any:
        return self.attempt(self._value, node, scope)

    def _run(self, node: Node, scope: Scope) -> None:
        match node.type:
            case "lexical_declaration" | "variable_declaration":
                for each in _parts(node):
                    value = each.child_by_field_name("value")
                    self._bind(_field(each, "name"), value and self._kept(value, scope), scope)
            case "function_declaration":
                scope[_source(_field(node, "name"))] = self._function(node, scope)
            case "expression_statement":
                self._value(_parts(node)[0], scope)
            case "statement_block" | "else_clause":
                for statement in _parts(node):
                    self._run(statement, scope)
            case "return_statement":
                raise _Return(*(self._value(part, scope) for part in _parts(node)), None)
            case "if_statement":
                holds = _is_true(self._value(_field(node, "condition"), scope))
                if arm := node.child_by_field_name("consequence" if holds else "alternative"):
                    self._run(arm, scope)
            case "for_in_statement" if _field(node, "operator").type == "of":
                for item in [*known(self._value(_field(node, "right"), scope))]:
                    self._bind(_field(node, "left"), item, inner := scope.new_child())
                    self._run(_field(node, "body"), inner)
            case "empty_statement":
                pass
            case _:
                raise Unknown

    def _bind(self, pattern: Node, value: Any, scope: Scope) -> None:
        match pattern.type:
            case "identifier":
                scope[_source(pattern)] = value
            case "assignment_pattern":
                given = self._kept(_field(pattern, "right"), scope) if value is None else value
                self._bind(_field(pattern, "left"), given, scope)
            case "array_pattern":
                for at, part in enumerate(_parts(pattern)):
                    self._bind(part, self.attempt(self._member, value, at), scope)
            case "object_pattern":
                for name in map(_source, _parts(pattern)):
                    scope[name] = self.attempt(self._member, value, name)
            case _:
                raise Unknown

    def _function(self, node: Node, scope: Scope) -> Callable[..., Any]:
        listed, body = node.child_by_field_name("parameters"), _field(node, "body")
        parameters = _parts(listed) if listed else [_field(node, "parameter")]

        def call(*arguments: Any) -> Any:
            inner = scope.new_child()
            for at, parameter in enumerate(parameters):
                self._bind(parameter, arguments[at] if at < len(arguments) else None, inner)
            if body.type != "statement_block":
                return self._value(body, inner)
            try:
                self._run(body, inner)
            except _Return as returned:
                return returned.args[0]
            return None

        return call

    def _value(self, node: Node, scope: Scope) -> Any:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise Unknown
        match node.type:
            case "string" | "template_string":
                return _joined([*self._pieces(node, scope)], "")
            case "number":
                return json.loads(_source(node))
            case kind if kind in _CONSTANTS:
                return _CONSTANTS[kind]
            case "identifier" | "shorthand_property_identifier":
                value = scope.get(_source(node), Unknown(f"{_source(node)}()"))
                return known(value) if isinstance(value, Unknown) else value
            case "parenthesized_expression":
                return self._value(_parts(node)[-1], scope)
            case "array":
                return self._items(node, scope)
            case "object":
                return dict(pair for part in _parts(node) for pair in self._pairs(part, scope))
            case "member_expression" | "subscript_expression":
                return self._member(*self._place(node, scope))
            case "call_expression":
                return self._call(node, scope)
            case "arrow_function" | "function_expression":
                return self._function(node, scope)
            case "ternary_expression":
                holds = _is_true(self._value(_field(node, "condition"), scope))
                return self._value(_field(node, "consequence" if holds else "alternative"), scope)
            case "unary_expression":
                value = known(self._value(_field(node, "argument"), scope))
                kind = "undefined" if value is None else "string" if isinstance(value, str) else ""
                return {"!": not _is_true(value), "typeof": kind or "object"}[
                    _field(node, "operator").type
                ]
            case "binary_expression":
                return self._binary(node, _field(node, "operator").type, scope)
            case "assignment_expression" | "augmented_assignment_expression":
                return self._assign(node, scope)
        raise Unknown

    def _pieces(self, node: Node, scope: Scope) -> Iterator[Any]:
        for part in _parts(node):
            if part.type == "template_substitution":
                yield self._kept(_parts(part)[0], scope)
            elif part.type == "escape_sequence":
                yield _ESCAPES.get(_source(part)[1:], _source(part)[1:])
            else:
                yield _source(part)

    def _items(self, node: Node, scope: Scope) -> list[Any]:
        items: list[Any] = []
        for part in _parts(node):
            is_spread = part.type == "spread_element"
            items += self._value(_parts(part)[0], scope) if is_spread else [self._kept(part, scope)]
            self._steps += len(items) * is_spread
        return items

    def _pairs(self, part: Node, scope: Scope) -> list[tuple[str, Any]]:
        if part.type == "spread_element":
            return [*self._value(_parts(part)[0], scope).items()]
        if part.type == "method_definition":
            return [(_source(_field(part, "name")), self._function(part, scope))]
        if part.type != "pair":
            return [(_source(part), self._kept(part, scope))]
        return [
            (_source(_field(part, "key")).strip("'\""), self._kept(_field(part, "value"), scope))
        ]

    def _place(self, node: Node, scope: Scope) -> tuple[Any, Any]:
        owner = self._value(_field(node, "object"), scope)
        if node.type == "member_expression":
            return owner, _source(_field(node, "property"))
        return owner, known(self._value(_field(node, "index"), scope))

    def _member(self, owner: Any, key: Any) -> Any:
        if isinstance(owner, Variables) and key not in owner:
            raise Unknown(_NOT_IN_A_LABEL.sub("_", key))
        if isinstance(owner, dict):
            value = owner.get(key)
        elif isinstance(owner, list | str) and key == "length":
            value = len(owner)
        elif isinstance(owner, list) and isinstance(key, int):
            value = owner[key]
        elif method := _METHODS.get((type(owner), key)):
            return lambda *arguments: method(owner, *arguments)
        else:
            value = owner if isinstance(owner, Unknown) else Unknown()
        return known(value) if isinstance(value, Unknown) else value

    def _call(self, node: Node, scope: Scope) -> Any:
        callee, listed = _field(node, "function"), _field(node, "arguments")
        if listed.type != "arguments":
            raise Unknown
        arguments, function = self._items(listed, scope), self._kept(callee, scope)
        result = self.attempt(function, *arguments)
        if isinstance(result, Unknown):
            name = _source(callee)
            is_named = result.label == Unknown().label and not _NOT_IN_A_LABEL.search(name)
            raise Unknown(f"{name}()" if is_named else result.label)
        return result

    def _binary(self, node: Node, operator: str, scope: Scope) -> Any:
        left, other = self._kept(_field(node, "left"), scope), _field(node, "right")
        if operator in ("||", "??", "&&"):
            holds = known(left) is not None if operator == "??" else _is_true(left)
            return left if holds != (operator == "&&") else self._value(other, scope)
        right = self._kept(other, scope)
        if operator != "+":
            return _OPERATORS[operator](known(left), known(right))
        if isinstance(left, str) or isinstance(right, str):
            return _joined([left, right], "")
        return int(known(left)) + int(known(right))

    def _assign(self, node: Node, scope: Scope) -> Any:
        place, operator = _field(node, "left"), node.child_by_field_name("operator")
        if operator:
            value = self._binary(node, operator.type.removesuffix("="), scope)
        else:
            value = self._kept(_field(node, "right"), scope)
        if place.type == "identifier":
            name = _source(place)
            next((each for each in scope.maps if name in each), scope.maps[0])[name] = value
        else:
            owner, key = self._place(place, scope)
            owner[key] = value
        return value
