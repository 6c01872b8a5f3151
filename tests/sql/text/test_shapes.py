import random

import pytest

from collector.analysis.sql.analyse import analyse
from collector.analysis.sql.lexer import Kind, tokens
from collector.analysis.sql.masking import mask, mentioned_names, shape_of, shapes
from collector.analysis.sql.masking.masker import SHAPE, Masker
from collector.dialects import DIALECTS
from collector.model.lookups import is_search
from collector.model.names import last_part
from collector.model.steps import Context
from collector.sync.preview import TypedCatalog, preview
from tests.sql.casefiles import every_case
from tests.sql.text.samples import CASES, SAMPLES, leaks

TABLES = {"d.s.t": ["a", "b"], "d.s.u": ["a", "b"]}
_TEMP = "create temp table w as select * from t; "
EVERY = CASES + [
    {"id": sql, "sql": sql, "dialect": dialect, "database": "d", "schema": "s", "tables": TABLES}
    for dialect, sql in SAMPLES
]
EVERY += [
    {"id": name, "sql": c.sql, "dialect": d, "database": "db", "schema": "s", "tables": c.tables}
    for name, c, d in every_case()
]


def reading(case, sql):
    """The steps, problem codes and every table that was looked up."""
    rules = DIALECTS[case["dialect"]]
    names = (case.get(key) and rules.typed(case[key]) for key in ("database", "schema"))
    context = Context(case["dialect"], *names)
    asked = set()

    class Watched(TypedCatalog):
        def get(self, name, /):
            asked.add(name)
            return super().get(name)

    found = analyse(sql, context, Watched(case.get("tables") or {}, context, case["sql"]))
    return found.steps, {problem.code for problem in found.problems}, asked


def test_a_shape_reads_to_the_same_steps_as_its_text_and_mentions_its_tables(share):
    for case in share(EVERY):
        shape, found = shape_of(case["sql"], case["dialect"]), reading(case, case["sql"])
        assert shape == case["sql"].strip() or reading(case, shape) == found, case["id"]
        # A search by prefix names no table. Sync answers it in the next round of parsing.
        tables = {last_part(name.name) for name in found[2] if not is_search(name)}
        assert tables <= mentioned_names(shape), case["id"]


def test_the_quick_paths_agree_with_reading_every_token(share):
    for case in share(EVERY):
        sql, dialect = case["sql"], case["dialect"]
        slow = by_tokens(sql, dialect)
        assert shape_of(sql, dialect) == shape_of(sql, dialect) == slow, case["id"]


def by_tokens(sql, dialect):
    return "".join(Masker.of(sql, dialect, SHAPE).chunks()).strip()


def learn(sql, dialect):
    """One reading makes the template, and two more note where the literals are."""
    for _ in range(3):
        shape_of(sql, dialect)


def forget():
    shapes._templates.clear()
    shapes._reruns.clear()


def test_a_shape_does_not_depend_on_the_strings_of_an_earlier_statement(share):
    for case in share(EVERY):
        sql, dialect = case["sql"], case["dialect"]
        for token in tokens(sql, dialect):
            if token.kind is Kind.STRING and token.text[0] == "'":
                other = f"{sql[: token.start]}'other'{sql[token.end :]}"
                for earlier, later in (sql, other), (other, sql):
                    forget()
                    shape_of(earlier, dialect)
                    assert shape_of(later, dialect) == by_tokens(later, dialect), case["id"]


def test_the_value_of_another_setting_than_the_search_path_is_masked():
    forget()
    shape_of("select set_config('search_path', 'shop', false)", "postgres")
    assert "hunter" not in shape_of("select set_config('app.key', 'hunter', false)", "postgres")


def test_other_hex_digits_anywhere_give_the_shape_that_they_give_alone(share):
    rng, digits = random.Random(0), "0123456789abcdef"
    for case in share(EVERY):
        sql, dialect = case["sql"], case["dialect"]
        places = [at for at, character in enumerate(sql) if character in digits]
        numerals = [at for at in places if sql[at].isdigit()]
        for at in rng.sample(places, min(2, len(places))) + numerals[:3]:
            other = sql[:at] + rng.choice(digits) + sql[at + 1 :]
            learn(sql, dialect)
            found = shape_of(other, dialect)
            forget()
            assert found == shape_of(other, dialect), (case["id"], at)


