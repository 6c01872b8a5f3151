"""A routine's definition as it may be stored: without any literal but those that name things."""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from collector.analysis.sql.declarations import Declared, code_of, routines_in
from collector.analysis.sql.lexer import Kind, value_of, with_value
from collector.analysis.sql.masking import shape_of
from collector.analysis.sql.masking.credentials import storable_name
from collector.dialects import Dialect

_MAX_PYTHON = 200_000
_END = "\n;zzendzz;"
_BODY = "zzbodyzz"
_FIELD = re.compile(r"zzfield(\d+)zz")
_SQL = re.compile(
    r"(?is)\s*+(?:(?:SELECT|WITH|DELETE)\s.*\bFROM|(?:INSERT|MERGE|COPY)\s.*\bINTO|UPDATE\s.*\bSET"
    r"|(?:CREATE|ALTER|DROP|TRUNCATE)\s.*\b(?:TABLE|VIEW)|CALL|USE)\s"
)
# Snowpark's methods whose arguments name tables, columns or ways to join and write.
_NAMING_METHODS = frozenset(
    {"table", "save_as_table", "saveAsTable", "mode", "col", "column", "select", "alias", "as_"}
    | {"with_column", "withColumn", "with_column_renamed", "withColumnRenamed", "drop", "join"}
    | {"group_by", "groupBy", "sort", "order_by", "sum", "avg", "min", "max", "count", "to_df"}
    | {"create_or_replace_view", "create_or_replace_temp_view", "use_schema", "use_database"}
)


def definitions_in(
    text: str, dialect: Dialect, database: str | None, schema: str | None
) -> Iterator[Declared]:
    for declared in routines_in(text, dialect, database, schema):
        if own := declared.routine.text:
            routine = declared.routine._replace(text=_storable(own, declared, dialect))
            declared = declared._replace(
                routine=routine, head=shape_of(declared.head, dialect.name)
            )
        yield declared


def is_sql(text: str) -> bool:
    return _SQL.match(text) is not None


def _storable(text: str, declared: Declared, dialect: Dialect) -> str:
    code = code_of(text, dialect)
    pairs = list(pairwise(code))
    if declared.routine.kind != "PROCEDURE":
        return shape_of(text, dialect.name)
    is_python = any((a.key, b.key) == ("LANGUAGE", "PYTHON") for a, b in pairs)
    body = next((b for a, b in pairs if a.key == "AS" and b.kind is Kind.STRING), None)
    if (
        is_python
        and body
        and (python := _masked_python(value_of(body.text, dialect.name), dialect))
    ):
        around = shape_of(f"{text[: body.start]} {_BODY} {text[body.end :]}", dialect.name)
        return around.replace(_BODY, with_value(body.text, python, dialect.name))
    # A literal may become a name only together with an argument, so the body is masked as called.
    name, arguments = declared.routine.name[-1], ", ".join(["'x'"] * declared.parameters)
    calls = f"CALL {name}(); CALL {name}({arguments})"
    own, found, _ = shape_of(f"{text}{_END}{calls}", dialect.name).rpartition(_END)
    return own if found else shape_of(text, dialect.name)


def _masked_python(source: str, dialect: Dialect) -> str | None:
    if len(source) > _MAX_PYTHON:
        return None
    try:
        tree = ast.parse(source.strip())
        return ast.unparse(_PythonMasker(tree, dialect).visit(tree))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


class _PythonMasker(ast.NodeTransformer):
    """SQL becomes its shape, names stay, and any other literal becomes an unknown variable."""

    def __init__(self, tree: ast.AST, dialect: Dialect) -> None:
        self._dialect = dialect.name
        given = [
            part
            for call in ast.walk(tree)
            if isinstance(call, ast.Call)
            and getattr(call.func, "attr", getattr(call.func, "id", "")) in _NAMING_METHODS
            for argument in (*call.args, *(keyword.value for keyword in call.keywords))
            for part in getattr(argument, "elts", [argument])
        ]
        variables = {node.id for node in given if isinstance(node, ast.Name)}
        self._names = {*given} | {
            node.value
            for node in ast.walk(tree)
            if isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "") in variables
        }

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if node.value is None or isinstance(node.value, bool):
            return node
        text = self._kept(node, node.value) if isinstance(node.value, str) else None
        return ast.Name("masked") if text is None else ast.Constant(text)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        whole = "".join(
            str(part.value) if isinstance(part, ast.Constant) else f"zzfield{at}zz"
            for at, part in enumerate(node.values)
        )
        text = self._kept(node, whole)
        if text is None:
            return ast.Name("masked")
        return ast.JoinedStr(
            [
                self.visit(node.values[int(piece)]) if at % 2 else ast.Constant(piece)
                for at, piece in enumerate(_FIELD.split(text))
            ]
        )

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.expr:
        return ast.FormattedValue(self.visit(node.value), -1, None)

    def _kept(self, node: ast.expr, text: str) -> str | None:
        if is_sql(text):
            # A space at the end matters to what is appended.
            return shape_of(text, self._dialect) + " " * text[-1].isspace()
        return storable_name(text) if node in self._names else None
