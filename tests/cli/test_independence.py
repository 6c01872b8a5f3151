"""Commands that must work although something beside them is wrong, off or read-only."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from collector.store.store import Store
from tests.harness import edges

FILES = {"type": "files", "dialect": "snowflake", "path": "history.jsonl"}
WAREHOUSE = {"type": "snowflake", "account": "acme-prod", "user": "u", "token": {"env": "UNSET"}}
RELEASED = Path(__file__).parents[1] / "store/released/0002.sql"
# Root may write anywhere, so the command runs as another user. That user may not be able to read
# Python's own files, so a first run on a copy of the store loads them.
AS_A_USER = """
import contextlib, os, shutil, sys
from collector.cli import main
copy = shutil.copy("lineage.db", sys.argv[1])
sys.argv[1:] = ["status", "--store", f"sqlite:///{copy}"]
with contextlib.suppress(SystemExit), contextlib.redirect_stdout(open(os.devnull, "w")):
    main()
if os.getuid() == 0:
    os.setgid(65534), os.setuid(65534)
sys.argv[1:] = ["status"]
main()
"""


def configure(folder, **sources):
    row = {"query_id": "1", "query_text": "create table d.s.b as select id from d.s.a"}
    (folder / "history.jsonl").write_text(json.dumps(row))
    (folder / "lineage.yaml").write_text(json.dumps({"sources": sources}))


@pytest.mark.parametrize("enabled", [True, False])
@pytest.mark.parametrize("mistake", [{"warehose": "w"}, {"role": {"env": "UNSET"}}, {"port": "x"}])
def test_a_wrong_source_neither_blocks_files_nor_moves_their_assets(
    here, tmp_path, mistake, enabled
):
    configure(tmp_path, prod=WAREHOUSE | mistake | {"enabled": enabled}, exports=FILES)

    said = here("sync", status=2 if enabled else 0)

    assert ("sources.prod" in said.stderr) == enabled
    with Store(f"sqlite:///{tmp_path}/lineage.db") as store:
        assert edges(store)["D.S.A", "D.S.B"]["source"]["namespace"] == "snowflake://acme-prod"
    here("sync", "exports")
    here("sync", "--from", "history.jsonl", "--dialect", "snowflake")
    assert "1 row, 1 understood" in here("check", status=2 if enabled else 0).stdout


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.slow
def test_status_reads_a_store_in_a_read_only_folder(here, monkeypatch, tmp_path, released):
    with TemporaryDirectory() as name:
        folder = Path(name)
        monkeypatch.chdir(folder)
        if released:
            with closing(sqlite3.connect("lineage.db")) as db:
                db.execute("PRAGMA journal_mode = WAL")
                db.executescript(RELEASED.read_text())
        else:
            configure(folder, exports=FILES)
            here("sync")
        before = sorted(folder.iterdir())
        folder.chmod(0o555)

        done = subprocess.run(
            [sys.executable, "-c", AS_A_USER, tmp_path], capture_output=True, text=True, check=False
        )

        assert done.returncode == 0, done.stderr
        assert "succeeded" in done.stdout and sorted(folder.iterdir()) == before
