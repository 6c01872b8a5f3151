"""A file is read once, and again only where that could give more."""

import json
import os

import pytest

from collector.model.errors import UsageError
from collector.model.times import to_micros
from collector.store.maintenance.forgetting import find_sync, forget
from collector.store.reads.usage import read_coverage
from connectors.files.decoding import TextFile
from tests.connectors.files.exports import as_csv
from tests.harness import at, facts, pairs, sync_configured

HEADER = "table_catalog,table_schema,table_name,column_name,ordinal_position\n"
VIEW = "table_catalog,table_schema,table_name,view_definition\nDB,S,V,select * from a\n"


class Exports:
    def __init__(self, store, folder, monkeypatch):
        self.store, self.folder, self.opened = store, folder, set()
        real = TextFile._bytes

        def watched(file):
            self.opened.add(file.path.stem)
            return real(file)

        monkeypatch.setattr(TextFile, "_bytes", watched)
        self.columns(A="X", B="X")

    def columns(self, **tables):
        rows = (
            f"DB,S,{table},{column},{n}\n"
            for table, columns in tables.items()
            for n, column in enumerate(columns.split(), 1)
        )
        (self.folder / "columns.csv").write_text(HEADER + "".join(rows))

    def day(self, day, *texts, name=None, **more):
        rows = [
            {"query_text": text, "end_time": at(n, days=day).isoformat(), "session_id": 1, **more}
            for n, text in enumerate(texts)
        ]
        path = self.folder / f"{name or f'day{day}'}.csv"
        path.write_text(as_csv(rows))
        return path

    def sync(self, options=None, **keys):
        self.opened.clear()
        own = {"type": "files", "dialect": "snowflake", "database": "db", "schema": "s"}
        own |= {"path": str(self.folder), **keys}
        return sync_configured(self.store, "files", own, **(options or {}))


@pytest.fixture
def exports(store, tmp_path, monkeypatch):
    (tmp_path / "exports").mkdir()
    made = Exports(store, tmp_path / "exports", monkeypatch)
    made.day(0, "insert into b select x from a", "select x from b")
    return made


def test_an_idle_sync_opens_nothing_and_reports_what_a_read_would(exports):
    exports.day(1, "insert into b select 1 / 0", execution_status="FAILED")
    exports.sync()
    read_again, before = exports.sync({"reread": True}), facts(exports.store)
    assert (exports.opened, read_again["unchanged_files"]) == ({"columns", "day0", "day1"}, 0)

    idle = exports.sync()

    assert (exports.opened, idle["unchanged_files"]) == (set(), 3)
    assert idle["skipped"] == {"already_seen": 2, "failed": 1}
    for key in ("rows", "skipped", "assets", "notices", "relations"):
        assert idle[key] == read_again[key]
    assert facts(exports.store) == before


def test_a_new_day_is_read_alone_and_the_reads_are_covered_without_a_gap(exports):
    exports.sync()
    exports.day(1, "create table c as select x from b")

    assert exports.sync()["rows"]["lineage"] == 1
    assert exports.opened == {"day1"}
    with exports.store.reading() as db:
        [coverage] = read_coverage(db).values()
    assert coverage.periods == ((to_micros(at()), to_micros(at(days=1))),)


def test_a_file_replaced_with_its_size_and_time_kept_is_read(exports):
    path = exports.day(1, "create table c as select x from b")
    before = path.stat()
    exports.sync()
    exports.day(1, "create table d as select x from b")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    exports.sync()

    assert "B>D" in pairs(exports.store)


@pytest.mark.parametrize(
    "keys", [{"encoding": "cp1252"}, {"schema": "t"}, {"exclude": ["X"]}, {"reads": False}], ids=str
)
def test_other_settings_read_everything_again(exports, keys):
    exports.sync()
    exports.sync(**keys)
    assert exports.opened == {"columns", "day0"}


def test_a_newer_reader_reads_everything_again(exports, monkeypatch):
    exports.sync()
    monkeypatch.setattr("collector.sync.feeds.known_files.reader_version", lambda: "next")
    exports.sync()
    assert exports.opened == {"columns", "day0"}


def test_a_new_catalog_reads_the_files_that_lacked_it(exports):
    exports.day(1, "create table d as select * from c")
    (exports.folder / "views.csv").write_text(VIEW)
    exports.sync()
    exports.sync()
    assert exports.opened <= {"views"}
    exports.sync()
    assert exports.opened == set()

    exports.columns(A="X Z", B="X", C="Y")
    exports.sync()

    assert exports.opened == {"columns", "views", "day1"}
    assert {"C.Y>D.Y", "A.Z>V.Z"} <= pairs(exports.store)


def test_an_earlier_catalog_holds_again_when_it_is_given_again(exports, tmp_path):
    other = tmp_path / "other.csv"
    other.write_text(f"{HEADER}DB,S,A,Y,1\n")
    exports.sync()
    exports.sync(columns=str(other))
    exports.day(1, "create table c as select * from a")

    exports.sync()

    assert "A.X>C.X" in pairs(exports.store)


def test_a_backfill_reads_the_files_whose_rows_it_may_change(exports):
    exports.day(-30, "select x from a")
    exports.sync()
    exports.day(-0.01, "create temp table a as select x from z", name="late")

    exports.sync()

    assert exports.opened == {"late", "day0"}
    assert "Z>B" in pairs(exports.store)
    assert "A>B" not in pairs(exports.store)


@pytest.mark.parametrize("end_time", ["yesterday", "2099-01-01"])
def test_a_file_that_was_read_in_part_is_read_and_reported_each_time(exports, end_time):
    with exports.day(1, "select x from a").open("a") as file:
        file.write(f"select 1,{end_time},1\n")
    exports.sync()
    assert (exports.sync()["rows"]["problem"], exports.opened) == (1, {"day1"})


def test_a_refused_read_leaves_no_file_as_done(exports):
    wrong = exports.folder / "wrong.csv"
    wrong.write_text("query_text,end_time\nselect 1,never\n")
    with pytest.raises(UsageError):
        exports.sync()
    wrong.unlink()
    assert exports.sync()["rows"]["lineage"] == 1


def test_a_read_within_limits_leaves_no_file_as_done(exports):
    exports.sync({"since": at(1)})
    assert exports.sync()["rows"]["lineage"] == 1


def test_what_was_forgotten_is_read_again(exports):
    first = exports.sync()
    before = pairs(exports.store)
    exports.sync()
    with exports.store.writing() as db:
        forget(db, find_sync(db, first["id"]), keep_source=True)

    exports.sync()

    assert pairs(exports.store) == before == {"A>B", "A.X>B.X"}


def test_a_server_log_is_read_again_when_it_has_grown(store, tmp_path):
    log = tmp_path / "postgresql.json"

    def sync_after(*numbers):
        for n in numbers:
            entry = {"timestamp": f"2026-03-01 10:00:0{n}.000 UTC", "session_id": "69a40e20.1a"}
            entry |= {"dbname": "db", "user": "u", "line_num": n, "error_severity": "LOG"}
            entry["message"] = f"duration: 1.0 ms  statement: create table s.t{n} as table s.a"
            with log.open("a") as file:
                print(json.dumps(entry), file=file)
        keys = {"type": "files", "dialect": "postgres", "path": str(log)}
        report = sync_configured(store, "files", keys)
        return report["rows"]["lineage"], report["rows"]["skipped"], report["unchanged_files"]

    assert [sync_after(1), sync_after(), sync_after(2)] == [(1, 0, 0), (0, 1, 1), (1, 1, 0)]
