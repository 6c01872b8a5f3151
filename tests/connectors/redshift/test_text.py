"""Text as Redshift keeps it, the settings, and exports. None of this needs a server."""

import csv

import pytest
from pydantic import ValidationError

from collector.model.plugin import Ignored
from connectors.redshift.client import connect_arguments
from connectors.redshift.rows import history_record
from connectors.redshift.settings import RedshiftSettings
from connectors.redshift.text import joined, unescaped
from tests.harness import edges, sync_configured

CLUSTER = "analytics.abc123.eu-west-1.redshift.amazonaws.com"
LOGIN = {"host": CLUSTER, "database": "dev", "user": "u", "password": "p"}


@pytest.mark.parametrize(
    ("first", "second", "between"),
    [
        ("a" * 3998, "from", "  "),
        ("a" * 4000, "b", ""),
        ("é" * 3999, "from", " "),
        ("é" * 1999 + "a", "from", " "),
        ("a" * 3999, "é", ""),
    ],
    ids=["blanks", "full", "by characters", "by bytes", "a character that does not fit"],
)
def test_pieces_keep_the_blanks_between_them(first, second, between):
    assert joined({1: second + "  ", 0: first}) == first + between + second


def test_a_missing_piece_gives_no_text():
    assert joined({0: "a", 2: "b"}) is None


@pytest.mark.parametrize(
    ("kept", "sent"),
    [
        (r"-- note\r\nselect\t1", "-- note\r\nselect\t1"),
        ("-- C:\\new\nselect 1", "-- C:\\new\nselect 1"),
        (r"select \"a\"\nfrom t", 'select "a"\nfrom t'),
        (r"select '\\'\nfrom t", "select '\\\\'\nfrom t"),
        (r"select 'it\\'s'\nfrom t", "select 'it\\'s'\nfrom t"),
    ],
)
def test_escapes_are_undone(kept, sent):
    assert unescaped(kept) == sent


@pytest.mark.parametrize(
    ("text", "is_cut"),
    [
        ("-- load insert into t select a from u", True),
        ("insert into t select a from u -- old union all select a from v", True),
        ("insert into t select a from u -- and , v", True),
        ("insert into t select a from u -- copied from the wiki", False),
        ("insert into t select '-- select a from v' from u", False),
    ],
)
def test_a_comment_that_swallowed_lines_is_reported(text, is_cut):
    record = history_record({"query_id": 1, "query_text": text}, scanned={"u", "v"})
    assert (record.problem is not None) == is_cut


def test_redshifts_own_work_is_no_lineage():
    text = "CREATE TEMP TABLE volt_tt_5f2(a) AS SELECT a FROM u"
    assert history_record({"query_id": 1, "query_text": text}) == Ignored()


def test_the_driver_is_given_nothing_of_aws_unless_asked():
    settings = RedshiftSettings(**LOGIN)
    arguments = connect_arguments(settings)

    assert (arguments["iam"], arguments["sslmode"]) == (False, "verify-full")
    assert arguments.keys().isdisjoint({"profile", "region", "credentials_provider"})
    assert settings.namespace == "redshift://analytics.eu-west-1:5439"


def test_iam_takes_the_workgroup_from_the_host():
    host = "team.123456789012.us-east-2.redshift-serverless.amazonaws.com"
    arguments = connect_arguments(RedshiftSettings(host=host, database="dev", iam=True))
    assert (arguments["serverless_work_group"], arguments["region"]) == ("team", "us-east-2")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"password": None}, "give user and password"),
        ({"profile": "x"}, "profile needs `iam: true`"),
        ({"sslmode": "disable"}, "loopback"),
        ({"host": f"{CLUSTER}:5439/dev"}, "host name alone"),
        ({"host": "db.example", "password": None, "iam": True}, "needs region"),
    ],
)
def test_wrong_settings_name_their_cause(changes, cause):
    with pytest.raises(ValidationError, match=cause):
        RedshiftSettings(**LOGIN | changes)


def synced_export(store, file, header, rows):
    with file.open("w", newline="") as out:
        csv.writer(out).writerows([header.split(), *rows])
    keys = {"type": "files", "path": str(file), "dialect": "redshift", "database": "dev"}
    report = sync_configured(store, "export", keys)
    return {ends for ends in edges(store) if ends[0].count(".") == 2}, report


def test_an_export_is_read_with_its_padding_and_escapes(empty_store, tmp_path):
    rows = [
        (1, 100, "success   ", r"-- load\ninsert into a (x)\nselect x from b".ljust(4000)),
        (2, 100, "returning ", "insert into a (x) select x from c"),
        (3, 100, "canceled  ", "insert into a (x) select x from d"),
        (4, 1, "success   ", "insert into a (x) select x from e"),
        (5, 100, "success   ", "insert into a (x) select x from " + "f" * 3968),
    ]
    header = "query_id user_id status query_text"
    found, report = synced_export(empty_store("export"), tmp_path / "h.csv", header, rows)

    assert found == {("dev.public.b", "dev.public.a")}
    assert [problem["code"] for problem in report["problems"]] == ["truncated_text"]


def test_an_export_joined_to_the_pieces_gives_whole_text(empty_store, tmp_path):
    rows = [(7, 1, "from b"), (7, 0, "insert into a (x) select x".rjust(3999))]
    header = "query_id sequence query_text"
    found, report = synced_export(empty_store("export"), tmp_path / "h.csv", header, rows)
    assert (found, report["problems"]) == ({("dev.public.b", "dev.public.a")}, [])
