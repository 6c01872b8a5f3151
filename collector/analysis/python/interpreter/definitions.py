"""The file's own functions and classes: followed where they are called, or else on their own."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce

from collector.analysis.python.interpreter.statements import Exit, Statements
from collector.analysis.python.libraries import dispatch, pipelines, spark_functions
from collector.analysis.python.libraries.airflow import calls as airflow
from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import (
    SPREAD,
    UNKNOWN,
    Call,
    Class,
    External,
    Function,
    Instance,
    Scope,
    Value,
    method_key,
)
from collector.model.problems import Problem, ProblemCode

MAX_CALL_DEPTH = 20

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Interpreter(Statements):
    def __init__(self, job: JobState) -> None:
        super().__init__(job)
        self.memory.assign(self.module, "__name__", "__main__")
        self.skipped_calls: list[Problem] = []
        self._running: list[ast.AST] = []
        self._followed: set[ast.AST] = set()
        # Each function, with its class if it is a method.
        self._defined: dict[ast.AST, tuple[Function, Class | None]] = {}
        self._decorated: dict[ast.AST, airflow.Decorated] = {}
        # The imported operator that each of the file's own derives from.
        self._operators: dict[Class, External] = {}
        self._classes: dict[Scope, Class] = {}
        self._fields: dict[Class, list[str]] = {}
        self._reassigned: list[str] = []

    def define(self, node: _Definition) -> Function:
        given = node.args
        names = [arg.arg for arg in (*given.posonlyargs, *given.args)]
        pairs = [
            *zip(reversed(names), reversed(given.defaults), strict=False),
            *((a.arg, d) for a, d in zip(given.kwonlyargs, given.kw_defaults, strict=True) if d),
        ]
        owner = self._classes.get(self.scope)
        scope = self.scope.parent if owner and self.scope.parent else self.scope
        function = Function(node, scope, {n: self.value(d) for n, d in pairs}, self.job.cell)
        self._defined[node] = function, owner
        return function

    def _FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        function = self.define(node)
        value: Value = function
        for applied in node.decorator_list:
            decorator = self.value(applied.func if isinstance(applied, ast.Call) else applied)
            if not isinstance(decorator, External):
                continue
            module = decorator.path.rpartition(".")[0]
            if decorator.last in ("udf", "pandas_udf"):
                value = spark_functions.Udf()
            elif pipelines.MODULE.fullmatch(module) and decorator.last in pipelines.DECORATORS:
                declared = pipelines.Decorator(decorator.last, self._options(applied))
                self.job.line = applied.lineno
                self._followed.add(node)
                pipelines.decorate(self.job, declared, function)
            elif airflow.is_decorator(decorator):
                value = airflow.Decorated(
                    function, node.name, decorator.last, self._options(applied)
                )
                self._decorated[node] = value
        self.memory.assign(self.scope, node.name, value)

    def _options(self, decorator: ast.expr) -> Call:
        bare = Call(decorator, "", (), {}, self.invoke)
        return self.arguments(decorator) if isinstance(decorator, ast.Call) else bare

    _AsyncFunctionDef = _FunctionDef

    def _ClassDef(self, node: ast.ClassDef) -> None:
        bases = [self.value(base) for base in node.bases]
        base = next((each for each in bases if isinstance(each, Class)), None)
        outer, body = self.scope, self.memory.scope(self.scope)
        made = self._classes[body] = Class(Scope(body.id, base.scope if base else None))
        self.scope = body
        try:
            self.block(node.body)
        finally:
            self.scope = outer
        imported = (b for b in bases if isinstance(b, External) and airflow.is_operator(b.last))
        if operator := next(imported, self._operators.get(base) if base else None):
            self._operators[made] = operator
            self.memory.assign(made.scope, "partial", airflow.Partial(made))
        fields = [
            each.target.id
            for each in node.body
            if isinstance(each, ast.AnnAssign) and isinstance(each.target, ast.Name)
        ]
        self._fields[made] = [*(self._fields[base] if base else ()), *fields]
        if any(isinstance(each, External) and each.last != "NamedTuple" for each in bases):
            # A base such as a settings class may fill its fields from the environment.
            self.forget(fields, made.scope)
        self.memory.assign(outer, node.name, made)

    def invoke(self, callee: Value, call: Call) -> Value:
        match callee:
            case Function():
                return self._follow(callee, replace(call, args=callee.bound + call.args))
            case Class() if callee in self._operators:
                return self._own_operator(callee, call)
            case airflow.Decorated():
                return airflow.call_decorated(self.job, callee, call)
            case airflow.Partial():
                return replace(callee, call=call)
            case pipelines.Decorator():
                pipelines.decorate(self.job, callee, call.get(0))
                return call.get(0)
            case Class():
                return self._construct(callee, call)
            case spark_functions.Udf():
                return spark_functions.call_udf(self.job, call)
            case External():
                return dispatch.external_call(
                    self.job, callee, replace(call, name=method_key(callee.last))
                )
        return UNKNOWN

    def _own_operator(self, made: Class, call: Call) -> Value:
        base = self._operators[made]
        start, execute = (self.memory.look_up(made.scope, n) for n in ("__init__", "execute"))
        if not isinstance(start, Function) and not isinstance(execute, Function):
            return self.invoke(base, call)
        instance = self._construct(made, call)
        if isinstance(execute, Function):
            execute = replace(execute, bound=(instance,))
        return airflow.subclass_call(self.job, base, call, execute)

    def _construct(self, made: Class, call: Call) -> Instance:
        instance = Instance(self.memory.scope(made.scope))
        start = self.memory.look_up(made.scope, "__init__")
        if isinstance(start, Function):
            self.invoke(replace(start, bound=(instance,)), call)
            return instance
        for at, name in enumerate(self._fields.get(made, ())):
            if (value := call.get(at, name, default=instance)) is not instance:
                self.memory.assign(instance.scope, name, value)
        if isinstance(after := self.memory.look_up(made.scope, "__post_init__"), Function):
            call.back(after, instance)
        return instance

    def _follow(self, function: Function, call: Call) -> Value:
        node, job = function.node, self.job
        if node in self._running or len(self._running) >= MAX_CALL_DEPTH:
            cause = "a call is recursive or nested too deeply to follow"
            self.skipped_calls.append(job.problem(ProblemCode.TOO_DEEP, cause))
            return UNKNOWN
        before = self.scope, job.cell, job.line
        self.scope, job.cell = self.memory.scope(function.scope), function.cell
        self._running.append(node)
        self._followed.add(node)
        try:
            for name, value in self._parameters(function, call):
                self.assign(ast.Name(name), value)
            if isinstance(node, ast.Lambda):
                result = self.value(node.body)
                return (result,) if call.wants_every_return else result
            with self.join_point(Exit.RETURN) as end:
                if not self.block(node.body):
                    self.leave(Exit.RETURN)
            if call.wants_every_return:
                return tuple(end.values)
            return reduce(job.either, end.values) if end.values else UNKNOWN
        finally:
            self._running.pop()
            self.scope, job.cell, job.line = before

    def _parameters(self, function: Function, call: Call) -> Iterator[tuple[str, Value]]:
        given = function.node.args
        names = [arg.arg for arg in (*given.posonlyargs, *given.args)]
        places = [*enumerate(names), *((None, arg.arg) for arg in given.kwonlyargs)]
        for at, name in places:
            yield name, call.get(at, name, default=function.defaults.get(name, UNKNOWN))
        if given.vararg:
            is_known = not any(arg is SPREAD for arg in call.args)
            yield given.vararg.arg, call.args[len(names) :] if is_known else UNKNOWN
        if given.kwarg:
            taken = {name for _, name in places}
            others = {name: value for name, value in call.keywords.items() if name not in taken}
            yield given.kwarg.arg, UNKNOWN if call.has_unknown_keywords else self.memory.box(others)

    def entry_points(self, trees: Iterable[ast.AST]) -> Iterator[tuple[Function, Class | None]]:
        """Functions that only something outside the file calls, such as a handler or a task."""
        nodes = [node for tree in trees for node in ast.walk(tree)]
        called = {_name_of(node.func) for node in nodes if isinstance(node, ast.Call)}
        stored = Counter(
            _name_of(node) for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)
        )
        # Such a function may run at any time, so a variable that is assigned twice is unknown.
        self._reassigned = [name for name, count in stored.items() if name and count > 1]
        self.forget(self._reassigned, self.module)
        mentioned = {node.id for node in nodes if isinstance(node, ast.Name)}

        def is_passed(function: Function) -> bool:
            return getattr(function.node, "name", "") in mentioned

        for may_be_called in (False, True):
            while waiting := [
                (function, owner)
                for node, (function, owner) in self._defined.items()
                if node not in self._followed
                and (getattr(node, "name", "") not in called or (may_be_called and owner))
            ]:
                # One that is passed by name may be followed through the function that passes it.
                for function, owner in sorted(waiting, key=lambda pair: is_passed(pair[0])):
                    if function.node not in self._followed:
                        self._followed.add(function.node)
                        yield function, owner

    def enter(self, function: Function, owner: Class | None) -> None:
        """Follows a function with nothing known of its arguments."""
        call = Call(ast.Constant(None), "", (SPREAD,), {}, self.invoke, has_unknown_keywords=True)
        if owner and getattr(function.node, "name", "") != "__init__":
            instance = self._construct(owner, call)
            self.forget(self._reassigned, instance.scope)
            decorators = map(_name_of, getattr(function.node, "decorator_list", ()))
            function = (
                function if "staticmethod" in decorators else replace(function, bound=(instance,))
            )
        self.invoke(self._decorated.get(function.node, function), call)


def _name_of(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return node.id
    return node.attr if isinstance(node, ast.Attribute) else None
