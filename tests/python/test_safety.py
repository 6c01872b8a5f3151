import pytest

from collector.sync.preview import preview
from tests.python.test_cases import TABLES, cases

LAST = "\nspark.sql('create table t as select id from orders')"


def read(code, dialect="databricks"):
    return preview(code, dialect, "db", "s", TABLES, "python")


def test_nothing_is_run(tmp_path):
    witness = tmp_path / "ran"
    read(f"open({str(witness)!r}, 'w').close()\nexec('open({str(witness)!r}, \"w\")')")

    assert not witness.exists()


def test_no_literal_reaches_the_result():
    result = read("""
from pyspark.sql import functions as F
df = spark.table("orders").withColumn("a", F.concat("cust", F.lit("SECRET"), F.lit(f"SECRET{x}")))
df = df.withColumn("b", F.when(df.id == 424242, "SECRET").otherwise(F.expr("cust || 'SECRET'")))
df.withColumn("c", F.col("SECRET")).fillna("SECRET", ["cust"]).write.saveAsTable("t")
spark.read.format("jdbc").option("url", "jdbc:x://SECRET").load().write.saveAsTable("u")
spark.read.csv("https://h/SECRET").write.csv("s3://k:SECRET@b/out?sig=SECRET")
spark.table("no SECRET name").write.saveAsTable("v")
spark.sql("create table w as select 'SECRET' 'SECRET' from from")
""")

    assert "secret" not in str(result).lower() and "424242" not in str(result)
    [flow] = [each for each in result["column_details"] if each["target"] == "db.s.t.a"]
    assert flow["expression"] == "F.concat('cust', F.lit(?), F.lit(?))"


@pytest.mark.parametrize(
    "code",
    [
        "s = 'x'\n" + "s = s + s\n" * 200,
        "s = [1]\n" + "s = s + s\n" * 200,
        "s = (1,)\n" + "s = (s, s)\n" * 200 + "x = {1: s} == s\nif y:\n  s = (s, s)",
        "n = 9\n" + "n = n * n\n" * 200 + "x = 9 ** 9 ** 9",
        "x = '{:>9999999999}'.format(1), '%9999999999d' % 1, 'a' * 10**12, list(range(10**12))",
        "df = spark.table('orders')\n" + "df = df.join(df)\n" * 60,
        "df = spark.table('orders')" + ".cache()" * 400,
        "while True:\n    pass",
    ],
    ids=["text", "list", "nest", "number", "width", "columns", "chain", "endless"],
)
def test_value_that_explodes_spares_the_rest(code):
    assert read(code + LAST)["table_edges"] == [["db.s.orders", "db.s.t"]]


def test_calls_that_multiply_end_with_a_problem(monkeypatch):
    monkeypatch.setattr("collector.analysis.python.state.job.MAX_WORK", 5000)
    calls = "".join(f"def f{n}():\n" + f"  f{n + 1}()\n" * 9 for n in range(15))
    result = read(f"{LAST}\n{calls}f0()")

    assert result["table_edges"] == [["db.s.orders", "db.s.t"]]
    assert [problem["code"] for problem in result["problems"]] == ["too_large"]


@pytest.mark.parametrize("code", ["x = " + "(" * 5000, "x = " + "-" * 50000 + "1", "x = 1\0"])
def test_text_that_python_refuses_is_one_problem(code):
    [problem] = read(code)["problems"]

    assert problem["code"] in ("parse_error", "too_deep")


@pytest.mark.slow
def test_job_with_any_line_missing_does_not_break_the_reader():
    for case in cases():
        code, dialect, *_ = case.values
        lines = code.split("\n")
        for at in range(len(lines)):
            result = read("\n".join(lines[:at] + lines[at + 1 :]), dialect)
            assert "internal_error" not in str(result) and "zzunknown" not in str(result).lower()


@pytest.mark.slow
def test_structs_that_double_their_fields_end_as_whole_columns():
    code = """
d = spark.table("o").withColumn("s", F.struct("a", "b"))
for _ in range(40):
    d = d.withColumn("s", F.struct(F.col("s").alias("l"), F.col("s").alias("r")))
d.select("s").write.saveAsTable("t")
"""
    edges = read(code, "databricks")["column_edges"]

    assert [source.rpartition(".")[2] for source, _ in edges] == ["a", "b"]
