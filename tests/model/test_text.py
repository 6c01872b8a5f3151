import pytest

from collector.model.text import text_of


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("", "utf-8"),
        *(("owner: Größe", each) for each in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        ("table: 顧客マスタ\n", "shift_jis"),
    ],
)
def test_text_is_read_however_it_was_saved(text, encoding):
    assert text_of(text.encode(encoding)) == text


def test_bytes_that_are_no_text_are_refused_unless_they_may_be_replaced():
    binary = bytes(range(256))
    with pytest.raises(UnicodeDecodeError):
        text_of(binary)
    assert text_of(binary, "replace").endswith("\ufffd")
