"""Syntax trees that keep the literals which repairs drop for having no lineage."""

from sqlglot.tokenizer_core import Token

from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.repairs import repairs_of
from collector.analysis.sql.syntax.tokens import LITERALS
from collector.analysis.sql.syntax.trees import Trees


class WholeTrees(Trees):
    def __init__(self, statement: Cursor) -> None:
        super().__init__(statement)
        # By token index: those of time travel, samples and options, which sqlglot cannot hold.
        self.dropped = dropped = dict[int, str]()

        class Keeping(repairs_of(self.tokens.grammar.name)):  # type: ignore[misc]
            def shorten_list(self, at: int, end: int) -> None:
                """The constants after IN decide rows."""

            def replace_tokens(self, start: int, end: int, tokens: list[Token]) -> None:
                super().replace_tokens(start, end, tokens)
                kept = set(map(id, tokens))
                for at in range(start, end) if start - 1 not in self._pipes else ():
                    if self._words[at] in LITERALS and id(self._items[at]) not in kept:
                        dropped[at] = self._items[at].text

        self._repairs = Keeping
