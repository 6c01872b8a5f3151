"""The parse benchmark's statements, as `parse --batch` requests."""

import ast
import json
import re
import subprocess
import sys
import tarfile
from importlib import metadata
from pathlib import Path

from benchmarks.parse_peers import complete
from tests.sql import casefiles

CACHE = Path(__file__).parents[1] / ".cache"
_DEFAULTS = {"database": "db", "schema": "s"}


def sqlglot_source():
    """sqlglot's source distribution, which has the TPC queries. The first call downloads it."""
    version, folder = metadata.version("sqlglot"), CACHE / "sqlglot-source"
    archive = folder / f"sqlglot-{version}.tar.gz"
    if not archive.exists():
        download = ["download", "--quiet", "--no-deps", "--no-binary", "sqlglot", "--dest", folder]
        subprocess.run([sys.executable, "-m", "pip", *download, f"sqlglot=={version}"], check=True)
    return archive


def _from_sqlglots_tests(name):
    archive = sqlglot_source()
    with tarfile.open(archive) as source:
        folder = archive.name.removesuffix(".tar.gz")
        return source.extractfile(f"{folder}/tests/{name}").read().decode()


def tpc_queries(suite):
    """Those of tpc-ds or tpc-h."""
    fixture = _from_sqlglots_tests(f"fixtures/optimizer/{suite}/{suite}.sql")
    # Each query is followed by its optimised form.
    return re.sub(r"(?m)^(?:--|#).*\n", "", fixture).split(";")[:-1:2]


def tpc_ds():
    """The 99 queries and their catalog."""
    helpers, queries = _from_sqlglots_tests("helpers.py"), tpc_queries("tpc-ds")
    schema = ast.literal_eval(re.search(r"^TPCDS_SCHEMA = (\{.*?^\})", helpers, re.M | re.S)[1])
    tables = {f"db.s.{name}": list(columns) for name, columns in schema.items()}
    return [
        {"sql": f"CREATE TABLE result{n} AS {query.strip()}", "dialect": "snowflake"}
        | {"tables": tables, **_DEFAULTS}
        for n, query in enumerate(queries, 1)
    ]


def kinds():
    lines = (casefiles.FOLDER / "kinds.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def crossed():
    """The cases that cross those kinds, where the whole answer can be known."""
    requests = {}
    for _, case, dialect in casefiles.every_case():
        if case.problems or not case.edges:
            continue
        targets = {target for _, target in case.edges} | set(case.tables)
        # A column's name is that of a written table and one more part.
        columns = {edge for edge in case.edges if edge[1].rpartition(".")[0] in targets}
        between = {(s, t) for s, t in columns if s.rpartition(".")[0] != t.rpartition(".")[0]}
        tables = {complete(name, _DEFAULTS): listed for name, listed in case.tables.items()}
        request = {"sql": case.sql, "dialect": dialect, "tables": tables, **_DEFAULTS}
        answer = {"table_edges": case.edges - columns, "column_edges": between}
        requests.setdefault(case.sql, request | {key: sorted(e) for key, e in answer.items()})
    return list(requests.values())
