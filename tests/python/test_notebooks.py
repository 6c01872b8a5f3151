import json

import pytest

from tests.python.test_cases import found


def notebook(*cells, **metadata):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    prose = {"cell_type": "markdown", "source": "spark.sql('create table no as select 1 from a')"}
    return json.dumps({"cells": [*code, prose], "metadata": metadata, "nbformat": 4})


def test_cells_share_variables_and_magics_do_no_harm():
    text = notebook(
        "%pip install pandas\n!ls \\\n  -l\nfiles = !ls\nspark.sql?\nsource = 'orders'",
        "%%time\nif True:\n    %time spark.sql(f'create table a as select id from {source}')",
        "%%sql\ncreate table b as select id from a",
        "%%bash\necho (",
        "x = 1\n%sql create table c as select id from b",
    )

    assert found(text, language="notebook") == {
        *("orders>a", "orders.id>a.id", "a>b", "a.id>b.id", "b>c", "b.id>c.id")
    }


def test_broken_cell_names_its_place_and_unsettles_only_its_own_names():
    text = notebook(
        "a = b = 'orders'",
        "a = 'people'\nif",
        "spark.sql(f'create table t as select id from {a}')",
        "spark.sql(f'create table u as select id from {b}')",
    )

    expected = {"!parse_error@2.2", "!dynamic_sql@3.1", "orders>u", "orders.id>u.id"}
    assert found(text, language="notebook") == expected


def test_bigquery_cell_fills_its_variable_and_its_destination():
    text = notebook(
        "%%bigquery df --destination_table s.a\nselect id from s.orders", "df.to_gbq('s.b')"
    )

    expected = {"orders>a", "orders.id>a.id", "orders>b", "orders.id>b.id"}
    assert found(text, "bigquery", "notebook") == expected


def test_notebook_whose_own_language_is_sql():
    text = notebook("create table t as select id from orders", kernelspec={"language": "sql"})

    assert found(text, language="notebook") == {"orders>t", "orders.id>t.id"}


@pytest.mark.parametrize("text", ['{"cells": [', "[]", '{"cells": 3}', ""])
def test_file_that_is_no_notebook_is_one_problem(text):
    assert found(text, language="notebook") == {"!parse_error@1"}
