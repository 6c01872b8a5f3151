"""Masks a text token by token. This is the slow path, for texts in which some literals stay."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from collector.analysis.sql import metric_yaml
from collector.analysis.sql.file_formats import WITH_NAMES, known_format
from collector.analysis.sql.json_paths import is_plain_key, without_values
from collector.analysis.sql.lexer import (
    Kind,
    Token,
    Words,
    content_span,
    tokens,
    value_of,
    with_value,
)
from collector.analysis.sql.masking import credentials
from collector.analysis.sql.masking.doubt import sure_tokens
from collector.analysis.sql.masking.dynamic_sql import DynamicSql, EmbeddedSql, dynamic_words
from collector.analysis.sql.masking.foreign_sql import is_safe_to_keep
from collector.analysis.sql.masking.lists import collapsed
from collector.analysis.sql.masking.roles import Role, find_roles, may_have_roles
from collector.analysis.sql.masking.string_values import (
    FORMATS,
    UNKNOWN,
    Strings,
    Variables,
    Variant,
)
from collector.analysis.sql.unknown_parts import (
    UNKNOWN_NAME,
    UNKNOWN_TEXT,
    has_unknown_name,
    with_stand_ins,
)
from collector.dialects import DIALECTS

_MAX_NESTING = 8
_NAMES = (Kind.WORD, Kind.QUOTED)
# Built SQL is read once for each value that it may have, up to this many times the text's size.
_MAX_WORK = 100
_SECRET_WORDS = frozenset(
    {"USER", "ACCOUNT", "SECRET", "INTEGRATION", "CONNECTION", "STAGE", "SET"}
    | {"CREDENTIAL", "CREDENTIALS", "ENCRYPTION"}
)
_TABLE_LITERAL = re.compile(r"TABLE\s*+\(\s*+(?:[$:'(]|\w++\s*+[|)])")
_STRING_BODY = re.compile(r"\bAS\s*+'")
_PREFIXED = re.compile(r"'\?'(?<=[BERXN&]'\?')")
_SETTING = re.compile(r"(?:^|;)\s*+SET\s++(?:`|\w++[.-])")
_WORDS = Words()
_OPENING = re.compile(r"/\*|\$\$|\{#|[\"`]")


class Style(NamedTuple):
    string: str
    number: str
    # Whether the result must be SQL with the same lineage.
    is_shape: bool


SHAPE = Style("'?'", "0", is_shape=True)
MASK = Style("?", "?", is_shape=False)


def is_plain(outline: str, dialect: str) -> bool:
    """Whether every literal can simply be masked. `outline` is the text with '?' and 0 for them."""
    upper = outline.upper()
    words = _WORDS.of(upper)
    if not dynamic_words(dialect).isdisjoint(words) or (
        "TABLE" in words and _TABLE_LITERAL.search(upper)
    ):
        return False
    if "VIEW" in words and _STRING_BODY.search(upper):
        return False
    if ".0" in upper or _PREFIXED.search(upper):
        return False
    if credentials.with_bare_urls(outline) != outline:
        return False
    if not _SECRET_WORDS.isdisjoint(words) and credentials.SECRET_KEY.search(upper):
        return False
    if (
        "SET" in words
        and DIALECTS[dialect].statements.set_changes_settings
        and _SETTING.search(upper)
    ):
        return False
    return not may_have_roles(upper, words, dialect)


def _has_deciding_literal(code: list[Token]) -> bool:
    """Whether one literal's value may decide what is kept of another, as the setting's name does
    in `set_config('search_path', 'shop', false)`."""
    return any(
        token.key in (*FORMATS, "SET_CONFIG")
        or (token.key, after.kind) == ("LANGUAGE", Kind.STRING)
        for token, after in pairwise(code)
    )


def kept(literal: str, role: Role, dialect: str, style: Style) -> str:
    """What is stored of a literal with a role: itself without credentials, or a mask."""
    if literal[-1] not in "'\"$":
        is_position = literal.isdecimal() and len(literal) < 5
        stays = {Role.NAME: True, Role.COLUMN: style.is_shape, Role.ORDINAL: is_position}
        return literal if stays.get(role) else style.number
    if role is Role.PLAIN_KEY:
        return literal if is_plain_key(value_of(literal, dialect)) else style.string
    if role not in (Role.NAME, Role.KEY) and not style.is_shape:
        return style.string
    value = value_of(literal, dialect)
    if role is Role.FORMAT:
        return literal if known_format(value) in WITH_NAMES else style.string
    clean = credentials.storable_name(without_values(value) if role is Role.KEY else value)
    return literal if clean == value else with_value(literal, clean, dialect)


@dataclass(slots=True)
class _Shared:
    """What a text shares with the texts nested in its strings."""

    dialect: str
    style: Style
    budget: int
    # The names and SQL that are put together from literals.
    built: set[str] = field(default_factory=set)


class Masker:
    """Masks one text. SQL inside its strings gets a nested masker, with `outer` set."""

    def __init__(
        self, text: str, shared: _Shared, outer: "Masker | None", variables: Variables
    ) -> None:
        self._text, self._shared, self._dialect, self._style = (
            text,
            shared,
            shared.dialect,
            shared.style,
        )
        self._depth: int = outer._depth + 1 if outer else 0
        self.tokens = sure_tokens(text, shared.dialect)
        self._code = code = [token for token in self.tokens if token.kind is not Kind.COMMENT]
        keys, traits = {token.key for token in code}, DIALECTS[shared.dialect].statements
        around = outer._strings if outer else None
        self._strings: Strings = Strings(code, shared.dialect, around, variables)
        # By token number: the literals that are names, and the masked value of those that hold SQL.
        self._names: set[int] = set()
        self._values: dict[int, str] = {}
        # Whether the result can serve as a template for texts that differ only in literals.
        self.is_reusable = not ("OPTIONS" in keys and traits.quoted_option_keys)
        if "TABLE" in keys or not dynamic_words(shared.dialect).isdisjoint(keys):
            script = DynamicSql(code, self._strings, shared.dialect)
            self._follow(script)
            is_built = any(len(name) > 1 for name in script.names)
            self.is_reusable &= not (script.runs or script.external or is_built)
            self.is_reusable &= not _has_deciding_literal(code)
        if "VIEW" in keys:
            self._mask_metric_views()
        first, roles = self._strings.first, find_roles(code, shared.dialect)
        roles.update((token - first, Role.NAME) for token in self._names if token >= first)
        # By where each literal starts.
        self.roles = {code[index].start: role for index, role in roles.items()}
        has_secrets = not _SECRET_WORDS.isdisjoint(keys)
        secrets = credentials.bare_secrets(code, every_setting=traits.set_changes_settings)
        self._secrets = list(secrets) if has_secrets else []
        self.is_reusable &= not (self._secrets and roles)

    @classmethod
    def of(cls, text: str, dialect: str, style: Style) -> "Masker":
        return cls(text, _Shared(dialect, style, _MAX_WORK * len(text)), None, {})

    @property
    def built(self) -> set[str]:
        return self._shared.built

    def edits(self) -> dict[int, tuple[int, str]]:
        """The replacements, as {start: (end, new text)}."""
        edits = {}
        for token in self.tokens:
            if token.kind is not Kind.WORD and (new := self._replacement(token)) != token.text:
                edits[token.start] = token.end, new
        for number, value in self._values.items():
            if number >= self._strings.first:
                token = self._code[number - self._strings.first]
                if token.start not in self.roles:
                    edits[token.start] = token.end, self._literal(token, value)
        for span in self._secrets:
            edits[self._code[span.start].start] = self._code[span[-1]].end, self._style.string
        return edits

    def chunks(self) -> Iterator[str]:
        """The result in alternating pieces: masked text, a literal that stays, masked text, …"""
        edits = self.edits()
        parts, done = [], 0
        for token in self.tokens:
            if token.start < done or (token.start not in edits and token.start not in self.roles):
                continue
            parts.append(self._text[done : token.start])
            done, new = edits.get(token.start, (token.end, token.text))
            is_placeholder = new in (self._style.string, self._style.number)
            if token.start in self.roles or (token.kind is Kind.STRING and not is_placeholder):
                yield self._shortened("".join(parts))
                yield new
                parts = []
            else:
                parts.append(new)
        yield self._shortened("".join(parts) + self._text[done:])

    def _shortened(self, chunk: str) -> str:
        return collapsed(chunk) if self._style.is_shape else chunk

    def _replacement(self, token: Token) -> str:
        if token.kind is Kind.COMMENT:
            return " "
        if token.kind is Kind.UNFINISHED:
            opening = _OPENING.match(token.text)
            return (opening[0] if opening else "'") if self._style.is_shape else "?"
        if token.kind in (Kind.QUOTED, Kind.SYMBOL):
            return credentials.with_bare_urls(token.text)
        if role := self.roles.get(token.start):
            return kept(token.text, role, self._dialect, self._style)
        return self._style.string if token.kind is Kind.STRING else self._style.number

    def _literal(self, token: Token, value: str) -> str:
        if token.kind is Kind.STRING:
            return with_value(token.text, value, self._dialect)
        return token.text if value == token.text else self._style.number

    def _follow(self, script: DynamicSql) -> None:
        for variant in dict.fromkeys(name for name in script.names if UNKNOWN not in name):
            name = self._built(variant)
            # A credential that is spread over several literals cannot be cut out of them.
            if len(variant) == 1 or (name and credentials.storable_name(name) == name):
                self._names.update(part.token for part in variant)
        for run in script.runs if self._depth < _MAX_NESTING else ():
            text = self._built(run.sql)
            if text and (UNKNOWN not in run.sql or self._has_fixed_names(text)):
                self._mask_embedded(text, run)

        for variant in script.external if self._depth < _MAX_NESTING else ():
            self._mask_external(variant)

    def _mask_external(self, variant: Variant) -> None:
        """A query that is put together from several literals is masked whole."""
        dialect = DIALECTS[self._dialect].statements.external_queries
        text = self._built(variant) if len(variant) == 1 and UNKNOWN not in variant else ""
        if dialect and text and is_safe_to_keep(text, dialect):
            masked = "".join(Masker.of(text, dialect, self._style).chunks())
            self._values.setdefault(variant[0].token, masked)

    def _has_fixed_names(self, text: str) -> bool:
        """Whether its unknown parts are all values or conditions. If not, one may be a quote."""
        sql = with_stand_ins(text.replace(UNKNOWN_NAME, UNKNOWN_TEXT))
        return not any(
            token.kind is Kind.UNFINISHED or (token.kind in _NAMES and has_unknown_name(token.text))
            for token in tokens(sql, self._dialect)
        )

    def _mask_metric_views(self) -> None:
        """A view's body that is a string is YAML. Its names and its masked SQL stay."""
        code, is_view = self._code, False
        for index, token in enumerate(code):
            is_view = token.key == "VIEW" or (is_view and token.key not in (";", "SELECT"))
            if is_view and token.kind is Kind.STRING and code[index - 1].key == "AS":
                self.is_reusable = False
                number = self._strings.first + index
                if definition := metric_yaml.load(self._strings.value(number), self._masked_sql):
                    self._values[number] = metric_yaml.dump(definition)

    def _masked_sql(self, text: str) -> str:
        return "".join(Masker(text, self._shared, self, {}).chunks()).strip()

    def _built(self, variant: Variant) -> str:
        self._shared.budget -= sum(part.end - part.start + 1 for part in variant)
        text = self._strings.text(variant) if self._shared.budget >= 0 else ""
        self._shared.built.add(text)
        return text

    def _mask_embedded(self, text: str, run: EmbeddedSql) -> None:
        inner = Masker(text, self._shared, self, run.variables)
        if len(run.sql) == 1:
            values = {run.sql[0].token: "".join(inner.chunks())}
        else:
            values = self._split_back(inner._by_character(), run.sql)
        end = inner._strings.first
        self._names.update(token for token in inner._names if token < end)
        outside = [(token, value) for token, value in inner._values.items() if token < end]
        for token, value in (*values.items(), *outside):
            # A literal that is run as SQL in one place and is data in another has to stay.
            whole, known = self._strings.value(token), self._values.get(token, "")
            if value == whole or (known != whole and len(value) >= len(known)):
                self._values[token] = value

    def _split_back(self, cells: list[str], variant: Variant) -> dict[int, str]:
        """Splits masked SQL back into the literals that were concatenated to build it."""
        hidden: dict[int, dict[int, str]] = {}
        offset, value_of_token = 0, self._strings.value
        for token, start, end in variant:
            found, value = hidden.setdefault(token, {}), value_of_token(token)
            for place, cell in enumerate(cells[offset : offset + end - start], start):
                if place not in found or cell == value[place]:
                    found[place] = cell
            offset += end - start
        return {
            token: "".join(found.get(place, old) for place, old in enumerate(value_of_token(token)))
            for token, found in hidden.items()
        }

    def _by_character(self) -> list[str]:
        """The replacement for each character of the text. A string's quotes stay in place."""
        cells = list(self._text)
        strings = {token.start for token in self._code if token.kind is Kind.STRING}
        for start, (end, new) in sorted(self.edits().items(), reverse=True):
            if start in strings and new == self._style.string:
                first, last = content_span(self._text[start:end], self._dialect)
                is_hex = self._text[start] in "xX"
                start, end, new = start + first, start + last, "" if is_hex else "?"
            if start < end:
                cells[start:end] = [new, *[""] * (end - start - 1)]
        return cells
