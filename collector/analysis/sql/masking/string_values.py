"""Evaluates a script's string expressions, and remembers which literal each part came from."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import NamedTuple, TypeAlias

from collector.analysis.sql.lexer import Kind, Token, value_of
from collector.analysis.sql.unknown_parts import UNKNOWN_NAME

_MAX_VARIANTS = 16
_MAX_FRAGMENTS = 2000
_MAX_VARIABLES = 2000
_MAX_DEPTH = 24
_SIGILS = frozenset({":", "$", "@"})
_PASSING = frozenset({"CONCAT", "UPPER", "LOWER", "TRIM", "QUOTE_IDENT"})
# The functions that give one of their arguments, with the first that they may give.
_CHOOSING = {"IF": 1, "IFF": 1, "COALESCE": 0, "IFNULL": 0, "NVL": 0}
FORMATS = frozenset({"FORMAT", "FORMAT_STRING", "PRINTF"})
_PLACEHOLDER = re.compile(r"%(?:([1-9])\$)?[-+ #0-9.']*+[A-Za-z%]")


class Fragment(NamedTuple):
    """A slice of a literal's value. Tokens of embedded SQL are numbered after the outer text's."""

    token: int
    start: int
    end: int


# A part that no literal gives, such as the `day` of `'… > ' || day`.
UNKNOWN = Fragment(-1, 0, len(UNKNOWN_NAME))
# One value that an expression may have. An expression without literals has none.
Variant: TypeAlias = tuple[Fragment, ...]
Variables: TypeAlias = Mapping[str, list[Variant]]


def closers(tokens: Sequence[Token]) -> dict[int, int]:
    """For each opening bracket, where it closes: at the end, if it never does."""
    found: dict[int, int] = {}
    opened: list[int] = []
    for index, token in enumerate(tokens):
        if token.key in ("(", "["):
            opened.append(index)
            found[index] = len(tokens)
        elif token.key in (")", "]") and opened:
            found[opened.pop()] = index
    return found


class Strings:
    """The values of a text's variables and string expressions, as far as it states them."""

    def __init__(
        self, tokens: Sequence[Token], dialect: str, outer: "Strings | None", variables: Variables
    ) -> None:
        self._tokens = tokens
        self._dialect = dialect
        self._outer = outer
        self.first: int = outer.first + len(outer._tokens) if outer else 0
        self._closers = closers(tokens)
        self._markers = [index for index, token in enumerate(tokens) if token.key == "?"]
        # Replaced at each assignment, so that a reference to it is a snapshot.
        self.variables = variables
        self._values: dict[int, str] = {}

    def value(self, token: int) -> str:
        if token == UNKNOWN.token:
            return UNKNOWN_NAME
        if self._outer and token < self.first:
            return self._outer.value(token)
        if token not in self._values:
            kind, text, *_ = self._tokens[token - self.first]
            self._values[token] = value_of(text, self._dialect) if kind is Kind.STRING else text
        return self._values[token]

    def text(self, variant: Variant) -> str:
        return "".join(self.value(token)[start:end] for token, start, end in variant)

    def assign(self, name: str, variants: list[Variant]) -> None:
        # Earlier values stay, because the assignment may be in a branch that does not run.
        # After s := s || 'x', the old value is dropped: the new one starts with it.
        earlier = [
            old
            for old in self.variables.get(name, ())
            if not any(_continues(new, old) for new in variants)
        ]
        if variants and (name in self.variables or len(self.variables) < _MAX_VARIABLES):
            self.variables = {**self.variables, name: [*variants, *earlier][:_MAX_VARIANTS]}

    def inside(self, opening: int) -> range:
        return range(opening + 1, self._closers[opening])

    def outermost(self, span: range) -> Iterator[int]:
        """The positions in a span that are not within brackets."""
        index = span.start
        while index < span.stop:
            yield index
            index = self._closers.get(index, index) + 1

    def arguments(self, span: range) -> list[range]:
        commas = [i for i in self.outermost(span) if self._tokens[i].key == ","]
        starts = [span.start, *(comma + 1 for comma in commas)]
        return [range(*ends) for ends in zip(starts, [*commas, span.stop], strict=True)]

    def evaluate(self, span: range, depth: int = 0) -> list[Variant]:
        if depth > _MAX_DEPTH or not span:
            return []
        parts = [self._term(term, depth) for term in self.split(span, ("||", ","))]
        return _joined([part or [(UNKNOWN,)] for part in parts]) if any(parts) else []

    def split(self, span: range, separators: Sequence[str]) -> list[range]:
        """The stretches between these words, outside brackets and CASE expressions."""
        found, start, cases = [], span.start, 0
        for index in self.outermost(span):
            key = self._tokens[index].key
            if key in separators and not cases:
                found.append(range(start, index))
                start = index + 1
            cases += (key == "CASE") - (key == "END" and cases > 0)
        return [*found, range(start, span.stop)]

    def _any_of(self, spans: Sequence[range], depth: int) -> list[Variant]:
        return [variant for span in spans for variant in self.evaluate(span, depth)][:_MAX_VARIANTS]

    def _term(self, span: range, depth: int) -> list[Variant]:
        if span and self._tokens[span.start].key == "CASE":
            clauses = self.split(span[1:-1], ("WHEN", "THEN", "ELSE"))
            arms = [c for c in clauses if self._tokens[c.start - 1].key in ("THEN", "ELSE")]
            return self._any_of(arms, depth + 1)
        parts: list[list[Variant]] = []
        for index in self.outermost(span):
            token = self._tokens[index]
            if token.kind in (Kind.STRING, Kind.NUMBER):
                number = self.first + index
                parts.append([(Fragment(number, 0, len(self.value(number))),)])
            elif token.key == "?":
                parts.append(self.variables.get(f"?{bisect(self._markers, index)}", []))
            elif token.key == "(":
                parts.append(self._call(index, span, depth + 1))
            elif token.kind is Kind.WORD and index + 1 not in self._closers:
                parts.append(self.variables.get(token.key, []))
            elif token.kind is not Kind.WORD and token.key not in _SIGILS:
                return []
            if parts and not parts[-1]:
                return []
        return _joined(parts)

    def _call(self, opening: int, span: range, depth: int) -> list[Variant]:
        before = self._tokens[opening - 1]
        if opening == span.start or before.kind is not Kind.WORD or before.key in _PASSING:
            return self.evaluate(self.inside(opening), depth)
        if before.key in _CHOOSING:
            return self._any_of(
                self.arguments(self.inside(opening))[_CHOOSING[before.key] :], depth
            )
        if before.key not in FORMATS:
            return []
        templates, *values = (self.evaluate(a, depth) for a in self.arguments(self.inside(opening)))
        filled = [variant for t in templates for variant in _joined(self._filled(t, values))]
        return filled[:_MAX_VARIANTS]

    def _filled(self, template: Variant, values: list[list[Variant]]) -> list[list[Variant]]:
        parts: list[list[Variant]] = []
        waiting = iter(values)
        for token, start, end in template:
            for place in _PLACEHOLDER.finditer(self.value(token), start, end):
                parts.append([(Fragment(token, start, place.start()),)])
                if place[0] != "%%":
                    # What is not known is left out, and so is what FORMAT itself would quote.
                    waiting = iter(values[int(place[1]) - 1 :]) if place[1] else waiting
                    value = next(waiting, [])
                    is_plain = place[0].replace(f"{place[1]}$", "") in ("%s", "%d", "%t", "%I")
                    parts.append(value if value and is_plain else [()])
                start = place.end()
            parts.append([(Fragment(token, start, end),)])
        return parts


def _continues(new: Variant, old: Variant) -> bool:
    """Whether masking `new` also settles `old`. One with an unknown part may be masked whole."""
    return new[: len(old)] == old and (UNKNOWN in old or UNKNOWN not in new)


def _joined(parts: list[list[Variant]]) -> list[Variant]:
    choices: Iterable[Sequence[Variant]] = product(*parts)
    if prod(map(len, parts)) > _MAX_VARIANTS:
        # Too many to combine, so each value of each part is taken once.
        choices = ([part[n % len(part)] for part in parts] for n in range(max(map(len, parts))))
    return [
        tuple(fragment for part in choice for fragment in part)
        for choice in choices
        if 0 < sum(map(len, choice)) <= _MAX_FRAGMENTS
    ]
