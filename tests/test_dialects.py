"""A dialect is one module, and no other code asks which dialect it has."""

import ast
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from collector.analysis.sql.statements.dispatch import READERS
from collector.analysis.sql.syntax.repairs import repairs_of
from collector.dialects import DIALECTS, Dialect

ROOT = Path(__file__).parent.parent
CONSTANTS = {name.upper() for name in DIALECTS}


def is_dialect(node):
    """Whether the expression is a dialect's name or constant, or a collection that holds one."""
    match node:
        case ast.Constant(value=str(text)):
            return text in DIALECTS
        case ast.Name(id=name):
            return name in CONSTANTS
        case ast.Attribute(value=value, attr=attribute):
            return attribute in CONSTANTS or (attribute == "name" and is_dialect(value))
        case ast.Tuple(elts=items) | ast.List(elts=items) | ast.Set(elts=items):
            return any(map(is_dialect, items))
    return False


def is_name_test(node):
    match node:
        case ast.Compare(left=left, comparators=others):
            return any(map(is_dialect, (left, *others)))
        case ast.Dict(keys=keys):
            return any(map(is_dialect, keys))
        case ast.MatchValue(value=key) | ast.Subscript(slice=key):
            return is_dialect(key)
        case ast.Call(func=ast.Attribute(attr="startswith" | "fromkeys" | "get"), args=[key, *_]):
            return is_dialect(key)
        case ast.Tuple(elts=items) | ast.List(elts=items) | ast.Set(elts=items):
            return len({ast.dump(item) for item in items if is_dialect(item)}) > 1
    return False


def name_tests(source):
    return sorted({node.lineno for node in ast.walk(ast.parse(source)) if is_name_test(node)})


@pytest.mark.slow
def test_no_code_asks_for_a_dialect_by_name():
    allowed = [ROOT / "collector/dialects", *(ROOT / "connectors" / name for name in DIALECTS)]
    found = [
        f"{path.relative_to(ROOT)}:{line}"
        for package in ("collector", "connectors")
        for path in sorted((ROOT / package).rglob("*.py"))
        if not any(map(path.is_relative_to, allowed))
        for line in name_tests(path.read_text(encoding="utf-8"))
    ]
    assert not found, f"ask for a trait of collector/dialects/traits instead: {found}"


@pytest.mark.parametrize(
    "source",
    [
        "dialect != 'snowflake'",
        "dialect.name in ('bigquery', 'other')",
        "dialect is BIGQUERY",
        "dialect is dialects.BIGQUERY",
        "name == DATABRICKS.name",
        "{'snowflake': 1}",
        "{SNOWFLAKE: 1}",
        "DIALECTS['snowflake']",
        "namespace.startswith('bigquery')",
        "NAMES = ['snowflake', 'bigquery']",
        "match name:\n case 'databricks': pass",
    ],
)
def test_each_kind_of_name_test_is_found(source):
    assert name_tests(source)


@pytest.mark.parametrize("name", DIALECTS)
def test_the_readers_and_repairs_that_a_dialect_names_exist(name):
    assert set(DIALECTS[name].statements.readers.values()) <= READERS.keys()
    assert DIALECTS[name].grammar.repairs.keys() <= repairs_of(name).rules.keys()


def test_a_plugin_can_make_a_dialect_from_its_name_rules_alone():
    own = Dialect("own", "own://default", ("own",), '"', "lower", True, False, "tmp")
    assert own.parse('Shop."Raw".Orders').name == "shop.Raw.orders"
    assert own in {own}


def test_the_plugin_module_does_not_load_sqlglot():
    code = "import sys, collector.model.plugin; sys.exit('sqlglot' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


MADE_UP = """
from collector.dialects.dialect import Dialect

MINNOW = Dialect("minnow", "minnow://default", ("minnow",), '"', "lower", quotes_keep_case=True)
"""
# In standard SQL a backslash escapes nothing, so the first string ends before the comma.
QUERY = r"""SELECT id, 'C:\' AS drive, "Total" FROM Shop.Raw.Orders WHERE pin = 'it''s secret'"""


@pytest.fixture(scope="module")
def with_minnow(tmp_path_factory):
    """Runs Python in a copy of the source that has one more file."""
    home = tmp_path_factory.mktemp("minnow")
    shutil.copytree(ROOT / "collector", home / "collector", ignore=shutil.ignore_patterns("built"))
    (home / "collector/dialects/minnow.py").write_text(MADE_UP)

    def run(*arguments, files=None):
        for name, text in (files or {}).items():
            (home / name).write_text(text)
        environment = {**os.environ, "PYTHONPATH": str(home)}
        done = subprocess.run(
            [sys.executable, *arguments], cwd=home, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.mark.slow
def test_one_new_module_parses(with_minnow):
    script = f"CREATE TABLE Shop.Mart.Daily AS {QUERY}; UNDROP TABLE shop.raw.old"
    command = ("parse", "job.sql", "--dialect", "minnow", "--format", "json")
    result = json.loads(with_minnow("-m", "collector", *command, files={"job.sql": script}))
    assert result["column_edges"] == [
        ["shop.raw.orders.Total", "shop.mart.daily.Total"],
        ["shop.raw.orders.id", "shop.mart.daily.id"],
    ]
    # UNDROP is another dialect's statement.
    assert [problem["code"] for problem in result["problems"]] == ["parse_error"]


def test_one_new_module_masks(with_minnow):
    code = f"from collector.analysis.sql.masking import mask; print(mask({QUERY!r}, 'minnow'))"
    masked = 'SELECT id, ? AS drive, "Total" FROM Shop.Raw.Orders WHERE pin = ?'
    assert with_minnow("-c", code).strip() == masked


@pytest.mark.slow
def test_one_new_module_syncs(with_minnow):
    rows = [
        {"sql": f"CREATE TEMP TABLE shop.mart.work AS {QUERY}"},
        {"sql": 'CREATE TABLE shop.mart.daily AS SELECT "Total" AS total FROM shop.mart.work'},
        {"sql": "CREATE TABLE shop.mart.never AS SELECT id FROM shop.raw.orders", "state": "error"},
    ]
    history = "".join(
        json.dumps({"state": "ok", "session": "1", "ended": f"2026-03-01 10:0{n}:00", **row}) + "\n"
        for n, row in enumerate(rows)
    )
    store = ("--store", "sqlite:///minnow.db")
    command = ("sync", "--from", "history.jsonl", "--dialect", "minnow", *store)
    with_minnow("-m", "collector", *command, files={"history.jsonl": history})
    exported = with_minnow("-m", "collector", "export", "--format", "json", *store)
    ends = [(*e["source"].values(), *e["target"].values()) for e in json.loads(exported)["items"]]
    orders, daily = ("minnow://default", "shop.raw.orders"), ("minnow://default", "shop.mart.daily")
    assert ends == [(*orders, *daily), (*orders, "Total", *daily, "total")]
    assert "secret" not in exported


@pytest.mark.slow
def test_one_new_module_reads_python_jobs(with_minnow):
    job = 'spark.sql("CREATE TABLE shop.mart.daily AS SELECT id FROM shop.raw.orders")'
    command = ("parse", "job.py", "--dialect", "minnow", "--format", "json")
    result = json.loads(with_minnow("-m", "collector", *command, files={"job.py": job}))
    assert result["column_edges"] == [["shop.raw.orders.id", "shop.mart.daily.id"]]
