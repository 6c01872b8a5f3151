"""`lineage import`."""

import gzip
import json

import pytest

from collector.exchange.openlineage.importing import find_files, import_files
from collector.settings.schema import Settings
from collector.store.maintenance.forgetting import find_sync, forget
from tests.harness import pairs
from tests.openlineage.making import event

EVENTS = [event(["a"], ["b"]), event(["b"], ["café"], run=2)]
BOTH = {"A>B", "B>CAFÉ"}
LINES = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in EVENTS)


@pytest.fixture
def imported(one_store, tmp_path):
    def run(data, name="events.json"):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return import_files(one_store, Settings(), [tmp_path / name])

    return run


@pytest.mark.parametrize(
    "data",
    [
        LINES,
        gzip.compress(LINES.encode()),
        ("\r\n" + LINES.replace("\n", "\r\n\r\n")).encode("utf-8-sig"),
        LINES.encode("utf-16"),
        json.dumps(EVENTS),
        json.dumps(EVENTS, indent=2),
        "[\n" + ",\n".join(map(json.dumps, EVENTS)) + "\n]",
        "\n".join(json.dumps(each, indent=2) for each in EVENTS),
    ],
    ids=range(8),
)
def test_every_layout_is_read(one_store, imported, data):
    result = imported(data)

    assert (result.stored, result.new_edges, result.errors) == (2, 2, [])
    assert pairs(one_store) == BOTH


@pytest.mark.parametrize(
    ("data", "error"),
    [
        ('{"cut": \n' + LINES, "line 1: not JSON"),
        (LINES + "{}\n", "line 3: eventTime: this field is required"),
        (LINES.encode() + b'{"a": "\xe9"}', "line 3: not UTF-8 text"),
        (json.dumps([*EVENTS, 7]), "event 3: event: expected an object"),
        (gzip.compress(LINES.encode())[:-4], "cannot read all of it"),
    ],
    ids=range(5),
)
def test_a_bad_event_is_named_and_loses_no_other(one_store, imported, data, error):
    [found] = imported(data).errors

    assert error in found
    assert pairs(one_store) == BOTH


def test_an_import_is_a_sync_that_can_be_forgotten(one_store, imported):
    imported(json.dumps(EVENTS[0]))
    second = imported(LINES)
    assert (second.stored, second.duplicates) == (1, 1)

    with one_store.writing() as db:
        forget(db, find_sync(db, second.sync), keep_source=True)

    assert pairs(one_store) == {"A>B"}


def test_a_folder_stands_for_its_event_files(tmp_path):
    for name in ("a.json", "b.jsonl.gz", "notes.txt", "._a.json"):
        (tmp_path / name).touch()

    assert [path.name for path in find_files([tmp_path])] == ["a.json", "b.jsonl.gz"]


@pytest.mark.slow
def test_the_command_reads_standard_input_and_says_how_it_went(lineage, command, one_store):
    done = lineage("import", "-", "--format", "json", stdin=LINES + "[\n", status=3)

    assert json.loads(done.stdout)["stored"] == 2
    assert done.stderr.startswith("error: standard input, line 3: not JSON")
    assert pairs(one_store) == BOTH
    assert "no file gone.json" in command("import", "gone.json", status=2).stderr
