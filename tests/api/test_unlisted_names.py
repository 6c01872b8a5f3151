"""A limited token's SQL and errors, where they name tables that the store does not have."""

import pytest

from collector.graph.permissions.access import Access, Role
from collector.graph.permissions.mentions import names_outside
from collector.model.records import Job, RunStatus
from tests.api.calling import Api, copies

LIMITED = Access("test", Role.MEMBER, ("DB.S.*", "s3://open/*"))


@pytest.mark.parametrize(
    ("sql", "outside"),
    [
        ("select a.id, a.address.city, db.s.t.id from db.s.t a join s.u using (id)", set()),
        ("with c as (select extract(day from a.at) from t a) select db.f.g(1) from c", set()),
        ("select 1 from t a where a.x is distinct from a.y", set()),
        ('select 1 from db.s.t, "HR"."Pay".rates', {"hr.pay.rates"}),
        ("delete from pay.rates; drop table if exists hr..old", {"pay.rates", "hr..old"}),
        ("select 1 from `hr-1.pay.rates`", {"hr-1.pay.rates"}),
        ("copy into 's3://shut/a' from 's3://open/a'", {"s3://shut/a"}),
        ("list @hr.pay.files", {"@hr.pay.files"}),
    ],
)
def test_each_name_in_sql_is_judged_by_the_patterns(sql, outside):
    assert set(names_outside(sql, LIMITED, is_sql=True)) == outside


@pytest.mark.parametrize(
    ("message", "outside"),
    [
        ("Object 'DB.S.GONE' does not exist", set()),
        ("org.apache.spark.SparkException: cannot read from the table", set()),
        ("Object 'HR.PAY.RATES' does not exist", {"hr.pay.rates"}),
        ("Not found: Table hr-1:pay.rates was not found", {"hr-1.pay.rates"}),
        ("The table or view `pay`.`rates` cannot be found", {"pay.rates"}),
    ],
)
def test_each_name_in_an_error_is_judged_by_the_patterns(message, outside):
    assert set(names_outside(message, LIMITED, is_sql=False)) == outside


def test_texts_that_name_such_a_table_are_withheld(one_store, warehouse):
    job = Job("load", "airflow")
    copies(warehouse, "a>c")
    warehouse.ran("insert into b (id) select id from a; select * from hr.pay.rates", job=job)
    error = "Object 'HR.PAY.RATES' does not exist"
    warehouse.ran("select 1", job=job, status=RunStatus.FAILED, error=error)
    warehouse.sync(one_store)
    api = Api(one_store)
    assert "rates" in str(api.edge("a", "b")) and "RATES" in str(api.get("jobs/load"))

    api.sign_in("member", "DB.S.*")

    assert "rates" not in f"{api.edge('a', 'b')} {api.get('jobs/load')}".lower()
    assert api.edge("a", "c")["evidence"][0]["sql"]
