import pytest

from collector.analysis.sql.splitting import split

WHOLE = {
    "snowflake": [
        "select ';', $$;$$, \"a;\" /* ; */ from t",
        "begin",
        "begin transaction",
        "select case when a then b end, begin, end from t",
        "declare n int; c cursor for select 1; begin for r in c do select 1; end for; end",
        "begin if (a) then null; elseif (b) then begin select 2; end; else select 3; end if; end",
        "begin select 1; exception when other then begin select 2; end; end",
        "begin case (a) when 1 then select case when b then 1 end; end case; end",
        "create procedure p() returns int as declare n int; begin select 1; end",
        "create task k as begin select 1; select 2; end",
        "create task k as select begin from t",
        "put file:///tmp/*.csv @inbox/a--b",
    ],
    "bigquery": [
        "declare n int64 default if(a, 1, 2)",
        "create table if not exists t as select ''';''' # ;\n from u",
        "if case when a then b end then merge t using u on a when matched then delete; end if",
        "outer: loop while a do select 1; end while; break outer; end loop outer",
        "repeat select 1; until a end repeat",
        "create procedure d.p() options (strict_mode = false) begin begin transaction; end",
        "begin select 1 end",
    ],
    "databricks": [
        "select r'\\' /* /* ; */ ; */ from t",
        "begin atomic declare exit handler for sqlexception begin select 1; end; select 2; end",
        "begin for r as select 1 do select 2; end for; end",
    ],
}


@pytest.mark.parametrize("dialect", WHOLE)
def test_blocks_and_bodies_stay_whole(dialect):
    assert [text for _, text in split(";\n".join(WHOLE[dialect]), dialect)] == WHOLE[dialect]


def test_each_statement_has_the_line_of_its_first_word():
    text = "-- a\r\nselect\r\n1; select 2;;\r\n/* b\r\n*/ select 3; -- c"
    assert list(split(text, "bigquery")) == [(2, "select\r\n1"), (3, "select 2"), (5, "select 3")]


def test_a_notebook_cell_ends_a_statement_and_any_open_block():
    text = "begin select 1;\n-- COMMAND ----------\nselect 2\n\n-- COMMAND ----------\nselect 3"
    expected = [(1, "begin select 1;"), (3, "select 2"), (6, "select 3")]
    assert list(split(text, "databricks")) == expected
