"""Reads the `.cases` files, whose format cases/README.md describes."""

import re
from dataclasses import dataclass, field
from pathlib import Path

FOLDER = Path(__file__).parent / "cases"
DIALECTS = {"sf": "snowflake", "bq": "bigquery", "dbx": "databricks"}
DIALECTS |= {"pg": "postgres", "rs": "redshift", "duck": "duckdb", "trino": "trino"}


@dataclass
class Case:
    name: str
    dialects: list
    tables: dict
    sql: str = ""
    edges: set = field(default_factory=set)
    indirect: set | None = None
    details: set = field(default_factory=set)
    fields: set | None = None
    files: set | None = None
    problems: set = field(default_factory=set)


def plain(name):
    return name.lower().replace('"', "").replace("`", "")


def short(name):
    return re.sub(r"^(@?)db\.(s\.)?(?!.*/)", r"\1", plain(name))


def read(path):
    cases, tables = [], {}
    for line in path.read_text().splitlines():
        sign, rest = line[:2], line[2:]
        if sign == "@ ":
            found = re.findall(r"(\S+)\((.*?)\)", rest)
            tables = tables | {name: columns.split(", ") for name, columns in found}
        elif sign == ": ":
            name, columns = rest.split(" ", 1)
            tables = tables | {name: dict(c.split(" ", 1) for c in columns.split("; "))}
        elif sign == "# ":
            name, dialects = rest.split(" | ")
            cases.append(Case(name, [DIALECTS[d] for d in dialects.split()], tables))
        elif sign in _EXPECTATIONS:
            _EXPECTATIONS[sign](cases[-1], rest)
        elif cases:
            cases[-1].sql += line + "\n"
    return cases


def _edges(case, text):
    tables, _, columns = text.lower().partition(": ")
    target, sources = tables.split(" <- ")
    case.edges |= {(source, target) for source in sources.split() if source != target}
    for column in filter(None, columns.split("; ")):
        name, origins = column.split(" = ")
        case.edges |= {(origin, f"{target}.{name}") for origin in origins.split()}


def _indirect(case, text):
    groups = (group.split() for group in text.split("; ") if group != "none")
    case.indirect = {(kind, column) for kind, *columns in groups for column in columns}


def _pairs(text):
    items = (item.split(" = ") for item in text.split("; ") if item != "none")
    return {(source, target) for target, sources in items for source in sources.split()}


_EXPECTATIONS = {
    ". ": lambda case, text: setattr(case, "fields", _pairs(text)),
    "/ ": lambda case, text: setattr(case, "files", _pairs(text.lower())),
    "> ": _edges,
    "~ ": _indirect,
    "= ": lambda case, text: case.details.add(text.lower()),
    "! ": lambda case, text: case.problems.update(text.split()),
}


def every_case():
    """Each case in each of its dialects, with an id."""
    for path in sorted(FOLDER.glob("*.cases")):
        for case in read(path):
            for dialect in case.dialects:
                yield f"{path.stem}: {case.name} [{dialect}]", case, dialect


def edges_of(result):
    edges = result["table_edges"] + result["column_edges"] + result["in_table_edges"]
    return {(short(source), short(target)) for source, target in edges}


def _with_path(name):
    """A field's own name keeps its case."""
    table, column, *path = re.sub(r"(?i)^(@?)db\.s\.", r"\1", name).split(".")
    return ".".join([plain(table), plain(column), *path])


def differences(case, result):
    """How a `parse --batch` result departs from the case's answer."""
    edges = edges_of(result)
    indirect = {(kind, short(column)) for column, _, kind in result["indirect_edges"]}
    wanted_indirect = indirect if case.indirect is None else case.indirect
    details = {
        f"{short(d['target'])} {d['transformation']} {d['expression'] or ''}".lower().strip()
        for d in result["column_details"]
    }
    codes = {problem["code"] for problem in result["problems"]}
    fields = {(_with_path(source), _with_path(target)) for source, target in result["field_edges"]}
    files = {(short(source), short(target)) for source, target in result["file_edges"]}
    found = {
        "fields": None if case.fields is None else fields ^ case.fields,
        "files": None if case.files is None else files ^ case.files,
        "wrong": (edges - case.edges) | (indirect - wanted_indirect),
        "missing": (case.edges - edges) | (wanted_indirect - indirect),
        "details": details if case.details - details else None,
        "problems": (result["problems"] or ["none"]) if codes != case.problems else None,
    }
    return {kind: values for kind, values in found.items() if values}
