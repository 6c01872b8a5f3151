"""CREATE, ALTER and DROP STAGE: they say which URL a stage stands for."""

from collector.analysis.sql.resolve.locations import location
from collector.analysis.sql.statements.constants import constant
from collector.analysis.sql.statements.files import stage_named
from collector.analysis.sql.statements.statement import Statement
from collector.analysis.sql.syntax.cursor import Cursor
from collector.model.lookups import session_stage, url_answer
from collector.model.names import AssetName
from collector.model.problems import Problem, ProblemCode
from collector.model.steps import Drop, Locate, Write

_UNKNOWN_URL = Problem(ProblemCode.DYNAMIC_SQL, "a stage's URL is not a literal")


def create(statement: Statement, cursor: Cursor, *, temporary: bool, if_absent: bool) -> None:
    session, stage = statement.session, stage_named(statement, cursor)
    if original := cursor.after("CLONE"):
        url = session.stage_url(stage_named(statement, original))
    else:
        url = _url(statement, cursor)
    if temporary:
        if url or session.stage_url(stage):
            kept, answer = session_stage(stage), url_answer(url)
            session.define(kept, answer, temporary=True)
            statement.steps.append(Write(kept, replaces=True, temporary=True, schema=answer))
    elif not (if_absent and session.stage_url(stage)):
        _locate(statement, stage, url)


def alter(statement: Statement, cursor: Cursor) -> None:
    cursor.take("IF", "EXISTS")
    stage = stage_named(statement, cursor)
    if cursor.take("RENAME", "TO"):
        url = statement.session.stage_url(stage)
        _locate(statement, stage, None)
        _locate(statement, stage_named(statement, cursor), url)
    elif cursor.take("SET") and cursor.after("URL") is not None:
        _locate(statement, stage, _url(statement, cursor), moved=True)


def drop(statement: Statement, cursor: Cursor) -> None:
    cursor.take("IF", "EXISTS")
    session, stage = statement.session, stage_named(statement, cursor)
    if session.is_temporary_stage(stage):
        session.define(session_stage(stage), None, temporary=False)
        session.state.temps.pop(session_stage(stage), None)
        statement.steps.append(Drop(session_stage(stage)))
    else:
        _locate(statement, stage, None)


def _url(statement: Statement, options: Cursor) -> str | None:
    value = options.after("URL")
    if value is None:
        return None
    value.take("=")
    start = value.at
    value.take_any(("$", ":"))
    value.skip()
    text = constant(Cursor(value.tokens, start, value.at), statement.session)
    if text is None:
        statement.problems.append(_UNKNOWN_URL)
    return location(text).name if text else None


def _locate(
    statement: Statement, stage: AssetName, url: str | None, *, moved: bool = False
) -> None:
    session = statement.session
    if url or session.stage_url(stage):
        session.define(session_stage(stage), url_answer(url), temporary=False)
        statement.steps.append(Locate(stage, url, moved))
