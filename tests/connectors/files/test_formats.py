import gzip
import json
import random
import sys
import tracemalloc
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from collector.model.plugin import InputError, Statement, Unreadable
from connectors.files import json_rows, tables
from tests.connectors.files.exports import (
    ROWS,
    as_csv,
    as_jsonl,
    connect,
    notices,
    only,
    read,
    rows_of,
    save,
)

EXPECTED = [
    Statement(
        row["query_id"],
        row["query_text"],
        datetime(2026, 3, 1, 10, 0, second, tzinfo=UTC),
        *("SHOP", "RAW", "7", "ETL"),
    )
    for row, second in zip(ROWS, (0, 5), strict=True)
]
CSV, JSONL = as_csv(ROWS), as_jsonl(ROWS)
PRETTY = json.dumps(ROWS, indent=2, ensure_ascii=False)
A_ROW_A_LINE = "[\n" + JSONL.replace("}\n", "},\n") + "]"
SNOWSQL = "* SnowSQL * v1.3\nType SQL statements or !help\n{}\n2 Row(s) produced. 1s\nGoodbye!\n"
NAMES, CELLS = [{"name": name} for name in ROWS[0]], [list(row.values()) for row in ROWS]


def unloaded():
    escapes = str.maketrans({",": "\\,", "\n": "\\\n"})
    lines = [ROWS[0], *([str(cell).translate(escapes) for cell in cells] for cells in CELLS)]
    return "".join(",".join(line) + "\n" for line in lines)


