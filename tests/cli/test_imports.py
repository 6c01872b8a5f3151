import subprocess
import sys

import pytest

from collector.cli.app import SILENT_COMMANDS
from tests.api.calling import copies

# In one process, which is as strict as one for each command and much quicker.
RUN = """
import sys
from collector.cli import main
for words in sys.argv[1:]:
    sys.argv[1:] = words.split()
    try:
        main()
    except SystemExit as ended:
        assert not ended.code, words
print(*sys.modules, file=sys.stderr)
"""
ARGUMENTS = {"why": "a b", "trace": "id", "unused": "", "tag": "add a.id pii", "tagged": "pii"}
NOT_NEEDED = (
    *("alembic", "sqlglot", "fastapi", "starlette", "httpx", "psycopg", "jinja2"),
    *("structlog", "pydantic_settings", "apscheduler", "connectors"),
    "sqlalchemy.dialects.postgresql",
    *("collector.sync", "collector.analysis", "collector.workers"),
    "collector.exchange.openlineage",
)


@pytest.mark.slow
def test_a_question_imports_only_what_it_needs(empty_store, warehouse, tmp_path):
    store = empty_store("one")
    copies(warehouse, "a>b")
    warehouse.sync(store)
    commands = [
        f"{name} {ARGUMENTS.get(name, 'a')} --store sqlite:///{store.file}"
        for name in sorted(SILENT_COMMANDS)
    ]

    done = subprocess.run(
        [sys.executable, "-c", RUN, *commands], cwd=tmp_path, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    imported = set(done.stderr.split())
    assert "sqlalchemy" in imported and imported.isdisjoint(NOT_NEEDED), imported & {*NOT_NEEDED}


@pytest.mark.slow
def test_a_sync_of_exported_history_loads_no_warehouse_client(tmp_path):
    (tmp_path / "history.csv").write_text("query_text\ninsert into d.s.b select x from d.s.a\n")
    command = "sync --from history.csv --dialect snowflake --store sqlite:///lineage.db"

    done = subprocess.run(
        [sys.executable, "-c", RUN, command], cwd=tmp_path, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    imported = set(done.stderr.split())
    assert "connectors.files" in imported
    assert imported.isdisjoint(("httpx", "jinja2", "sqlglot", "connectors.snowflake.connector"))
