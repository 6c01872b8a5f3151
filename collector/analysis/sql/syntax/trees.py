"""Syntax trees for ranges of tokens."""

from collections import Counter
from functools import cached_property

from sqlglot import exp
from sqlglot.errors import ParseError
from sqlglot.tokenizer_core import Token, TokenType

from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.errors import Unreadable
from collector.analysis.sql.syntax.expression_text import ExpressionText
from collector.analysis.sql.syntax.marks import made, placed_select
from collector.analysis.sql.syntax.repairs import repairs_of
from collector.analysis.sql.syntax.tokens import Tokens


class Trees:
    """Parses the pieces of one statement, each as the smallest query that can hold it."""

    def __init__(self, statement: Cursor) -> None:
        self.tokens: Tokens = statement.tokens
        self.text = ExpressionText(statement.tokens)
        # Queries in pipe syntax, by the token index of the placeholder SELECT for each.
        self.pipes: dict[int, Cursor] = {}
        self._statement = statement.copy()
        self._repairs = repairs_of(self.tokens.grammar.name)

    def query(self, cursor: Cursor) -> exp.Expr:
        if tree := self.tokens.parsed.pop((cursor.at, cursor.end), None):
            return tree
        if not cursor.sees_query():
            raise cursor.error("expected a query")
        if cursor.peek() == "VALUES":
            return self._parse(made("SELECT", "*", "FROM"), cursor)
        return self._parse([], cursor)

    def select_list(self, cursor: Cursor) -> exp.Select:
        """The range is what follows SELECT."""
        self.text.ends[cursor.at - 1] = cursor.end
        return self._select([placed_select(cursor.at - 1)], cursor)

    def expression(self, cursor: Cursor) -> exp.Expr:
        select = self._select(made("SELECT", "NULL", "WHERE"), cursor)
        found: exp.Expr = select.args["where"].this
        return found

    def tables(self, cursor: Cursor) -> exp.Select:
        """The range is what follows FROM."""
        return self._select(made("SELECT", "*", "FROM"), cursor)

    def clauses(self, cursor: Cursor) -> exp.Select:
        """The range is what follows a table: joins, pivots, WHERE and so on."""
        return self._select(made("SELECT", "*", "FROM", "_"), cursor)

    def ctes(self, cursor: Cursor) -> exp.With:
        """The range is a WITH clause."""
        found = self._parse([], cursor, made("SELECT", "NULL")).args.get("with_")
        if not isinstance(found, exp.With):
            raise cursor.error("expected a name after WITH")
        return found

    def cte(self, cursor: Cursor, recursive: bool) -> exp.With:
        """The range is one query of a WITH clause, with its name."""
        head = [Token(TokenType.WITH, "WITH"), Token(TokenType.RECURSIVE, "RECURSIVE")]
        found: exp.With = self._parse(head[: 1 + recursive], cursor, made("SELECT", "NULL")).args[
            "with_"
        ]
        return found

    def set_operation(self, operator: Cursor, query: Cursor) -> exp.SetOperation:
        """An operator, such as UNION ALL BY NAME, with the query on its right."""
        before = made("SELECT", "NULL") + self.tokens.items[operator.at : operator.end]
        tree = self._parse(before, query)
        if not isinstance(tree, exp.SetOperation):
            raise operator.error("expected a set operation")
        return tree

    def _select(self, before: list[Token], cursor: Cursor) -> exp.Select:
        tree = self._parse(before, cursor)
        if not isinstance(tree, exp.Select):
            raise cursor.error("unexpected set operation")
        return tree

    def _parse(
        self, before: list[Token], cursor: Cursor, after: list[Token] | None = None
    ) -> exp.Expr:
        if not cursor:
            raise cursor.error("the statement ends too early")
        tokens = before + self._repairs(cursor, self.pipes).apply() + (after or [])
        try:
            [tree] = self.tokens.grammar.parse(tokens, self.tokens.text)
        except ParseError as error:
            raise _without_sql(error, cursor) from None
        except ValueError:
            raise cursor.error("a clause is empty") from None
        except TypeError:
            # Compiled sqlglot refuses to build some operators around nothing, as in `j ? |`.
            raise cursor.error("an operand is missing") from None
        if not isinstance(tree, exp.Query | exp.Values | exp.Pivot):
            raise cursor.error("expected a query")
        return tree

    @cached_property
    def mentions(self) -> Counter[str]:
        """How often each lower-case word occurs; with a dot added, how often before a dot."""
        items, words, statement = self.tokens.items, self.tokens.words, self._statement
        found = Counter(token.text.lower() for token in items[statement.at : statement.end])
        dots = (at for at in range(statement.at + 1, statement.end) if words[at] == ".")
        found.update(items[at - 1].text.lower() + "." for at in dots)
        return found


_CAUSES = (
    ("Expecting )", "expected a closing bracket"),
    ("Expected table name", "expected a table name"),
    ("Required keyword", "an expression or clause is incomplete"),
    ("Expected END", "expected END after CASE"),
)


def _without_sql(error: ParseError, cursor: Cursor) -> Unreadable:
    detail = error.errors[0] if error.errors else {}
    description = str(detail.get("description"))
    cause = next((ours for theirs, ours in _CAUSES if description.startswith(theirs)), None)
    line = max(detail.get("line") or 1, cursor.tokens.items[cursor.at].line)
    return Unreadable(f"{cause or 'unexpected text'} at line {line}")
