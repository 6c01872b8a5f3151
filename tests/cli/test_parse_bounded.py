"""Huge statements are exact, and those past a limit cost nothing but their own answer."""

import json

import pytest

T, U = "d.s.t", "d.s.u"
WIDE = [f"c{i}" for i in range(2000)]


def chained(count, step):
    ctes = [f"q{i} as ({step.format(f'q{i - 1}' if i else 't')})" for i in range(count)]
    return f"create table u as with {', '.join(ctes)} select * from q{count - 1}"


def copies(*columns):
    return sorted([f"{T}.{column}", f"{U}.{column}"] for column in columns)


def request(name, sql, dialect="databricks"):
    tables = {T: WIDE if name == "wide" else ["a", "b"], U: ["a", "b"]}
    names = {"dialect": dialect, "database": "d", "schema": "s", "tables": tables}
    return json.dumps({"id": name, "sql": sql, **names}) + "\n"


def answers(lineage, requests, *options):
    done = lineage("parse", "--batch", "-", *options, stdin="".join(requests))
    return {result["id"]: result for result in map(json.loads, done.stdout.splitlines())}


@pytest.mark.slow
def test_huge_statements_are_exact(lineage):
    rows = ", ".join(f"({i}, 'a value that is number {i:018}')" for i in range(100_000))
    assert len(rows) > 5_000_000
    items = ", ".join(map(str, range(50_000)))
    joined = "select x.a, y.b from {0} x join {0} y on x.a = y.a"
    both = copies("a", "b")
    cases = {
        "wide": (chained(10, f"select {', '.join(WIDE)} from {{}}"), copies(*WIDE)),
        "long": (chained(200, "select a, b from {}"), both),
        "doubling": (chained(40, joined), both),
        "unions": ("insert into u " + " union all ".join(["select a, b from t"] * 500), both),
        "in list": (f"insert into u select a, b from t where a in ({items})", both),
        "values": (f"insert into u values {rows}", []),
    }
    results = answers(lineage, [request(name, sql) for name, (sql, _) in cases.items()])
    for name, (_, edges) in cases.items():
        assert results[name]["problems"] == [], name
        assert results[name]["column_edges"] == edges, name
        assert results[name]["table_edges"] == ([[T, U]] if edges else []), name


@pytest.mark.slow
def test_a_statement_past_a_limit_is_a_named_problem_and_the_next_is_served(lineage):
    deep = "insert into u select " + "(" * 50_000 + "a" + ")" * 50_000 + ", b from t"
    large = "insert into u select a, b from t where a = '" + "x" * 17_000_000 + "'"
    requests = [request("deep", deep), request("large", large)]
    results = answers(lineage, [*requests, request("next", "insert into u select a, b from t")])
    assert [problem["code"] for problem in results["deep"]["problems"]] == ["too_deep"]
    assert [problem["code"] for problem in results["large"]["problems"]] == ["too_large"]
    assert results["deep"]["table_edges"] == results["large"]["table_edges"] == []
    assert results["next"]["column_edges"] == copies("a", "b")


@pytest.mark.slow
def test_the_settings_limit_time_and_memory(lineage, tmp_path):
    heavy = "insert into u " + " union all ".join(["select a + 1, b from t"] * 300_000)
    requests = [request("heavy", heavy), request("next", "insert into u select a, b from t")]
    limits = {
        "timeout": "{timeout: 1s, memory_mb: 8000}",
        "out_of_memory": "{timeout: 5m, memory_mb: 120}",
    }
    for code, parsing in limits.items():
        (tmp_path / "limits.yaml").write_text(f"parsing: {parsing}")
        results = answers(lineage, requests, "--config", "limits.yaml")
        assert [problem["code"] for problem in results["heavy"]["problems"]] == [code]
        assert results["next"]["column_edges"] == copies("a", "b")
