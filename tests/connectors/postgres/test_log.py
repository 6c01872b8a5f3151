"""History, from the logs that a real server writes."""

import gzip
import os
from datetime import UTC, datetime, timedelta

import psycopg
import pytest

from tests.harness import facts

FULL = ("duration", "statement", "both")
A, B, C, D = (f"INSERT INTO {table} SELECT id, v FROM src" for table in "abcd")
FAILS = "INSERT INTO f SELECT id, 1 / (v - v) FROM src"
BOUND = " WHERE v > %s"


@pytest.mark.parametrize("logging", [*FULL, "mod"])
@pytest.mark.parametrize("format_", ["json", "csv", "*"])
def test_each_run_counts_once_at_its_own_time(db, logging, format_):
    db.format = format_
    bound = (f'{A} /* "one",\n two */{BOUND}', [0])
    db.run(*[bound] * 8, B, FAILS, (FAILS + BOUND, [0]), logging=logging)
    report = db.sync()

    assert (db.filled(), report["problems"], report["skipped"]["failed"]) == ("ab", [], 2)
    edge = db.edges()["src.v>a.v"]
    assert edge["count"] == 8
    assert datetime.now(UTC) - datetime.fromisoformat(edge["last_seen"]) < timedelta(minutes=5)
    before = facts(db.store)
    db.sync()
    assert facts(db.store) == before


DEFERRED = "ALTER TABLE a ADD UNIQUE (id) INITIALLY DEFERRED"
PREPARE = "PREPARE TRANSACTION 'x'"
TRANSACTIONS = {
    "rollback": (["BEGIN", A, "ROLLBACK", B], "b"),
    "other words": (["START TRANSACTION READ WRITE", A, "ABORT", "BEGIN", B, "END"], "b"),
    "commit after an error": (["BEGIN", A, FAILS, C, "COMMIT", D], "d"),
    "savepoint": (["BEGIN", A, "SAVEPOINT s", B, "ROLLBACK TO s", C, "COMMIT"], "ac"),
    "mended error": (["BEGIN", A, "SAVEPOINT s", B, FAILS, "ROLLBACK TO s", "COMMIT"], "a"),
    "released": (["BEGIN", "SAVEPOINT s", A, "RELEASE s", "ROLLBACK"], ""),
    "chain": (["BEGIN", A, "COMMIT AND CHAIN", B, "ROLLBACK"], "a"),
    "ddl": (["BEGIN", "CREATE TABLE g AS SELECT id FROM src", "ROLLBACK"], ""),
    "client leaves": ([A, "BEGIN", B], "a"),
    "one message": ([f"BEGIN; {A}; ROLLBACK; {B}; SELECT ';', $x$;$x$"], "b"),
    "failed message": ([f"{A}; {FAILS}", C], "c"),
    "commit, then failure": ([f"BEGIN; {A}; COMMIT; {B}; SELECT nothing"], "a"),
    "commit, then a run-time failure": ([f"BEGIN; {A}; COMMIT; {B}; SELECT 1/0", C], "ac"),
    "failure in a begun message": ([f"BEGIN; {A}; SELECT 1/0", B, "COMMIT"], ""),
    "begun in a message": ([f"{A}; COMMIT; BEGIN; {B}", C, "ROLLBACK"], "a"),
    "syntax error": ([A, "SELEC", "BEGIN", B, "SELEC", "COMMIT"], "a"),
    "stray rollback": ([(A + BOUND, [0]), "ROLLBACK", f"{B}; ROLLBACK"], "a"),
    "failed bind": ([(A + BOUND, ["0"]), (A + BOUND, ["x"])], "a"),
    "deferred check": ([DEFERRED, "BEGIN", A, A, "COMMIT", B], "b"),
    "deferred check, bound": ([DEFERRED, (A + ", generate_series(1, %s::int)", [2]), B], "b"),
    "two phases": (["BEGIN", A, PREPARE, "COMMIT PREPARED 'x'"], "a"),
    "two phases, undone": (["BEGIN", A, PREPARE, "ROLLBACK PREPARED 'x'"], ""),
    "prepared": ([f"PREPARE p AS {A}", f"PREPARE q(int) AS {B}", "EXECUTE q(1)"], "b"),
    "raised text": ([f"DO $$ BEGIN RAISE LOG 'statement: {A}'; END $$"], ""),
}