SAVED = {
    "csv": CSV,
    "jsonl": JSONL,
    "array": json.dumps(ROWS),
    "indented array": PRETTY,
    "array, a row a line": A_ROW_A_LINE,
    "array, closed on its last row": A_ROW_A_LINE.replace(",\n]", "]"),
    "indented array, NaN": PRETTY.replace("\n  }", ', "query_tag": NaN}'),
    "indented array, a last comma": PRETTY.replace("}\n]", "},\n]"),
    "arrays in a row": "\n".join(json.dumps([row]) for row in ROWS),
    "objects in a row": "".join(json.dumps(row, indent=1) for row in ROWS),
    "indented objects with commas": ",\n".join(json.dumps(row, indent=1) for row in ROWS),
    "indented array, not opened": PRETTY.removeprefix("["),
    "arrays with commas": ",\n".join(json.dumps([row], indent=1) for row in ROWS),
    "an array of arrays": json.dumps([[row] for row in ROWS]),
    "rows under a key": json.dumps({"count": 2, "data": ROWS}),
    "pages of rows": as_jsonl({"more": [{}], "res": [row]} for row in ROWS),
    "Snowflake's SQL API": json.dumps({"resultSetMetaData": {"rowType": NAMES}, "data": CELLS}),
    "Databricks' statement API": json.dumps(
        {
            "statement_id": "x",
            "manifest": {"schema": {"columns": NAMES}},
            "result": {"data_array": CELLS},
        }
    ),
    "SnowSQL's csv": SNOWSQL.format(CSV),
    "SnowSQL's json": SNOWSQL.format(A_ROW_A_LINE),
    "bq's progress": "\rWaiting on bqjob_r1 ... (1s) Current status: DONE  \n" + json.dumps(ROWS),
    "COPY INTO": unloaded(),
    "commented, fenced json": f"```json\n// export\n{JSONL}```\n",
    "json, keys in capitals": as_jsonl([{k.upper(): v for k, v in r.items()} for r in ROWS]),
    "json, NaN": JSONL.replace("}\n", ', "query_tag": NaN}\n'),
    "json, trailing commas": JSONL.replace("}\n", ",}\n"),
    "json, old Mac": JSONL.replace("\n", "\r"),
    "json, joined files with marks": "".join(f"\ufeff{as_jsonl([row])}" for row in ROWS),
    "json in UTF-16": PRETTY.encode("utf-16"),
    "json in Windows-1252": PRETTY.encode("cp1252"),
    "gzip": gzip.compress(CSV.encode()),
    "gzip of UTF-16": gzip.compress(CSV.encode("utf-16")),
    "byte order mark": CSV.encode("utf-8-sig"),
    "UTF-16": CSV.encode("utf-16"),
    "UTF-16 without a mark": CSV.encode("utf-16-le"),
    "UTF-16, big-endian": CSV.encode("utf-16-be"),
    "UTF-32": CSV.encode("utf-32"),
    "Windows-1252": CSV.encode("cp1252"),
    "CRLF": CSV.replace("\n", "\r\n"),
    "old Mac": CSV.replace("\n", "\r"),
    "semicolons": as_csv(ROWS, delimiter=";"),
    "tabs": as_csv(ROWS, delimiter="\t"),
    "bars": as_csv(ROWS, delimiter="|"),
    "Excel's separator line": "sep=;\n" + as_csv(ROWS, delimiter=";"),
    "Spark's quotes": CSV.replace('""', '\\"'),
    "title": 'Query history, "March\n\n' + CSV,
    "title in brackets": "[Confidential]\n" + CSV,
    "title that is a heading": "Query,,,\n" + CSV,
    "blank rows": CSV.replace("\nq2", "\n\n  \n,,,,,,,\nq2") + "\n\n",
    "headings as words": as_csv(ROWS, lambda name: name.replace("_", " ").title() + " "),
    "separator at the end": as_csv([{**row, "": ""} for row in ROWS]),
    "joined files": as_csv(ROWS[:1]) + as_csv(ROWS[1:]),
    "numbers with a point": CSV.replace(",7,", ",7.0,"),
    "padded text": CSV.replace("from t,", "from t\0\0,"),
    "padded cells": CSV.replace(",SHOP,", ", SHOP \0,").replace("SUCCESS", "success"),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_people_save_it_reads_as_a_clean_one(tmp_path, how):
    assert rows_of(read(save(tmp_path, SAVED[how], "export"))) == EXPECTED


def test_in_tsv_a_spelled_line_break_ends_a_comment_but_stays_in_a_string(tmp_path):
    path = save(tmp_path, "query_id\tquery_text\nq\t" + r"select 1 -- it's\n, 'a\nb'\n\tfrom t")
    assert [s.text for s in read(path)] == ["select 1 -- it's\n, 'a\\nb'\n\tfrom t"]


@pytest.mark.parametrize("size", [16, 23, 64])
def test_an_array_reads_the_same_wherever_its_chunks_end(tmp_path, monkeypatch, size):
    monkeypatch.setattr(json_rows, "_PIECE", size)
    assert read(save(tmp_path, "// rows\n" + json.dumps(ROWS, indent=1))) == EXPECTED


@pytest.mark.parametrize("write", [as_csv, as_jsonl, json.dumps])
def test_a_cell_of_a_megabyte_is_read_whole(tmp_path, write):
    text = "insert into t select a from s where b in (" + '"x",\n' * 250_000 + "0)"
    big, after = read(save(tmp_path, write([{**ROWS[0], "query_text": text}, ROWS[1]])))
    assert (big.text == text, big.problem, after) == (True, None, EXPECTED[1])


@pytest.mark.parametrize(
    "write", [as_jsonl, *(pytest.param(w, marks=pytest.mark.slow) for w in (as_csv, json.dumps))]
)
def test_rows_stream(tmp_path, write):
    path = save(tmp_path, write([{**ROWS[1], "query_text": "x" * 20_000}] * 1000))
    tracemalloc.start()
    count = sum(1 for feed in connect(path).feeds() for _ in feed.read())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 1000
    assert peak < path.stat().st_size / 3


def test_escapes_are_found_however_late_they_begin(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_HEAD", 120)
    content = as_csv(ROWS[::-1]).replace('""', '\\"').replace("ETL", "AD\\ETL")
    assert read(save(tmp_path, content)) == [s._replace(user="AD\\ETL") for s in EXPECTED[::-1]]


def test_a_broken_row_does_not_make_escapes_of_the_backslashes_around_it(tmp_path):
    row = {**ROWS[1], "query_text": "select '\\\\'"}
    broken = 'q0,"select ""a\\""\n'
    records = read(save(tmp_path, as_csv([row, row]).replace("\nq2", f"\n{broken}q2", 1)))
    assert [s.text for s in only(Statement, records)] == [row["query_text"]] * 2


def test_the_commas_of_a_lone_column_need_no_quotes(tmp_path):
    path = save(tmp_path, "QUERY_TEXT\ninsert into t select a, b from s;\n")
    assert [s.text for s in read(path)] == ["insert into t select a, b from s;"]


def test_sql_that_lists_headings_is_no_header(tmp_path):
    text = "insert into t select\nquery_id, query_text, end_time\nfrom h"
    assert [s.text for s in read(save(tmp_path, as_csv([{"query_text": text}])))] == [text]


@pytest.mark.parametrize("rows_before", [0, 3000])
@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *((name, "cp1252") for name in ("café", "größe", "año", "più", "É", "it’s", "£")),
        *((name, "shift_jis") for name in ("注文", "売上", "顧客マスタ")),
    ],
)
def test_a_code_page_is_detected_and_reported(tmp_path, name, encoding, rows_before):
    texts = ["select a, b, c from shop.raw.orders"] * rows_before + [f"select * from {name}"] * 20
    records = read(save(tmp_path, as_csv([{"query_text": t} for t in texts]).encode(encoding)))
    assert [s.text for s in only(Statement, records)] == texts
    assert "--encoding" in notices(records)["assumed_encoding"]


