"""The package build, with a stand-in for npm that records its calls."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

# Each builds the package.
pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PAGE = "collector/api/built/index.html"
WORKING_NPM = """
echo "$1" >> ../calls
mkdir -p node_modules ../collector/api/built
touch node_modules/.package-lock.json
[ "$1" = ci ] || cp src/main.tsx ../collector/api/built/index.html
"""


@pytest.fixture
def project(tmp_path):
    for name in ("pyproject.toml", "hatch_build.py", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, tmp_path)
    for name in ("collector/__init__.py", "viewer/package-lock.json", "viewer/src/main.tsx"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("first")
    return tmp_path


def build(project, npm):
    """Returns the wheel, and what the build said."""
    tools = project / "tools"
    tools.mkdir(exist_ok=True)
    if npm:
        (tools / "npm").write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\n{npm}")
        (tools / "npm").chmod(0o755)
    done = subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "--target", "wheel"],
        cwd=project,
        env={**os.environ, "PATH": str(tools)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return zipfile.Path(next(project.glob("dist/*.whl"))), done.stderr


def test_the_wheel_carries_the_viewer_which_is_compiled_only_after_a_change(project):
    for _ in range(2):
        wheel, _ = build(project, WORKING_NPM)
        assert (wheel / PAGE).read_text() == "first"
    assert (project / "calls").read_text().split() == ["ci", "run"]

    (project / "viewer/src/main.tsx").write_text("second")
    wheel, _ = build(project, WORKING_NPM)
    assert (wheel / PAGE).read_text() == "second"
    assert (project / "calls").read_text().split() == ["ci", "run", "run"]


@pytest.mark.parametrize(
    ("npm", "cause"), [(None, "npm is not on PATH"), ("echo no registry; exit 1", "no registry")]
)
def test_a_missing_or_failing_npm_costs_only_the_viewer(project, npm, cause):
    wheel, said = build(project, npm)
    assert (wheel / "collector/__init__.py").exists()
    assert not (wheel / PAGE).exists()
    assert cause in said


def test_the_lock_file_holds_no_addresses():
    # npm writes funding links back on every install; `npm run tidy-lock` removes them.
    assert "://" not in (ROOT / "viewer/package-lock.json").read_text()
