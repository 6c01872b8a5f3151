"""Finding names in an answer that the model was not given.

Whatever is written like a name is judged against the prompt alone, so the verdict on it is the
same whether it is hidden from the caller, visible or invented. Only plain words, which may be
either prose or names, are looked up in the store.
"""

import re
from collections.abc import Iterable, Iterator

from collector.graph.explanations.answer import visible
from collector.model.names import search_key
from collector.store.db import Db
from collector.store.reads.assets import names_among

_PART = r"[\w$]+(?:-[\w$]+)*"
_TOKEN = re.compile(rf"(?:\w+:/+|(?<![\w$])/){_PART}(?:[./@:=]+{_PART})*|@?{_PART}(?:\.{_PART})*")
# A dot, a path, a stage's sign, an underscore, a digit after a letter, or camel case.
_NAME_LIKE = re.compile(r"[./@_]|[^\W\d]\d|[a-z][A-Z]")
_OFFERED_AS_NAME = re.compile(
    r"""(?<!\w)["`'‘“]([^"`'‘’“”]{1,100})["`'’”](?!\w)"""
    r"|\b(?:called|named) (\w+)"
    r"|\bthe (\w+[^\Wsui]s) (?:table|view|dashboard)\b",
    re.I,
)
_BESIDE_A_KIND = re.compile(
    r"(?=\b(\w+) (?:table|view|dashboard)\b|\b(?:table|view|dashboard) (\w+))", re.I
)
_MOST_WORDS_IN_A_TITLE = 8
# Words that any answer may need. A table called `changes` must not block every answer.
_ORDINARY_TEXT = """
    after all also analysis analytics api asset before bi bigquery both but by calculation can
    catalog change check column copy current daily dashboard data database dataset date day
    dependency detail downstream e.g error etl event evidence external fact field file final gap
    has history i.e id impact information input into issue job key last latest main metric ml
    model new note number other output owner process quality raw record report result risk
    row run schema sql stage staging status step summary system table team test this time total
    transformation type update upstream use user utc value view warehouse will
"""
_ORDINARY = frozenset(_ORDINARY_TEXT.split())


class _Given:
    def __init__(self, texts: Iterable[str]) -> None:
        keys = [search_key(visible(text)) for text in texts]
        self._names = "\n".join(_dotted(token) for key in keys for token in _TOKEN.findall(key))
        self._prose = "\n".join(map(_spaced, keys))
        self._stems = {word.removesuffix("s") for word in self._prose.split()}

    def has_name(self, name: str) -> bool:
        """Whole parts in a row: `raw.orders` of `shop.raw.orders.id`, but not `shop.orders`."""
        return _dotted(search_key(name)) in self._names

    def has_phrase(self, phrase: str) -> bool:
        return _spaced(search_key(phrase)) in self._prose

    def allows_word(self, word: str) -> bool:
        """Prose may speak of payments when it was given `FCT_PAYMENTS` or `PAYMENT_ID`."""
        key = search_key(word)
        stem = key.removesuffix("s")
        return stem in self._stems or not _ORDINARY.isdisjoint((key, stem))


def stray_name(db: Db, answer: str, texts: Iterable[str]) -> str | None:
    """A name in the answer that is in none of the texts, if there is one."""
    given = _Given(texts)
    offered = _groups(_OFFERED_AS_NAME, answer)
    words = list(_unexplained(re.sub(r'["`\\]', "", answer), given))
    marked = offered | {search_key(word) for word in words if len(word) > 1 and word.isupper()}
    for word in words:
        if _NAME_LIKE.search(word) and search_key(word).removesuffix("s") not in _ORDINARY:
            return word
    for name in sorted(marked):
        if not given.has_phrase(name) and not given.allows_word(name):
            return name
    marked |= _groups(_BESIDE_A_KIND, answer) - _ORDINARY
    possible_names = {
        search_key(w) for w in words if search_key(w) in marked or not given.allows_word(w)
    }
    possible_names.update(phrase for phrase in _phrases(answer) if not given.has_phrase(phrase))
    return min(names_among(db, possible_names), default=None)


def _unexplained(text: str, given: _Given) -> Iterator[str]:
    """The tokens that are neither numbers nor given. `T_1-based` is judged by its halves."""
    for token in _TOKEN.findall(text):
        if given.has_name(token) or not re.search(r"[^\W\d]", token):
            continue
        if "-" in token and not re.search("[./@]", token):
            yield from _unexplained(token.replace("-", " "), given)
            if _NAME_LIKE.search(token) or token.isupper():
                continue
        yield token


def _phrases(text: str) -> Iterator[str]:
    """Every run of words that could be a dashboard's title or a business definition."""
    words = search_key(text).split()
    for start in range(len(words)):
        for end in range(start + 2, min(start + _MOST_WORDS_IN_A_TITLE, len(words)) + 1):
            yield " ".join(words[start:end]).strip(".,;:!?()'‘’“”*")


def _groups(pattern: re.Pattern[str], text: str) -> set[str]:
    return {search_key(group) for found in pattern.findall(text) for group in found if group}


def _dotted(key: str) -> str:
    return re.sub(r"[./@:=]+", ".", f".{key}.")


def _spaced(key: str) -> str:
    return re.sub(r"[\W_]+", " ", f" {key} ")
