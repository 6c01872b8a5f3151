"""Calls of user-defined functions."""

from sqlglot import exp

from collector.analysis.sql.declarations import type_family
from collector.analysis.sql.resolve.functions import Function, arguments_of, name_of, qualifier_of
from collector.analysis.sql.resolve.overloads import Argument
from collector.analysis.sql.resolve.session import Session
from collector.analysis.sql.resolve.values import AS_IS, Reads, Value
from collector.model.problems import Problem, ProblemCode

_BUILT_IN = frozenset(name for function in exp.ALL_FUNCTIONS for name in function.sql_names())


def called_function(session: Session, call: exp.Expr) -> Function | None:
    name = name_of(call)
    namesakes = session.functions.get(name)
    if not namesakes:
        return None
    written = qualifier_of(call)
    found = session.called(namesakes, written, [_argument(node) for node in arguments_of(call)])
    if not written and name in _BUILT_IN and session.state.schema is None:
        found = [function for function in found if function.signature.home is None]
    if len(found) < 2 or all(_reads_nothing(function) for function in found):
        return found[0] if found else None
    cause = f"several functions are called {name}, and the call does not tell which is meant"
    return unread(Problem(ProblemCode.UNRESOLVED_NAME, cause))


def unread(problem: Problem) -> Function:
    """A function of which it is not known what it reads."""
    reads = Reads()
    reads.problems.append(problem)
    return Function(reads, Value({problem: AS_IS}))


def _reads_nothing(function: Function) -> bool:
    closure = function.reads.closure()
    return function.body is None and not any(each.tables or each.problems for each in closure)


def _argument(node: exp.Expr) -> Argument:
    name, node = (
        (node.this.name.lower(), node.expression) if type(node) is exp.Kwarg else ("", node)
    )
    if isinstance(node, exp.Literal):
        return Argument(name, "VARCHAR" if node.is_string else "NUMBER")
    if isinstance(node, exp.Cast):
        return Argument(name, type_family(node.to.this.name))
    return Argument(name, "BOOLEAN" if isinstance(node, exp.Boolean) else "")