def test_a_given_encoding_decides_unless_the_file_has_a_mark(tmp_path):
    for saved_as in ("cp1251", "utf-8-sig", "utf-16"):
        path = save(tmp_path, "query_text\nselect * from заказы\n".encode(saved_as))
        assert [s.text for s in read(path, encoding="cp1251")] == ["select * from заказы"]


def test_a_stray_byte_in_utf_8_is_reported_and_spoils_nothing_else(tmp_path):
    path = save(tmp_path, "query_text\nselect größe -- ".encode() + b"\xe9\n")
    records = read(path, encoding="utf-8")
    assert [s.text for s in only(Statement, records)] == ["select größe -- \ufffd"]
    assert list(notices(records)) == ["lost_characters"]


@pytest.mark.parametrize("write", [as_jsonl, json.dumps])
@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("\ud83d", "\ufffd"),
        ("\ude00", "\ufffd"),
        ("\ude00\ud83dé", "\ufffd\ufffdé"),
        ("\ud83d😀\ude00", "\ufffd😀\ufffd"),
        ("\\\ud83d", "\\\ufffd"),
        ("\\ud83d\ude00", "\\ud83d\ufffd"),
    ],
    ids=ascii,
)
def test_half_an_emoji_does_not_spoil_the_row(tmp_path, monkeypatch, write, written, kept):
    path = save(tmp_path, write([{"query_text": f"select 1 -- {written}"}]))
    # In an array, a piece may end at any place in the escapes.
    for size in range(28, 48) if write is json.dumps else [48]:
        monkeypatch.setattr(json_rows, "_PIECE", size)
        assert [statement.text for statement in read(path)] == [f"select 1 -- {kept}"]


