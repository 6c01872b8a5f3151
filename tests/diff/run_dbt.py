"""Runs in dbt's own environment. Compiles each project given, then builds it afresh."""

import os
import shutil
import sys
from pathlib import Path

from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.cli.main import dbtRunner


def run(*command):
    done = dbtRunner().invoke(
        [*command, "--no-version-check", "--log-level-file", "none", "--profiles-dir", "."]
    )
    assert done.exception is None, done.exception
    return done


for project in sys.argv[1:]:
    os.chdir(project)
    assert run("compile").success
    # The comparison must see only what is known before the build.
    shutil.copytree("target", "building")
    Path("built").write_text(str(run("build", "--target-path", "building").success))
    DuckDBConnectionManager.close_all_connections()
