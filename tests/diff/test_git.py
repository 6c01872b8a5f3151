"""`--git`, and the CI recipe for SQL files."""

import json

import pytest

from tests.diff.recipes import run_recipe
from tests.diff.repositories import OPTIONS, RAW, Answer, commit, git, models, write

FILES = {"raw": RAW, **models(m="select a, b from t", n="select b from m")}


def contents(folder):
    return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in folder.rglob("*") if p.is_file()}


def test_nothing_is_written_and_no_hook_or_filter_runs(here, tmp_path):
    repository, mark = tmp_path / "repository", tmp_path / "ran"
    write(repository, {f"sql/{name}": text for name, text in FILES.items()})
    (repository / ".gitattributes").write_text("*.sql filter=spy export-ignore\n")
    commit(repository)
    for key in ("filter.spy.smudge", "filter.spy.clean", "core.fsmonitor"):
        git(repository, "config", key, f"touch {mark}; cat")
    hook = repository / ".git/hooks/post-checkout"
    write(hook.parent, {})
    hook.write_text(f"#!/bin/sh\ntouch {mark}\n")
    hook.chmod(0o755)
    write(repository / "sql", models(m="select a from t", untracked="select a from m"))
    before = contents(repository)

    done = here("diff", "--git", "HEAD", repository / "sql", *OPTIONS, "--format", "json", status=4)

    answer = Answer(json.loads(done.stdout))
    assert (answer.changes, answer.broken) == ({"removed m b", "added untracked"}, {"n"})
    assert contents(repository) == before
    assert not mark.exists()


def test_the_path_is_the_current_folder_and_may_be_new(here, tmp_path, monkeypatch):
    write(tmp_path, {"README.md": "Text"})
    commit(tmp_path)
    write(tmp_path / "sql", FILES)
    monkeypatch.chdir(tmp_path / "sql")

    assert "D.S.M: table added" in here("diff", "--git", "HEAD", *OPTIONS).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--git", "nowhere"], "has no ref nowhere"),
        (["--git=--help"], "has no ref --help"),
        (["--git", "HEAD", "absent"], "absent does not exist"),
        (["--git", "HEAD", ".", "."], "give two versions"),
        (["."], "give two versions"),
    ],
)
def test_mistakes_are_named(here, tmp_path, arguments, message):
    write(tmp_path, FILES)
    commit(tmp_path)

    assert message in here("diff", *arguments, *OPTIONS, status=2).stderr


def test_a_dbt_project_needs_both_versions_compiled(here, tmp_path):
    write(tmp_path, {"dbt_project.yml": "name: shop"})
    commit(tmp_path)
    manifest = {"metadata": {"adapter_type": "snowflake"}, "nodes": {}}
    write(tmp_path, {"target/manifest.json": json.dumps(manifest)})

    assert "dbt compile" in here("diff", "--git", "HEAD", status=2).stderr


@pytest.mark.slow
def test_the_recipe_for_sql_fails_and_comments(tmp_path):
    repository = tmp_path / "repository"
    write(repository, FILES)
    base = commit(repository)
    write(repository, models(m="select a from t"))
    commit(repository)

    statuses, comment = run_recipe("sql.yml", repository, base, tmp_path / "runner")

    assert statuses == {"Compare": 4, "Comment": 0}
    assert (
        "| `SHOP.PUBLIC.N` | `needs SHOP.PUBLIC.M.B, which the change removes` | `n.sql:2` |"
        in comment
    )
