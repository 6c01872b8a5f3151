"""What workers do for `lineage parse`. The command itself never imports the SQL reader."""

from collections.abc import Generator
from typing import Any

from collector.analysis.sql.ahead import read_ahead
from collector.analysis.sql.syntax.tokens import Tokens
from collector.cli.batch_line import BadLine, as_line, failed, read_request
from collector.model.problems import Problem, ProblemCode
from collector.sync.preview import preview


def lineage_of(
    request: dict[str, Any], language: str = "sql", tokens: Tokens | None = None
) -> dict[str, Any]:
    """The result for a request that is known to be sound."""
    return {"id": request.get("id")} | preview(
        request["sql"],
        request["dialect"],
        request.get("database"),
        request.get("schema"),
        request.get("tables"),
        language,
        tokens,
    )


def lineage_of_file(request: dict[str, Any]) -> dict[str, Any]:
    return lineage_of(request, request["language"])


def answer(numbered: tuple[int, bytes]) -> Generator[None, None, bytes]:
    """It pauses between stages, as `Workers.map` allows."""
    number, line = numbered
    try:
        request = read_request(line)
    except BadLine as error:
        return failed(line, Problem(ProblemCode.BAD_INPUT, f"line {number}: {error}"))
    tokens = yield from read_ahead(request["sql"], request["dialect"])
    return as_line(lineage_of(request, tokens=tokens))
