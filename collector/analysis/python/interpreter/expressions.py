"""Works out what an expression holds. Nothing is run: calls are looked up or followed."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from collector.analysis.python.libraries import dispatch, spark_functions, sql_files, stdlib
from collector.analysis.python.state.columns import Expr
from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import (
    MISSING,
    SPREAD,
    UNKNOWN,
    Call,
    Class,
    External,
    Function,
    Instance,
    Scope,
    Value,
    as_text,
    is_constant,
    method_key,
)
from collector.analysis.sql.unknown_parts import UNKNOWN_TEXT

_Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


class Expressions(ABC):
    def __init__(self, job: JobState) -> None:
        self.job = job
        self.memory = job.memory
        self.module = self.scope = job.memory.scope(None)
        # Where `from … import *` brought in column functions, which hide Python's own `sum`.
        self.starred: str | None = None

    @abstractmethod
    def invoke(self, callee: Value, call: Call) -> Value: ...

    @abstractmethod
    def define(self, node: ast.Lambda) -> Function: ...

    def value(self, node: ast.expr | None) -> Value:
        if node is None:
            return None
        self.job.spend()
        read: Callable[[ast.expr], Value] | None = getattr(self, f"_{type(node).__name__}", None)
        return read(node) if read else self._unknown(node)

    def _unknown(self, node: ast.AST) -> Value:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                self.value(child)
        return UNKNOWN

    def _Constant(self, node: ast.Constant) -> Value:
        value = node.value
        is_huge = isinstance(value, int) and abs(value) > 2**63
        return value if is_constant(value) and not is_huge else UNKNOWN

    def _Name(self, node: ast.Name) -> Value:
        value = self.memory.look_up(self.scope, node.id)
        if value is not MISSING:
            return value
        if self.starred and method_key(node.id) in spark_functions.KNOWN:
            return External(f"{self.starred}.{node.id}")
        # A notebook's caller may define it, so a default that the file sets later is not certain.
        value = External(node.id)
        self.memory.set((self.module.id, node.id), value)
        return value

    def _NamedExpr(self, node: ast.NamedExpr) -> Value:
        value = self.value(node.value)
        self.assign(node.target, value)
        return value

    def _Await(self, node: ast.Await) -> Value:
        return self.value(node.value)

    def _Lambda(self, node: ast.Lambda) -> Value:
        return self.define(node)

    def _JoinedStr(self, node: ast.JoinedStr) -> Value:
        return stdlib.concatenated(self.job, [as_text(self.value(part)) for part in node.values])

    def _FormattedValue(self, node: ast.FormattedValue) -> Value:
        conversion = chr(node.conversion) if node.conversion > 0 else None
        return stdlib.formatted(self.value(node.value), conversion, self.value(node.format_spec))

    def _items(self, nodes: Iterable[ast.expr]) -> tuple[Value, ...]:
        items: list[Value] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                spread = self.memory.open(self.value(node.value))
                items += spread if isinstance(spread, tuple | dict) else (SPREAD,)
                self.job.spend(len(items) // 50)
            else:
                items.append(self.value(node))
        return tuple(items)

    def _Tuple(self, node: ast.Tuple) -> Value:
        return stdlib.listed(self.job, self._items(node.elts))

    def _List(self, node: ast.List | ast.Set) -> Value:
        return self.memory.box(stdlib.listed(self.job, self._items(node.elts)))

    _Set = _List

    def _Dict(self, node: ast.Dict) -> Value:
        pairs: list[tuple[Value, Value]] = []
        for key, value in zip(node.keys, node.values, strict=True):
            if key is not None:
                pairs.append((self.value(key), self.value(value)))
            elif isinstance(spread := self.memory.open(self.value(value)), dict):
                pairs += spread.items()
            else:
                pairs.append((UNKNOWN, UNKNOWN))
        return self._dict_of(pairs)

    def _dict_of(self, pairs: Sequence[tuple[Value, Value]]) -> Value:
        self.job.spend(len(pairs) // 50)
        is_known = all(is_constant(key) or isinstance(key, Expr) for key, _ in pairs)
        return self.memory.box(dict(pairs) if is_known else UNKNOWN)

    def _ListComp(self, node: _Comprehension) -> Value:
        outer, self.scope = self.scope, self.memory.scope(self.scope)
        pairs: list[tuple[Value, Value]] = []
        try:
            is_known = self._generate(node, node.generators, pairs)
        finally:
            self.scope = outer
        if isinstance(node, ast.DictComp):
            return self._dict_of(pairs) if is_known else UNKNOWN
        items = stdlib.listed(self.job, tuple(item for item, _ in pairs))
        return self.memory.box(items if is_known else UNKNOWN)

    _SetComp = _GeneratorExp = _DictComp = _ListComp

    def _generate(
        self, node: _Comprehension, loops: list[ast.comprehension], into: list[tuple[Value, Value]]
    ) -> bool:
        if not loops:
            parts = (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt, None)
            into.append((self.value(parts[0]), self.value(parts[1])))
            return True
        items = self.memory.items(self.value(loops[0].iter))
        is_known = items is not None
        for item in (UNKNOWN,) if items is None else items:
            self.assign(loops[0].target, item)
            tests = [stdlib.truth(self.job, self.value(test)) for test in loops[0].ifs]
            if False not in tests:
                is_known &= self._generate(node, loops[1:], into) and None not in tests
        return is_known

    def _BinOp(self, node: ast.BinOp) -> Value:
        # A long sum of strings leans left, and must not use up the stack.
        chain = [node]
        while isinstance(chain[-1].left, ast.BinOp):
            chain.append(chain[-1].left)
        result = self.value(chain[-1].left)
        for link in reversed(chain):
            result = self.combined(result, link.op, self.value(link.right), link)
        return result

    def combined(self, left: Value, op: ast.operator, right: Value, node: ast.expr) -> Value:
        if isinstance(left, Expr) or isinstance(right, Expr):
            return dispatch.operation(self.job, [left, right], node)
        return sql_files.joined(left, op, right) or stdlib.binary(self.job, op, left, right)

    def _UnaryOp(self, node: ast.UnaryOp) -> Value:
        operand = self.value(node.operand)
        if isinstance(node.op, ast.Not) and (truth := stdlib.truth(self.job, operand)) is not None:
            return not truth
        if isinstance(node.op, ast.USub) and isinstance(operand, int | float):
            return -operand
        return dispatch.operation(self.job, [operand], node)

    def _Compare(self, node: ast.Compare) -> Value:
        operands = [self.value(part) for part in (node.left, *node.comparators)]
        if len(operands) == 2 and all(not isinstance(each, Expr) for each in operands):
            left, right = operands
            if right is None and not isinstance(left, External) and not is_constant(left):
                return (
                    isinstance(node.ops[0], ast.IsNot | ast.NotEq)
                    if left != UNKNOWN_TEXT
                    else UNKNOWN
                )
            return stdlib.compare(self.job, node.ops[0], left, right)
        return dispatch.operation(self.job, operands, node)

    def _BoolOp(self, node: ast.BoolOp) -> Value:
        decides, undecided = isinstance(node.op, ast.Or), list[Value]()
        for part in node.values:
            value = self.value(part)
            truth = stdlib.truth(self.job, value)
            if not undecided and (truth is decides or part is node.values[-1]):
                return value
            undecided += [value] if truth is None else []
        return dispatch.operation(self.job, undecided, node)

    def _IfExp(self, node: ast.IfExp) -> Value:
        test = self.value(node.test)
        if (truth := stdlib.truth(self.job, test)) is not None:
            return self.value(node.body if truth else node.orelse)
        arms, values = [], []
        for part in (node.body, node.orelse):
            with self.job.arm() as arm:
                values.append(self.value(part))
            arms.append(arm)
        self.job.join(arms)
        if isinstance(test, Expr):
            return dispatch.operation(self.job, [test, *values], node)
        return self.job.either(*values)

    def _Slice(self, node: ast.Slice) -> Value:
        return slice(self.value(node.lower), self.value(node.upper), self.value(node.step))

    def _Subscript(self, node: ast.Subscript) -> Value:
        return dispatch.item(self.job, self.value(node.value), self.value(node.slice), node)

    def _Attribute(self, node: ast.Attribute) -> Value:
        holder = self.value(node.value)
        self.job.line = node.end_lineno or node.lineno
        if isinstance(holder, Instance | Class):
            return self._member(holder, node.attr, node)
        return dispatch.attribute(self.job, holder, node.attr, node)

    def _member(self, holder: Instance | Class, name: str, node: ast.expr) -> Value:
        value = self.memory.look_up(holder.scope, name)
        if not isinstance(value, Function) or isinstance(value.node, ast.Lambda):
            return External(name) if value is MISSING else value
        decorators = {
            applied.id for applied in value.node.decorator_list if isinstance(applied, ast.Name)
        }
        if "classmethod" in decorators or (
            isinstance(holder, Instance) and "staticmethod" not in decorators
        ):
            value = replace(value, bound=(holder,))
        if decorators & {"property", "cached_property"}:
            return self.invoke(value, Call(node, "", (), {}, self.invoke))
        return value

    def _Call(self, node: ast.Call) -> Value:
        target = node.func
        holder = self.value(target.value if isinstance(target, ast.Attribute) else target)
        call = self.arguments(node)
        self.job.line = target.end_lineno or node.lineno
        if not isinstance(target, ast.Attribute):
            return self.invoke(holder, call)
        if isinstance(holder, Instance | Class):
            return self.invoke(self._member(holder, target.attr, node), call)
        return dispatch.method(
            self.job, holder, target.attr, replace(call, name=method_key(target.attr))
        )

    def arguments(self, node: ast.Call) -> Call:
        args, keywords, has_unknown = self._items(node.args), {}, False
        for keyword in node.keywords:
            value = self.value(keyword.value)
            if keyword.arg:
                keywords[keyword.arg] = value
            elif isinstance(spread := self.memory.open(value), dict):
                keywords.update((as_text(key), item) for key, item in spread.items())
            else:
                has_unknown = True
        return Call(node, "", args, keywords, self.invoke, has_unknown)

    def assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(name):
                if isinstance(value, External) and (not value.path or value is SPREAD):
                    value = External(f"?.{name}", value.conn, self.memory.new_id())
                self.memory.assign(self.scope, name, value)
            case ast.Tuple(parts) | ast.List(parts):
                items = self.memory.items(value) or ()
                fits = len(items) == len(parts) and ast.Starred not in map(type, parts)
                for at, part in enumerate(parts):
                    self.assign(part, items[at] if fits else UNKNOWN)
            case ast.Starred(inner):
                self.assign(inner, UNKNOWN)
            case ast.Attribute(owner, name):
                holder = self.value(owner)
                if isinstance(holder, Instance | Class):
                    self.memory.set((holder.scope.id, name), value)
                else:
                    dispatch.set_attribute(self.job, holder, name, value)
            case ast.Subscript(ast.Attribute(owner, "iloc" | "at" | "iat")):
                dispatch.invalidate(self.job, self.value(owner))
            case ast.Subscript(owner, key):
                dispatch.set_item(self.job, self.value(owner), self.value(key), value, target)

    def forget(self, names: Iterable[str], scope: Scope) -> None:
        for name in names:
            held = self.memory.get((scope.id, name))
            if held is not MISSING and not isinstance(held, External | Function | Class):
                self.memory.set((scope.id, name), External(f"?.{name}"))
