"""Runs the steps of a CI recipe as a runner would, with a stand-in for `gh`."""

import os
import subprocess
import sys
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
QUIET_DBT = {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "DBT_VERSION_CHECK": "false",
}


def run_recipe(name, repository, base, temp):
    """Each step's exit status, and the comment that was posted."""
    temp.mkdir()
    (temp / "gh").write_text(
        '#!/bin/sh\n[ "$1 $2 $3 $4" = "pr comment 7 --body-file" ] && cp "$5" ~/posted\n'
    )
    (temp / "gh").chmod(0o755)
    folders = (temp, Path(sys.executable).parent, ROOT / ".venv-dbt/bin", os.environ["PATH"])
    environment = {"PATH": os.pathsep.join(map(str, folders)), "HOME": str(temp), **QUIET_DBT}
    environment |= {"RUNNER_TEMP": str(temp), "BASE": base, "PULL_REQUEST": "7"}
    steps = yaml.safe_load((ROOT / "docs/ci" / name).read_text())["jobs"]["diff"]["steps"]
    statuses = {
        step["name"]: subprocess.run(
            ["bash", "-ec", step["run"]], cwd=repository, env=environment
        ).returncode
        for step in steps
        if "run" in step and step["name"] != "Install"
    }
    return statuses, (temp / "posted").read_text()
