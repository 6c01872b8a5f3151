"""For edits to a project on DuckDB, `diff` says that something breaks exactly when dbt fails."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.conftest import missing
from tests.diff.recipes import QUIET_DBT, ROOT, run_recipe
from tests.diff.repositories import Answer, commit

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
PYTHON = ROOT / ".venv-dbt/bin/python"
ORDERS, CUSTOMERS = "models/stg_orders.sql", "models/stg_customers.sql"
# A file, a piece of it, and what replaces that piece.
EDITS = {
    "nothing reads it": [(ORDERS, "    amount * 0.1 as fee,\n", "")],
    "a literal": [(ORDERS, "0.2", "0.25")],
    "a filter": [("models/paid.sql", "'paid'", "'open'")],
    "a harmless new column": [(ORDERS, "    note\n", "    note, 1 as extra\n")],
    "a seed's spare column": [("seeds/raw_customers.csv", "phone", "mobile")],
    "a mended rename": [(ORDERS, "as net", "as rest"), ("models/largest.sql", "net", "rest")],
    "through stars": [(ORDERS, "    amount,\n", "    amount as price,\n")],
    "an unused column of a CTE": [(ORDERS, "as tax", "as vat")],
    "only filters": [(ORDERS, "    status,\n", "")],
    "only orders": [(ORDERS, "as net", "as rest")],
    "only joins": [(ORDERS, "    customer_id,\n", "    customer_id as buyer_id,\n")],
    "only excluded": [(ORDERS, "as gross", "as full_price")],
    "a generic test": [(CUSTOMERS, "as nickname", "as short_name")],
    "a singular test": [(ORDERS, "as label", "as title")],
    "a snapshot's time": [(CUSTOMERS, "updated_at\n", "updated_at as seen_at\n")],
    "a contract": [("models/order_ids.sql", " from", ", note from")],
    "a union of stars": [("models/places.sql", "total", "total, 1 as extra")],
    "an ambiguous name": [(ORDERS, "    note\n", "    note, 'x' as name\n")],
    "a seed's column": [("seeds/raw_orders.csv", "note", "remark")],
}
# The first of them are harmless.
BUILDS = [True] * 6 + [False] * (len(EDITS) - 6)


def seeded_edit(seed):
    """Drops or renames a random column of a staging model, or adds one under a name in use."""
    chance = random.Random(seed)
    file = chance.choice([ORDERS, CUSTOMERS])
    lines = (HERE / "dbt_project" / file).read_text().splitlines(keepends=True)
    line = chance.choice([line for line in lines if line.endswith(",\n")])
    added = chance.choice(["net", "amount"] if file == CUSTOMERS else ["letters", "name"])
    renamed = line.removesuffix(",\n").partition(" as ")[0] + " as renamed,\n"
    return [(file, line, chance.choice(["", renamed, f"{line}    1 as {added},\n"]))]


EDITS |= {f"seed {seed}": seeded_edit(seed) for seed in range(8)}


def edited(folder, edits):
    shutil.copytree(HERE / "dbt_project", folder, dirs_exist_ok=True)
    for file, old, new in edits:
        text = (folder / file).read_text()
        assert old in text
        (folder / file).write_text(text.replace(old, new, 1))
    return folder


def build(*projects):
    if not PYTHON.exists():
        missing("dbt's environment")
    environment = {"HOME": str(projects[0]), **QUIET_DBT}
    command = [PYTHON, HERE / "run_dbt.py", *projects]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return [(project / "built").read_text() == "True" for project in projects]


@pytest.mark.timeout(1800)
def test_diff_says_breaks_exactly_when_dbt_build_fails(here, tmp_path):
    base = edited(tmp_path / "base", [])
    heads = [edited(tmp_path / str(at), edits) for at, edits in enumerate(EDITS.values())]

    base_builds, *builds = build(base, *heads)

    assert base_builds
    assert builds[: len(BUILDS)] == BUILDS
    answers = {}
    for name, head, does_build in zip(EDITS, heads, builds, strict=True):
        done = here("diff", base, head, "--format", "json", status=0 if does_build else 4)
        answers[name] = Answer(json.loads(done.stdout))
        assert answers[name].blind == "", name
    [broken] = answers["only orders"]["broken"]
    assert (broken["file"], broken["line"]) == ("models/largest.sql", 4)
    assert answers["a literal"].affected == {"orders": "tax", "public_orders": "tax"}

    edited(heads[0], EDITS["a literal"])
    assert "Run `dbt compile` again" in here("diff", base, heads[0], "--format", "json").stdout


def test_the_recipe_for_dbt_fails_and_comments(tmp_path):
    if not PYTHON.exists():
        missing("dbt's environment")
    repository = edited(tmp_path / "repository", [])
    base = commit(repository)
    commit(edited(repository, EDITS["only orders"]))

    statuses, comment = run_recipe("dbt.yml", repository, base, tmp_path / "runner")

    assert statuses == {"Compile both versions": 0, "Compare": 4, "Comment": 0}
    assert "`models/largest.sql:4`" in comment
