"""Follows the Dockerfile without a container engine, in a scratch folder that stands for /."""

import json
import os
import re
import shutil
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

import httpx
import pytest

from tests.conftest import missing
from tests.faults.site import until
from tests.loopback import free_port

ROOT = Path(__file__).parents[2]
# The drivers take minutes to install, and have tests of their own.
EXTRAS = os.environ.get("LINEAGE_TEST_IMAGE_EXTRAS", "postgres")


def stages():
    """Each stage's instructions, as lists of arguments by keyword."""
    text = re.sub(r"(?m)^#.*\n", "", (ROOT / "Dockerfile").read_text()).replace("\\\n", "")
    found = []
    for keyword, arguments in re.findall(r"(?m)^([A-Z]+) (.*)", text):
        if keyword == "FROM":
            found.append({})
        found[-1].setdefault(keyword, []).append(arguments)
    return found


def copy_context(target):
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    patterns = [line for line in lines if not line.startswith("#")]

    def is_ignored(path):
        # The last pattern that matches decides. `*` does not cross a slash.
        relative = path.relative_to(ROOT).as_posix()
        for pattern in reversed(patterns):
            bare = pattern.removeprefix("!")
            depth_fits = bare.startswith("**/") or bare.count("/") == relative.count("/")
            if depth_fits and fnmatch(relative, bare):
                return not pattern.startswith("!")
        return False

    shutil.copytree(
        ROOT, target, ignore=lambda at, names: [n for n in names if is_ignored(Path(at, n))]
    )


def test_the_image_runs_as_a_numbered_user_without_the_build_tools():
    *_, final = stages()

    assert final["USER"] == ["10001:10001"]
    assert final["COPY"] == ["--from=build /opt/lineage /opt/lineage"]


@pytest.mark.timeout(900)
@pytest.mark.slow
def test_its_install_steps_command_and_health_check_work(tmp_path):
    _, build, final = stages()
    shutil.which("npm") or missing("Node")

    def moved(text):
        return text.replace("/opt/lineage", str(tmp_path / "opt"))

    copy_context(tmp_path / "src")
    # The real PATH has the tests' own environment, which the build must not lean on.
    (tools := tmp_path / "tools").mkdir()
    (tools / "python3").symlink_to(Path(sys.executable).resolve())
    path = os.pathsep.join([str(tools), str(Path(shutil.which("npm")).parent), os.defpath])
    building = {**os.environ, "PATH": path, "EXTRAS": EXTRAS, "PIP_COMPILE": "false"}
    # With them at hand, the build compiles the viewer without fetching its packages again.
    if (packages := ROOT / "viewer/node_modules").is_dir():
        (tmp_path / "src/viewer/node_modules").symlink_to(packages)
    for step in build["RUN"]:
        subprocess.run(moved(step), shell=True, cwd=tmp_path / "src", env=building, check=True)
    shutil.rmtree(tmp_path / "src")

    (data := tmp_path / "data").mkdir()
    (data / "job.sql").write_text("create table db.s.b as select id from db.s.a")
    (data / "lineage.yaml").write_text(
        "sources: {code: {type: files, dialect: snowflake, path: job.sql}}"
    )
    port = free_port()
    env = dict(moved(pair).removesuffix(":$PATH").split("=") for pair in final["ENV"][0].split())
    env |= {"LINEAGE_SERVER__HOST": "127.0.0.1", "LINEAGE_SERVER__PORT": str(port)}
    check = json.loads(final["HEALTHCHECK"][0].partition("CMD ")[2])

    def is_healthy():
        return subprocess.run(check, env=env, capture_output=True).returncode == 0

    assert not is_healthy()
    command = json.loads(final["ENTRYPOINT"][0]) + json.loads(final["CMD"][0])
    with (
        subprocess.Popen(command, cwd=data, env=env) as daemon,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client,
    ):
        try:
            until(is_healthy)
            edges = until(lambda: client.get("/api/v1/edges").json()["items"])
            script = re.search(r'<script[^>]* src="\.?([^"]+)"', client.get("/").text)
            assert script and client.get(script[1]).status_code == 200
        finally:
            daemon.terminate()
    assert {edge["target"]["name"] for edge in edges} == {"DB.S.B"}
    assert daemon.returncode == 0