@pytest.mark.parametrize("logging", FULL)
@pytest.mark.parametrize("case", TRANSACTIONS)
def test_only_what_took_effect_gives_edges(db, logging, case):
    messages, filled = TRANSACTIONS[case]
    db.run(*messages, logging=logging)
    db.sync()
    assert db.filled() == filled


def test_an_error_takes_back_its_transaction_though_begin_is_not_logged(db):
    db.run("BEGIN", A, FAILS, "ROLLBACK", "BEGIN", C, "COMMIT", logging="mod")
    db.sync()
    assert db.filled() == "c"


@pytest.mark.parametrize("logging", [*FULL, "mod"])
def test_an_open_transaction_waits_for_its_end(db, logging):
    with db.session(logging) as kept, db.session(logging) as lost:
        for session, insert in ((kept, A), (lost, B)):
            session.execute("BEGIN")
            session.execute(insert)
        assert db.sync()["skipped"]["unfinished"] == 2
        assert db.filled() == ""
        kept.execute("COMMIT")
        with pytest.raises(Exception, match="by zero"):
            lost.execute("SELECT 1/0")
    db.sync()
    assert db.filled() == "a"


def test_sessions_keep_their_own_temporary_tables_and_paths_through_rotation(db):
    db.setup("CREATE SCHEMA mart", "CREATE TABLE mart.a (id int)")
    with db.session() as first, db.session() as second:
        first.execute("SET search_path = mart")
        first.execute("CREATE TEMP TABLE t AS SELECT id FROM public.src")
        second.execute("CREATE TEMP TABLE t AS SELECT id FROM b")
        db.server.rotate()
        for session in (first, second):
            session.execute("INSERT INTO a SELECT id FROM t")
    older = sorted(db.copy_logs().iterdir())[-2]
    (db.folder / "z.gz").write_bytes(gzip.compress(older.read_bytes()))
    older.unlink()
    db.sync(copies=False)
    assert db.tables() == {"src>mart.a", "b>a"}


def test_a_set_before_the_window_still_holds(db):
    db.setup("CREATE SCHEMA mart", "CREATE TABLE mart.a (id int, v int)")
    with db.session() as session:
        session.execute("SET search_path = mart")
        db.server.rotate()
        since = datetime.now(UTC) - timedelta(milliseconds=1)
        session.execute("INSERT INTO a SELECT id, v FROM public.src")
    for file in sorted(db.copy_logs().iterdir())[:-2]:
        os.utime(file, (1, 1))
    db.sync(copies=False, since=since)
    assert db.tables() == {"src>mart.a"}


@pytest.mark.parametrize(
    ("messages", "target"),
    [
        (["SET search_path TO nowhere, 'Mart'"], "Mart.g"),
        (['SET search_path = "Mart"', "RESET search_path"], "g"),
        (['SET search_path = "Mart"', "DISCARD ALL"], "g"),
        (["BEGIN", 'SET search_path = "Mart"', "ROLLBACK"], "g"),
        (["BEGIN", 'SET LOCAL search_path = "Mart"', "COMMIT"], "g"),
        ([("SELECT set_config('search_path', %s, false)", ['"Mart"'])], "Mart.g"),
        (["CREATE SCHEMA lineage"], "lineage.g"),
    ],
)
def test_the_search_path_is_followed(db, messages, target):
    db.setup('CREATE SCHEMA "Mart"')
    db.run(*messages, "CREATE TABLE g AS SELECT id FROM public.src")
    db.sync()
    assert db.tables() == {f"src>{target}"}


def test_a_session_begins_with_its_roles_path(db):
    setting = f"ALTER ROLE lineage IN DATABASE {db.name} SET search_path = mart"
    db.setup("CREATE SCHEMA mart", setting)
    db.run("CREATE TABLE g AS SELECT id FROM public.src")
    db.sync()
    assert db.tables() == {"src>mart.g"}


