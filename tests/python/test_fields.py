"""A field or column is followed from a table, through storage, into the next table."""

import json

import pytest

from tests.diff.repositories import write

JOBS = {
    "export.py": """
from pyspark.sql import Window, functions as F
rank = F.dense_rank().over(Window.partitionBy("v.plan").orderBy("dob"))
people = spark.table("people").withColumn("rank", rank).withColumn("one", F.lit(1))
people.select("v.email", F.struct("dob", "id").alias("s"), "rank", "one").write.parquet("s3://b/k")
""",
    "load.py": """
spark.read.parquet("s3://b/k").write.saveAsTable("whole")
spark.read.parquet("s3://b/k").select("s.dob").write.saveAsTable("picked")
spark.read.parquet("s3://b/k").drop("email").write.saveAsTable("rest")
""",
}


@pytest.fixture
def trace(here, tmp_path):
    write(tmp_path / "repo", JOBS)
    here("sync", "--from", "repo", "--dialect", "databricks", "--database", "d", "--schema", "s")

    def trace(name):
        items = json.loads(here("trace", name, "--format", "json").stdout)["places"]
        return {
            (each["asset"]["name"].removeprefix("d.s."), each["column"], each["how"])
            for each in items
        }

    return trace


def test_a_field_crosses_a_file_and_a_dropped_column_is_never_called_a_copy(trace):
    assert trace("d.s.people.v.email") - {("people", "v.email", "origin")} == {
        ("k", "email", "copied"),
        ("whole", "email", "copied"),
        ("rest", "*", "unknown"),
    }
    assert ("picked", "dob", "copied") in trace("d.s.people.dob")
    assert "picked" not in {name for name, _, _ in trace("d.s.people.id")}


def test_a_rank_and_a_constant_are_known_columns(trace, here):
    ordered = " ".join(here("upstream", "s3://b/k.rank").stdout.split())

    assert "ordered or partitioned by d.s.people.v.plan, d.s.people.dob" in ordered
    assert "s3://b/k.one" in here("upstream", "s3://b/k.one").stdout
