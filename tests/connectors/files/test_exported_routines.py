"""An export of routines, beside history that calls them."""

from tests.harness import pairs, sync_configured

PROCEDURES = """PROCEDURE_CATALOG,PROCEDURE_SCHEMA,PROCEDURE_NAME,ARGUMENT_SIGNATURE,\
PROCEDURE_DEFINITION,DELETED
DB,S,P,(DAY DATE),begin insert into b (id) select id from a where d = :day; end,
DB,S,P,(DAY DATE),begin insert into old (id) select id from a; end,2026-01-01
"""
HISTORY = """query_id,query_type,query_text,database_name,schema_name,session_id,end_time
q1,CALL,call p('2026-03-01'),DB,S,1,2026-03-01T10:00:00Z
"""


def test_a_call_is_read_through_its_exported_procedure(store, tmp_path):
    (tmp_path / "procedures.csv").write_text(PROCEDURES)
    (tmp_path / "history.csv").write_text(HISTORY)
    sync_configured(store, "f", {"type": "files", "path": tmp_path, "dialect": "snowflake"})
    assert pairs(store) == {"A>B", "A.ID>B.ID"}


def test_a_row_without_its_parameters_is_a_problem(store, tmp_path):
    (tmp_path / "procedures.csv").write_text(f"{PROCEDURES}DB,S,Q,,begin end,\n")
    source = {"type": "files", "path": tmp_path, "dialect": "snowflake"}
    assert sync_configured(store, "f", source)["rows"]["problem"] == 1