@pytest.mark.parametrize("format_", ["json", "csv"])
def test_a_half_written_record_is_read_once_it_is_whole(db, format_):
    db.format = format_
    db.run(A, B + "\n-- the last\n-- one")
    newest = max(db.copy_logs().iterdir())
    whole = newest.read_text()
    newest.write_text(whole[: whole.rindex("-- one")])
    assert (db.sync(copies=False)["problems"], db.filled()) == ([], "a")
    db.sync()
    assert db.filled() == "ab"


@pytest.mark.parametrize("format_", ["json", "csv"])
def test_a_damaged_record_is_one_problem(db, format_):
    db.format = format_
    db.run(A + " -- cut here", B)
    newest = max(db.copy_logs().iterdir())
    before, _, after = newest.read_text().rpartition("cut here")
    newest.write_text(before + after[after.index("\n") :])
    [problem] = db.sync(copies=False)["problems"]
    assert (problem["code"], db.filled()) == ("bad_input", "b")


def test_other_databases_are_read_only_when_named(db):
    other = db.server.new_database().rpartition("/")[2]
    db.server.run(other, "CREATE TABLE src (id int)", "CREATE TABLE a (id int)")
    db.server.run(other, "INSERT INTO a SELECT * FROM src", logging="duration")
    assert "other_databases" in {notice["code"] for notice in db.sync()["notices"]}
    assert db.edges() == {}
    db.sync(databases=[other])
    assert set(db.edges()) == {f"{other}.src>{other}.a", f"{other}.src.id>{other}.a.id"}


def test_reads_count_though_their_transaction_is_rolled_back(db):
    shown = 'SELECT v FROM src /* {"dashboard-luid": "d1"} */'
    db.run("BEGIN", "SELECT id FROM src", "ROLLBACK", "SELECT relname FROM pg_class", shown)
    report = db.sync()
    assert (report["reads"], report["problems"]) == (2, [])
    assert [ends.rpartition("/")[2] for ends in db.tables()] == ["d1"]


@pytest.mark.parametrize(("format_", "line_end"), [("json", b"\n"), ("csv", b"\n"), ("csv", b"\r")])
def test_sync_from_reads_the_logs_with_no_server(db, lineage, format_, line_end):
    db.format = format_
    db.run("CREATE TABLE g AS SELECT id FROM src", "BEGIN", A, "ROLLBACK")
    db.run("CREATE SCHEMA mart", f"ALTER DATABASE {db.name} SET search_path = mart")
    db.run("CREATE TABLE h AS SELECT id FROM public.src")
    folder = db.copy_logs()
    for log in folder.iterdir():
        log.write_bytes(log.read_bytes().replace(b"\n", line_end))
    lineage("sync", "--from", str(folder), "--dialect", "postgres")
    found = lineage("downstream", f"{db.name}.public.src", "--format", "json").stdout
    assert f"{db.name}.public.g" in found
    assert f"{db.name}.mart.h" in found
    assert f"{db.name}.public.a" not in found


def test_a_path_that_came_with_the_connection_is_not_taken_for_the_roles(db):
    db.setup("CREATE SCHEMA mart", *(f"CREATE TABLE mart.{name} (id int)" for name in "xya"))
    db.run("WITH x AS (SELECT id FROM src) INSERT INTO a (id) SELECT id FROM x")
    options = "-c log_min_duration_statement=0 -c search_path=mart"
    with psycopg.connect(db.server.url(db.name, "lineage"), options=options) as session:
        session.execute("INSERT INTO y SELECT id FROM x")
        session.execute("INSERT INTO a SELECT id FROM y")
    problems = {(problem["code"], problem["sql"]) for problem in db.sync()["problems"]}
    assert db.tables() == {"src>a", "mart.x>mart.y"}
    assert ("unresolved_name", "INSERT INTO a SELECT id FROM y") in problems
    assert len({sql for _, sql in problems}) == 1
