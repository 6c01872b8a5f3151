import pytest

from collector.model.names import AssetName
from collector.model.steps import (
    Branches,
    ColumnFlow,
    IndirectKind,
    IndirectUse,
    TableSchema,
    Transformation,
    Write,
)
from collector.sync.cache.codec import decode, encode

A, B = AssetName("D.S.A"), AssetName("D.S.B", "other://warehouse")
WRITE = Write(
    AssetName("D.S.T"),
    (A, B),
    (
        ColumnFlow(A, "X", "X", Transformation.IDENTITY),
        ColumnFlow(B, "Y", "N", Transformation.AGGREGATION, "SUM(Y)"),
        ColumnFlow(A, "Z", "N", Transformation.TRANSFORMATION, "Z + ?"),
    ),
    (IndirectUse(B, "K", IndirectKind.JOIN),),
    schema=TableSchema(("X", "N"), types=(("X", "ARRAY"),)),
)
IN_FORMAT_1 = """{"write": [
  {"name": ["D.S.T", ""]},
  [{"name": ["D.S.A", ""]}, {"name": ["D.S.B", "other://warehouse"]}],
  {"flows": [["D.S.A", "", "X", "X", "identity", null],
             ["D.S.B", "other://warehouse", "Y", "N", "aggregation", "SUM(Y)"],
             ["D.S.A", "", "Z", "N", "transformation", "Z + ?"]]},
  {"uses": [["D.S.B", "other://warehouse", "K", "join"]]},
  null, false, false, false, {"schema": [["X", "N"], true, [["X", "ARRAY"]]]}
]}"""


def test_a_write_comes_back_with_its_own_types():
    assert repr(decode(encode(WRITE))) == repr(WRITE)


def test_a_write_that_an_earlier_release_stored_is_read():
    assert repr(decode(IN_FORMAT_1)) == repr(WRITE)


def test_the_deepest_branches_that_can_be_written_can_be_read():
    step, text = WRITE, ""
    with pytest.raises(RecursionError):
        for _ in range(1000):
            for _ in range(10):
                step = Branches(((step,), ()))
            text = encode(step)
    assert text.count("branches") > 100
    assert isinstance(decode(text), Branches)
