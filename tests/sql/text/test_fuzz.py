"""The lexer agrees with sqlglot, and no text makes its users crash, hang or leak."""

import os
import random

import pytest
import sqlglot
from sqlglot.tokens import TokenType

from collector.analysis.sql import masking
from collector.analysis.sql.lexer import Kind, cut, tokens, value_of, with_value
from collector.analysis.sql.masking.masker import MASK, SHAPE, Masker
from collector.analysis.sql.splitting import split
from tests.sql.text.samples import DIALECTS, SAMPLES, leaks

ROUNDS = int(os.environ.get("LINEAGE_TEST_ROUNDS", "400"))
FILLING = ["hunter", " ", "--", "//", "#", ";", "\n", "(", "7731", "`", "$", "/ *", "{"]
# Each way to write a string: its opening, its closing, and what it may hold besides.
STRINGS = {
    "snowflake": [("'", "'", ["''", "\\'", "\\\\", '"', "/*", "$$"]), ("$$", " $$", ["'", '"'])],
    "bigquery": [
        ("'", "'", ["\\'", "\\\\", '"', "/*"]),
        ('"', '"', ['\\"', "'", "\\n"]),
        ("'''", "'''", ["' ", "'' ", '"""']),
        ('"""', '"""', ['" ', "'''", "\\\\"]),
        ("r'", "'", ["\\d", '"']),
        ('R"""', '"""', ["\\d", '" ']),
        ("b'", "'", ['"']),
    ],
    "databricks": [
        ("'", "'", ["\\'", "\\\\", '"', "/*"]),
        ('"', '"', ['\\"', "'"]),
        ("r'", "'", ["\\", '"']),
    ],
}
CODE = {
    "snowflake": ['"a\'b"', '"--1"', '"a""b"', "a$1", "t1.c2"],
    "bigquery": ["`a'b`", "`p-1.d.#`", "@p1", "t1.c2"],
    "databricks": ["`a'b`", "`a``--`", "1a", "t1.c2"],
}
NUMBERS = {
    "snowflake": ["7731", "7731.5", "7731e-3", "7731.E+2"],
    "bigquery": ["7731", "7731.5", "7731e-3", "0x7731F"],
    "databricks": ["7731", "7731.5", "7731e-3", "7731L", "7731.5BD"],
}
COMMENTS = {
    "snowflake": ["-- hunter's\n", "// hunter's\n", "/* /* hunter's */"],
    "bigquery": ["-- hunter's\r\n", "# hunter's\n", '/* "hunter */'],
    "databricks": ["-- hunter's\n", "/* a /* hunter's */ hunter */"],
}
NOISE = [*"'\"`$\\()[];,.-=#@?\n\0\ud800", "/*", "*/", "--", "$$", "'''", "||", " 1 ", "0x", "r'"]
WORDS = (
    "begin end if case then declare set execute immediate identifier( format( call procedure "
    "as from pivot( for in( group by values options( uri password create using := %s"
)
NOISE += [f" {word} " for word in WORDS.split()]


def generated(rng, dialect):
    parts = []
    for _ in range(rng.randint(1, 8)):
        opening, closing, more = rng.choice(STRINGS[dialect])
        content = " ".join(["a", *rng.choices(FILLING + more * 3, k=rng.randint(0, 5))])
        others = (rng.choice(kind[dialect]) for kind in (CODE, NUMBERS, COMMENTS))
        parts.append(rng.choice([opening + content + closing, *others]))
    return "select " + rng.choice([", ", " + ", ","]).join(parts)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_literals_are_those_that_sqlglot_finds(dialect):
    rng = random.Random(1)
    for _ in range(ROUNDS):
        text = generated(rng, dialect)
        theirs, ours = sqlglot.tokenize(text, dialect), list(tokens(text, dialect))
        numbers = (TokenType.NUMBER, TokenType.HEX_STRING)
        strings = [
            t for t in theirs if "STRING" in t.token_type.name and t.token_type not in numbers
        ]
        found = [token for token in ours if token.kind is Kind.STRING]
        assert [value_of(t.text, dialect) for t in found] == [t.text for t in strings], text
        assert [t.end - 1 for t in found] == [t.end for t in strings], text
        starts = [t.start for t in theirs if t.token_type in numbers]
        assert [t.start for t in ours if t.kind is Kind.NUMBER] == starts, text
        for token in found:
            value = value_of(token.text, dialect)
            assert (
                sqlglot.tokenize(with_value(token.text, value, dialect), dialect)[0].text == value
            )


@pytest.mark.parametrize("dialect", DIALECTS)
def test_no_literal_gets_through_wherever_the_text_is_cut(dialect):
    rng = random.Random(2)
    for _ in range(ROUNDS):
        text = generated(rng, dialect)
        nested = "execute immediate " + with_value("''", text, dialect)
        for whole in (text, nested):
            for sql in (whole, whole[: rng.randrange(len(whole))]):
                # A number that is cut short, such as 7731e, may be a name.
                if not sql.endswith(("e", "e-", "B")):
                    assert not leaks(masking.shape_of(sql, dialect)), sql
                    assert not leaks(masking.mask(sql, dialect)), sql


def read_in_every_way(text, dialect):
    assert "".join(map("".join, cut(text, dialect))) == text
    shape, masked = masking.shape_of(text, dialect), masking.mask(text, dialect)
    masking.mentioned_names(shape)
    masking.without_credentials(text, dialect)
    masking.mask_message(text)
    assert all(statement in text for _, statement in split(text, dialect))
    return shape, masked


@pytest.mark.slow
def test_broken_text_never_crashes_and_quick_paths_never_differ():
    rng = random.Random(3)
    for _ in range(ROUNDS * 3):
        dialect, text = rng.choice(SAMPLES)
        for _ in range(rng.randint(1, 5)):
            at = rng.randint(0, len(text))
            text = text[:at] + rng.choice(NOISE) + text[at + rng.choice([0, 0, 1, 12]) :]
        slow = ("".join(Masker.of(text, dialect, s).chunks()).strip() for s in (SHAPE, MASK))
        assert read_in_every_way(text, dialect) == tuple(slow), text
        assert masking.shape_of(text, dialect) == masking.shape_of(text, dialect)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.slow
def test_repetition_never_hangs(dialect):
    units = ["(", "/*", "'a' ", "a-1-", "values (", "in (1,", "identifier(", "begin ", "password"]
    units += ["://a:", "set a = a || a;", "?a", "\\", "1", "case "]
    for unit in units:
        text = "set a = 'x'; execute immediate a; " + unit * (4000 // len(unit))
        shape, _ = read_in_every_way(text, dialect)
        assert shape.startswith("set a = 'x'")
