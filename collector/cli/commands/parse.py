"""`lineage parse`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from collector.cli.options import Common, DialectName
from collector.cli.terminal import print_tables, say
from collector.model.errors import UsageError

if TYPE_CHECKING:
    from collector.workers.workers import Workers


def command(
    common: Common,
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="FILE", help="A SQL, Python or notebook file, or - for SQL on standard input."
        ),
    ] = None,
    dialect: Annotated[
        DialectName | None, typer.Option(case_sensitive=False, help="The file's warehouse.")
    ] = None,
    columns: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An export of INFORMATION_SCHEMA.COLUMNS.")
    ] = None,
    database: Annotated[str | None, typer.Option(help="The database of short names.")] = None,
    schema: Annotated[str | None, typer.Option(help="The schema of short names.")] = None,
    batch: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Answer each line of a JSON Lines file, or of -."),
    ] = None,
) -> None:
    """Print the lineage of a SQL file, a Python job or a notebook. No store is touched."""
    if batch is not None:
        if file or dialect or columns or database or schema:
            raise UsageError(
                "--batch takes no FILE, --dialect, --columns, --database or --schema: "
                "each line has its own sql, dialect, tables, database and schema"
            )
        with _workers(common.config) as workers:
            _answer_lines(batch, workers)
        return
    if file is None:
        raise UsageError("give a SQL file, - for standard input, or --batch FILE")
    if dialect is None:
        raise UsageError(f"--dialect is missing: give one of {', '.join(DialectName)}")

    from collector.cli.batch_line import unanswered
    from collector.cli.parse_input import read_code, read_tables
    from collector.model.problems import Problem
    from collector.workers.workers import Imported

    text, language = read_code(file, dialect.value)
    request = {
        "id": str(file),
        "sql": text,
        "language": language,
        "dialect": dialect.value,
        "database": database,
        "schema": schema,
        "tables": columns and read_tables(columns, dialect.value, database, schema),
    }
    with _workers(common.config) as workers:
        [result] = workers.map(Imported("collector.cli.batch_work:lineage_of_file"), [request])
    found = unanswered(str(file), result) if isinstance(result, Problem) else result
    common.show(found, _print_text)


def _workers(config: Path | None) -> "Workers":
    from collector.settings.load import load_settings
    from collector.workers.workers import Workers

    return Workers.configured(load_settings(config).parsing)


def _answer_lines(path: Path, workers: "Workers") -> None:
    from collector.cli.batch import run_batch

    try:
        source = sys.stdin if path == Path("-") else path.open("rb")
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    with source:
        run_batch(source.fileno(), sys.stdout.buffer, workers)


def _print_text(result: dict[str, Any]) -> None:
    flows = [
        (flow["source"], flow["target"], flow["transformation"], flow["expression"])
        for flow in result["column_details"]
    ]
    sections = [
        (("Source table", "Target table"), result["table_edges"]),
        (("Source column", "Target column", "Transformation", "Expression"), flows),
        (("Source field", "Target field"), result["field_edges"]),
        (("Source column or file", "Target column or file"), result["file_edges"]),
        (("Indirect column", "Target table", "Used for"), result["indirect_edges"]),
        (("Problem", "Message"), [(p["code"], p["message"]) for p in result["problems"]]),
    ]
    if not print_tables([(header, rows, None) for header, rows in sections]):
        say("No data moves from one table to another.")
