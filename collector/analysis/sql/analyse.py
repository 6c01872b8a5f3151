"""The SQL reader's entry point."""

from collector.analysis.sql.resolve.session import PythonReader, Session
from collector.analysis.sql.statements.script import Script
from collector.analysis.sql.syntax.tokens import Tokens
from collector.model.problems import Problem, ProblemCode
from collector.model.steps import Analysis, Catalog, Context

MAX_CHARACTERS = 16_000_000
# How much of a longer text is searched for the temporary tables that it makes.
_HEAD = 10_000


def analyse(
    text: str,
    context: Context,
    catalog: Catalog,
    read_python: PythonReader | None = None,
    tokens: Tokens | None = None,
) -> Analysis:
    """The steps of one or more statements of a session. What cannot be read is a problem.

    `tokens` are what `read_ahead` gave for the text.
    """
    script = Script(Session(context, catalog))
    script.session.read_python = read_python
    if len(text) > MAX_CHARACTERS:
        script.run(text[:_HEAD])
        message = f"the text has over {MAX_CHARACTERS:,} characters"
        return Analysis(script.unread_temps(), (Problem(ProblemCode.TOO_LARGE, message),))
    script.run(text, tokens)
    return Analysis(tuple(script.steps), tuple(dict.fromkeys(script.problems)))
