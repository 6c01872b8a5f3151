import pytest

from collector.model.types import may_hold, parse_type


@pytest.mark.parametrize(
    "text",
    [
        "STRUCT<id INT64, `geo` ARRAY<STRUCT<lat NUMERIC(9, 6)>>>",
        "struct<id:bigint COMMENT 'a, b>',geo:array<struct<lat:decimal(9,6)>>>",
        'row("id" bigint, "geo" array(row(lat double)))',
        "STRUCT(id INTEGER, geo STRUCT(lat DOUBLE)[])[]",
        "OBJECT(id NUMBER(38,0) NOT NULL, geo ARRAY(OBJECT(lat FLOAT)))",
    ],
)
def test_a_struct_holds_only_its_fields(text):
    assert may_hold(text, ("GEO", "lat"))
    assert not may_hold(text, ("geo", "lon"))
    assert not may_hold(text, ("id", "x"))
    assert [name for name, _ in parse_type(text).fields] == ["id", "geo"]


@pytest.mark.parametrize(
    "text",
    [
        None,
        "VARIANT",
        "jsonb",
        "STRING",
        "MAP<STRING, INT>",
        "ARRAY",
        "STRUCT<a INT, b",
        "struct<a:int,... 3 more fields>",
    ],
)
def test_an_open_type_may_hold_any_field(text):
    assert may_hold(text, ("x", "y"))
