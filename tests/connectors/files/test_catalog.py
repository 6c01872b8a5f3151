import pytest

from collector.model.plugin import (
    Asset,
    AssetKind,
    AssetName,
    Column,
    Definition,
    InputError,
    ProblemCode,
    Unreadable,
)
from tests.connectors.files.exports import notices, only, read, save

HEADER = "table_catalog,table_schema,table_name,column_name,ordinal_position"


def listed(folder, *lines, header=HEADER, dialect="snowflake", **settings):
    path = save(folder, "\n".join([header, *lines]), "columns.csv")
    return read(None, dialect, columns=path, **settings)


def names(records):
    return {a.name.name: a.columns and [c.name for c in a.columns] for a in only(Asset, records)}


def test_columns_are_ordered_by_position_however_the_rows_come(tmp_path):
    rows = ["D,S,T,C,1.00E+01", "D,S,U,X,1", "D,S,T,NULL,2.0", "D,S,T,A,1", "D,S,T,A,1"]
    assert names(listed(tmp_path, *rows)) == {"D.S.T": ["A", "NULL", "C"], "D.S.U": ["X"]}


def test_a_temporary_table_is_not_listed(tmp_path):
    rows = ["D,S,T,A,1,TEMPORARY TABLE", "D,S,U,A\0,1,BASE TABLE"]
    assert names(listed(tmp_path, *rows, header=HEADER + ",table_type")) == {"D.S.U": ["A"]}


def test_types_kinds_and_owners_are_kept(tmp_path):
    header = HEADER + ",data_type,table_type,table_owner"
    assert listed(tmp_path, "D,S,V,A,1,DATE,VIEW,FINANCE", header=header) == [
        Asset(AssetName("D.S.V"), AssetKind.VIEW, (Column("A", "DATE"),), "FINANCE")
    ]


def test_names_typed_in_lower_case_meet_snowflakes_and_exported_ones_stay(tmp_path):
    rows = ["d,s,t,a,1", "d,s,t,Two Words,2", 'd,s,t,"""kept""",3', "D,S,low,b,1"]
    records = listed(tmp_path, *rows)
    assert names(records) == {"D.S.T": ["A", "Two Words", "kept"], "D.S.low": ["b"]}
    assert "exact_case" in notices(records)["folded_names"]


@pytest.mark.parametrize(("dialect", "name"), [("bigquery", "p.Ds.T"), ("databricks", "p.ds.t")])
def test_the_other_warehouses_keep_their_own_rules(tmp_path, dialect, name):
    assert names(listed(tmp_path, "p,Ds,T,Col,0", dialect=dialect)) == {name: ["Col"]}


def test_shards_take_the_newest_columns_and_pseudo_columns_are_left_out(tmp_path):
    rows = ["p,d,e_20260302,new,1", "p,d,e_20260301,old,1", "p,d,e_20260302,_PARTITIONTIME,"]
    assert names(listed(tmp_path, *rows, dialect="bigquery")) == {"p.d.e_*": ["new"]}


def test_dropped_columns_and_the_information_schema_are_left_out(tmp_path):
    rows = ["D,S,T,OLD,1,2026-01-01", "D,S,T,A,1,", "D,INFORMATION_SCHEMA,TABLES,X,1,"]
    assert names(listed(tmp_path, *rows, header=HEADER + ",deleted")) == {"D.S.T": ["A"]}


@pytest.mark.parametrize(
    "bad", ["D,S,T,,2", "D,S,T,B,two", "D,S,T,B,1", "D,S,T,B,", "D,S,,B,2", "D"]
)
def test_a_bad_row_costs_its_table_the_columns_that_it_would_shift(tmp_path, bad):
    records = listed(tmp_path, "D,S,T,A,1", bad, "D,S,T,C,3", "D,S,U,X,1")
    assert names(records) == {"D.S.T": None, "D.S.U": ["X"]}
    assert only(Unreadable, records)[0].where.endswith("columns.csv, line 3")
    assert "D.S.T" in notices(records)["doubtful_columns"]


def test_a_missing_database_column_needs_the_setting(tmp_path):
    short = {"header": "Table Schema;Table Name;Column Name"}
    with pytest.raises(InputError, match="line 1: there is no table_catalog column"):
        listed(tmp_path, "S;T;B", **short)
    records = listed(tmp_path, "S;T;B", "S;T;A", database="d", **short)
    assert names(records) == {"D.S.T": ["B", "A"]}


def test_a_row_in_another_case_joins_its_table_but_a_namesake_stays_apart(tmp_path):
    rows = ["D,s,T,A,1", "D,S,T,B,2", "D,S,T,C,3", "D,S,U,X,1", "D,S,u,Y,1"]
    found = names(listed(tmp_path, *rows))
    assert found == {"D.S.T": ["A", "B", "C"], "D.S.U": ["X"], "D.S.u": ["Y"]}


def test_a_file_of_bad_rows_alone_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 2: .* is empty\. No row"):
        listed(tmp_path, "D,,T,A,1", "D,,T,B,2")


def test_history_given_as_columns_is_refused(tmp_path):
    with pytest.raises(InputError, match="no header with table_name and column_name"):
        listed(tmp_path, "select 1", header="query_text")


def test_exported_views_are_definitions_and_hidden_ones_are_reported(tmp_path):
    text = "table_catalog,table_schema,table_name,view_definition\nD,S,V,select a from t\nD,S,W,\n"
    view, hidden = read(save(tmp_path, text))
    assert view == Definition(AssetName("D.S.V"), "select a from t", database="D", schema="S")
    assert hidden.problem.code == ProblemCode.HIDDEN_DEFINITION


def test_a_struct_has_the_fields_of_its_full_type(tmp_path):
    header, rows = HEADER + ",data_type,full_data_type", ["d,s,t,a,0, Struct,struct<os:string>"]
    [table] = only(Asset, listed(tmp_path, *rows, header=header, dialect="databricks"))
    assert table.columns == (Column("a", "struct<os:string>"),)