@pytest.mark.parametrize(
    ("dialect", "first", "second"),
    [
        ("snowflake", "select 12 from t", "select ab from t"),
        ("snowflake", "select ab from t", "select 12 from t"),
        ("snowflake", "select x from t1", "select x from t2"),
        ("snowflake", "select x, y from t group by 1", "select x, y from t group by 2"),
        ("snowflake", "select x from identifier('t1')", "select x from identifier('t2')"),
        ("snowflake", "select 1x1 from t", "select 0x1 from t"),
        ("snowflake", "select 'é', 12 from t", "select 'é', 1a from t"),
        ("postgres", "select $a$ 1 $a$ from t", "select $a$ 1 $b$ from t"),
    ],
)
def test_digits_that_matter_make_another_shape(dialect, first, second):
    learn(first, dialect)
    assert shape_of(second, dialect) == by_tokens(second, dialect) != shape_of(first, dialect)


def test_a_rerun_with_new_digits_in_its_literals_is_not_lexed(monkeypatch):
    text = "insert into t select x from u where day = '2026-{}' and n > {} /* run {} */"
    first = text.format("01-31", 10, "1a2b")
    learn(first, "snowflake")
    monkeypatch.setattr(shapes, "cut", None)
    assert shape_of(text.format("02-01", 99, "ff00"), "snowflake") == by_tokens(first, "snowflake")


@pytest.mark.parametrize(("dialect", "sql"), SAMPLES)
def test_data_neither_shows_nor_makes_a_new_shape(dialect, sql):
    shape = shape_of(sql, dialect)
    assert not leaks(shape) and not leaks(mask(sql, dialect))
    assert shape_of(sql.replace("hunter", "gatherer").replace("7731", "12"), dialect) == shape


@pytest.mark.parametrize(
    ("dialect", "template", "first", "second"),
    [
        ("snowflake", "insert into u select * from identifier('{}')", "t", "w"),
        ("snowflake", "insert into u select a, b from t group by {}", "1", "2"),
        ("snowflake", "set n = '{}'; insert into u select * from identifier($n)", "t", "w"),
        ("snowflake", "create table v as select * from t pivot (sum(b) for a in ({}))", "1", "2"),
        ("snowflake", "copy into u from 's3://lake/{}'", "a", "b"),
        ("snowflake", "copy into u from 's3://lake/token={}/'", "a", "b"),
        ("bigquery", "insert into u select a, b from team-{}.s.t", "1", "2"),
        ("bigquery", "execute immediate 'insert into u select * from {}'", "t", "w"),
        ("bigquery", _TEMP + "delete w where 1 = {}; insert u table w", "1", "0"),
        ("databricks", "create table v as select a:['{}'] from t", "x", "y"),
        ("databricks", "insert into u select * from identifier(r'{}')", "t", "w"),
    ],
)
def test_texts_with_other_lineage_have_other_shapes(dialect, template, first, second):
    one, other = template.format(first), template.format(second)
    assert preview(one, dialect, "d", "s", TABLES) != preview(other, dialect, "d", "s", TABLES)
    assert shape_of(one, dialect) != shape_of(other, dialect)


def test_a_doubled_quote_in_databricks_dynamic_sql_opens_a_literal():
    shape = shape_of("execute immediate 'select ''hunter'' from t'", "databricks")
    assert shape == r"execute immediate 'select \'?\' from t'"


def test_a_path_that_may_hold_a_credential_stays_a_path():
    shape = shape_of("copy into u from 's3://lake/token=hun/hunter/day=1/'", "snowflake")
    [[source, _]] = preview(shape, "snowflake", "d", "s", TABLES)["table_edges"]
    assert source.startswith("s3://lake/token=hidden_") and "/day=1" in source
    assert not leaks(shape)


def test_the_length_of_a_list_makes_no_new_shape():
    def texts(count):
        items = ", ".join(map(str, range(count)))
        rows = ", ".join(f"({i}, 'v', {'null' if i % 2 else -i})" for i in range(count))
        return f"select 1 from t where a in ({items})", f"insert into t values {rows}"

    for short, long in zip(texts(4), texts(5000), strict=True):
        assert shape_of(short, "snowflake") == shape_of(long, "snowflake")


def test_a_cut_off_text_keeps_a_shape_that_cannot_be_read():
    for tail in ("'hunter", "/* hunter", '"hunter', "$$hunter", "where a = ‘hunter’"):
        shape = shape_of(f"insert into u select a, b from t {tail}", "snowflake")
        result = preview(shape, "snowflake", "d", "s", TABLES)
        assert not leaks(shape) and result["problems"] and not result["table_edges"]


def test_a_bound_value_stays_only_where_it_is_a_name():
    sql = "insert into identifier(?) select f(?) from t where a = :p"

    shape = shape_of(f"execute immediate '{sql}' using 'u', 'hunter', 'hunter' as p", "databricks")

    assert shape.endswith("using 'u', '?', '?' as p")
