import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from collector.cli.from_options import FromOptions
from collector.cli.options import StoreOptions
from collector.cli.terminal import print_json
from collector.model.errors import UsageError

BREAKS = 4


class DiffFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"


def command(
    common: StoreOptions,
    options: FromOptions,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[BASE HEAD | PATH]", help="Folders, files or dbt manifests."),
    ] = None,
    git: Annotated[
        str | None, typer.Option("--git", metavar="REF", help="Compare PATH, or ., with this ref.")
    ] = None,
    format_: Annotated[
        DiffFormat, typer.Option("--format", help="markdown is a pull request's comment.")
    ] = DiffFormat.TEXT,
) -> None:
    """Compare two versions of a repository, and show what breaks.

    Exits with 4 if something does. Nothing is written.
    """
    from collector.cli.comparing import compare_paths
    from collector.cli.diff_text import print_diff
    from collector.diff.markdown import as_markdown

    paths = paths or ([] if git is None else [Path()])
    if len(paths) != (2 if git is None else 1):
        raise UsageError("give two versions, as in `diff BASE HEAD`, or `diff --git REF [PATH]`")

    def on_no_store(error: UsageError) -> None:
        # CI often has no store. One that is named but absent is told of, since it would add much.
        if common.store is not None:
            print(f"{error}; only the repository is checked", file=sys.stderr)

    diff = compare_paths(paths, git, options, common.settings(), on_no_store)
    if format_ is DiffFormat.JSON:
        print_json(diff)
    elif format_ is DiffFormat.MARKDOWN:
        print(as_markdown(diff), end="")
    else:
        print_diff(diff)
    raise typer.Exit(BREAKS if diff["broken"] else 0)
