"""Reads the manual's examples, and runs them in a shell as a reader would.

A `console` block is run: `$ ` starts a command, and the lines below it are its output. A line `…`
stands for any lines. A command must succeed, unless it ends in a comment such as `# exits with 4`.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
HOW_TOS = sorted((ROOT / "docs/how-to").glob("*.md"))
GUIDES = [ROOT / "README.md", ROOT / "docs/tutorial.md", *HOW_TOS]

_END = "\x1e"
# Dates, times, durations and ports differ from run to run.
_VARYING = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.]+Z)?|\b\d+\.\d s\b|127\.0\.0\.1:\d+")


class Example(NamedTuple):
    command: str
    shown: str
    # Where `shown` starts in the page.
    start: int

    @property
    def status(self):
        stated = re.search(r"# exits with (\d+)$", self.command)
        return int(stated[1]) if stated else 0


def blocks(page, language):
    return list(re.finditer(rf"(?ms)^```{language}\n(.*?)^```", page.read_text()))


def examples(page):
    return [
        Example(found[1], found[2], block.start(1) + found.start(2))
        for block in blocks(page, "console")
        for found in re.finditer(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block[1])
    ]


def matches(shown, printed):
    lines = _VARYING.sub("*", shown).splitlines(keepends=True)
    pattern = "".join(r"(?:.*\n)*" if line == "…\n" else re.escape(line) for line in lines)
    return re.fullmatch(pattern, _VARYING.sub("*", printed)) is not None


def run(commands, folder, env=None):
    """Each command's output and exit status. They share one shell, so that `cd` lasts."""
    script = "".join(f"{command}\necho {_END}$?{_END}\n" for command in commands)
    environment = {
        **{name: value for name, value in os.environ.items() if not name.startswith("LINEAGE_")},
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "COLUMNS": "80",
        "PYTHONUNBUFFERED": "1",
        "GIT_CONFIG_GLOBAL": os.devnull,
        **{f"GIT_{who}_NAME": "test" for who in ("AUTHOR", "COMMITTER")},
        "EMAIL": "test@example.com",
        **(env or {}),
    }
    printed = subprocess.check_output(
        ["bash", "-c", script],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stderr=subprocess.STDOUT,
        text=True,
    )
    parts = re.split(rf"{_END}(\d+){_END}\n", printed)
    return list(zip(parts[:-1:2], map(int, parts[1::2]), strict=True))


def follow(page, folder, env=None):
    """Runs the page's examples. With REWRITE_DOCS set, output that differs is put in the page."""
    steps = examples(page)
    results = run([step.command for step in steps], folder, env)
    differing = []
    for step, (printed, status) in zip(steps, results, strict=True):
        assert status == step.status, f"$ {step.command}\n{printed}"
        if not matches(step.shown, printed):
            differing.append((step, printed))
    if os.environ.get("REWRITE_DOCS"):
        text = page.read_text()
        for step, printed in reversed(differing):
            text = text[: step.start] + printed + text[step.start + len(step.shown) :]
        page.write_text(text)
    assert steps
    assert not differing, "".join(
        f"\n$ {step.command}\n{step.shown}--- but it prints:\n{printed}"
        for step, printed in differing
    )
