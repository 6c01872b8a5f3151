"""BigQuery's schema files, in JSON or YAML, as tables with columns."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any, NamedTuple, TypeGuard

from collector.model.plugin import Column, InputError
from connectors.files.decoding import TextFile
from connectors.files.path_rule import Parts, PathRule
from connectors.files.repository.projects import load

SUFFIXES = (".json", ".yaml", ".yml")
_HEAD = 1 << 14
_FIELDS = re.compile(r"""(?m)"fields"\s*+:\s*+\[|^\s*+fields:|\A\s*+\[\s*+\{|^- ++\w++:""")
_HISTORY = re.compile(r'(?i)"(?:query|query_text|statement_text|job_id|column_name)"\s*+:')
_SCHEMA_IN_NAME = re.compile(r"(?i)(?:^|[._-])schema$")
_MOST_FIELDS = 100_000
_TYPE = re.compile(
    r"(?i)(?:STRING|BYTES|INTEGER|INT64|FLOAT(?:64)?|(?:BIG)?(?:NUMERIC|DECIMAL)|BOOL(?:EAN)?|DATE"
    r"|TIME(?:STAMP)?|DATETIME|GEOGRAPHY|JSON|RECORD|STRUCT|INTERVAL|RANGE|ARRAY)\b"
)


class SchemaFile(NamedTuple):
    # None if neither the file nor its path names the table.
    table: Parts | None
    columns: tuple[Column, ...]


def read_schema(file: TextFile, rule: PathRule | None, below: Path | None) -> SchemaFile | None:
    """None for any other file. `below` is the folder of schema files, if the user named one."""
    try:
        head = file.head(_HEAD)
        data = load(file) if _FIELDS.search(head) and not _HISTORY.search(head) else None
    except InputError:
        return None
    table = data if isinstance(data, dict) else {"fields": data}
    schema = table.get("schema", table)
    fields = schema.get("fields") if isinstance(schema, dict) else schema
    if not _are_fields(fields):
        return None
    budget = iter(range(_MOST_FIELDS))
    try:
        columns = tuple(Column(str(field["name"]), _type(field, budget)) for field in fields)
    except RecursionError:
        raise InputError(f"{file.path} has too many fields, or nests them too deeply.") from None
    return SchemaFile(_stated(table) or _named(file.path, rule, below), columns)


def _are_fields(fields: Any) -> TypeGuard[list[dict[str, Any]]]:
    return (
        isinstance(fields, list)
        and all(isinstance(field, dict) and field.get("name") for field in fields)
        and any(_TYPE.match(str(field.get("type")).strip()) for field in fields)
    )


def _type(field: dict[str, Any], budget: Iterator[int]) -> str | None:
    # YAML's aliases can make a short file stand for endless fields.
    if next(budget, None) is None:
        raise RecursionError
    type_ = field.get("type") and str(field["type"]).strip().upper()
    if _are_fields(inner := field.get("fields")):
        members = (f"{each['name']} {_type(each, budget)}" for each in inner)
        type_ = f"STRUCT<{', '.join(members)}>"
    return f"ARRAY<{type_}>" if type_ and str(field.get("mode")).upper() == "REPEATED" else type_


def _stated(table: dict[str, Any]) -> Parts | None:
    """As `bq show` prints it."""
    match table.get("tableReference"):
        case {"projectId": str(project), "datasetId": str(dataset), "tableId": str(name)}:
            return project, dataset, name
    return None


def _named(path: Path, rule: PathRule | None, below: Path | None) -> Parts | None:
    stem = _SCHEMA_IN_NAME.sub("", path.stem)
    # The rule's own file name is either the table's, or the same for all tables.
    fits = rule and "." not in stem and bool(stem) == ("{" in PurePath(rule.text).name)
    if rule and fits and (parts := rule.beside(path.absolute(), stem)):
        return parts
    folders = path.relative_to(below).parts[:-1] if below and "." not in stem else ()
    names = [*folders, *filter(None, stem.split("."))]
    if len(names) < (1 if below else 2):
        return None
    database, schema = [None, None, *names][-3:-1]
    return database, schema, names[-1]