def test_json_lines_are_read_without_loading_the_reader_of_arrays(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "json_stream", None)
    assert "json_stream" not in vars(json_rows)
    assert read(save(tmp_path, JSONL)) == EXPECTED


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (CSV + "q3,select 'secret'\n", 6, "2 cells, and the header has 8"),
        (CSV + "q3,select 'secret', b,SHOP,RAW,7,ETL,,SUCCESS\n", 6, "9 cells"),
        (CSV + "q3,\"select 'secret'", 6, "not closed"),
        (CSV + "q3,select 1,SHOP,RAW,7,ETL,soon,SUCCESS\n", 6, "form xxxx is not a time"),
        (CSV + "q3,select 1,SHOP,RAW,7,ETL,my secret,SUCCESS\n", 6, "is not a time"),
        (CSV + "q3,select 1,SHOP,RAW,7,ETL,,secret\n", 6, "is not a status"),
        (CSV.replace("\nq1", "\nq0,\"select 'secret'\nfrom t\nq1"), 2, "properly by line 3"),
        (CSV.replace("\nq2", "\nq0,\"select 'secret'\nq2") + "\n" * 3, 5, "properly by line 5"),
        ('secret"}\n' + JSONL, 1, "invalid JSON"),
        (A_ROW_A_LINE.replace("},\n", '},\n{"query_text": "secret\n', 1), 3, "invalid JSON"),
        (CSV + "q3,select 1,SHOP,RAW,7,ETL,,MAYBE\n", 6, "'MAYBE' is not a status"),
        (CSV + "q3,,SHOP,RAW,7,ETL,,SUCCESS\n", 6, "no SQL text"),
        ('{"query_text": "select \'secret\n' + JSONL, 1, "invalid JSON"),
        (JSONL + "[1]\n", 3, "no JSON object"),
        (PRETTY + '\n"secret"\n', 23, "no JSON object"),
        (JSONL + '{"query_text": 5}\n', 3, "query_text is not text"),
        (JSONL + '{"query_text": "select 1", "user_name": []}\n', 3, "user_name is a list"),
        (JSONL + '{"total": 2}\n', 3, "no SQL text"),
        (PRETTY[:-2] + ',\n{"query_text": "select \'secret', 22, "the file ends inside"),
    ],
)
def test_a_bad_row_is_reported_with_its_line_and_the_rest_go_on(tmp_path, content, line, cause):
    path = save(tmp_path, content)
    records = read(path)
    [bad] = only(Unreadable, records)
    assert only(Statement, records) == EXPECTED
    assert bad.where == f"{path}, line {line}"
    assert cause in bad.problem.message
    assert "secret" not in bad.problem.message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("\nname,age\nx,1\n", "line 2: there is no header with a column of SQL text"),
        ('{"name": "x"}\n', "line 1: there is no header with a column of SQL text"),
        ("[[1, 2]]", "line 1: the rows are not JSON objects"),
        ("table_name,column_name\nt,a\n", "lists columns: use --columns"),
        (random.Random(1).randbytes(4000), "is binary"),
        (b"PK\x03\x04abc", "Excel workbook"),
        (b"PAR1\x15\x04abc", "Parquet"),
        (gzip.compress(CSV.encode())[:-20], "damaged or cut off"),
        (CSV.encode("utf-16")[:-1], "not valid utf-16"),
        (json.dumps(ROWS).replace('"q2",', "q2,"), "line 1: invalid JSON"),
        (PRETTY.replace("},", '}, {"a": {\n    "b"\n    }\n  },'), "line 15: invalid JSON"),
        ("+---+\n| QUERY_ID | QUERY_TEXT |\n+---+\n", "line 2: this is a table drawn"),
        ("query_text,end_time\nselect 1,59:07.3\n", "line 2: a value of the form 99:99.9 is not"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_a_wrong_file_is_refused_with_its_name_and_the_cause(tmp_path, content, cause):
    path = save(tmp_path, content)
    with pytest.raises(InputError) as refusal:
        read(path)
    assert str(path) in str(refusal.value)
    assert cause in str(refusal.value)


@pytest.mark.parametrize("content", ["query_id,query_text\n", "[]"])
def test_an_export_without_rows_says_so(tmp_path, content):
    records = read(save(tmp_path, content))
    assert (rows_of(records), list(notices(records))) == ([], ["no_rows"])


@settings(max_examples=150)
@given(
    st.sampled_from([CSV, JSONL, PRETTY]),
    st.sampled_from(["snowflake", "bigquery", "databricks"]),
    st.integers(0, 400),
    st.integers(0, 30),
    st.sampled_from([b"", b'"', b"\\", b"\0", b"\xff", b"{", b"[", b"]", b"\r", b",", b"null"]),
)
def test_a_damaged_file_gives_records_or_a_refusal(tmp_path_factory, text, dialect, at, cut, junk):
    content = text.encode()
    path = save(tmp_path_factory.getbasetemp(), content[:at] + junk + content[at + cut :])
    try:
        assert read(path, dialect)
    except InputError as error:
        assert str(path) in str(error)
