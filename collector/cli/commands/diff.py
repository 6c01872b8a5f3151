import sys
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, Annotated

import typer

from collector.cli.from_options import FromOptions, with_from_options
from collector.cli.options import ConfigOption, StoreOption
from collector.cli.terminal import print_json
from collector.model.errors import UsageError

if TYPE_CHECKING:
    from collector.diff.compare import Checkout
    from collector.settings.schema import Settings
    from collector.store.store import Store

BREAKS = 4


class DiffFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"


@with_from_options
def command(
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
    store: StoreOption = None,
    config: ConfigOption = None,
) -> None:
    """Compare two versions of a repository, and show what breaks.

    Exits with 4 if something does. Nothing is written.
    """
    from collector.cli.diff_text import print_diff
    from collector.diff.compare import compare
    from collector.diff.markdown import as_markdown
    from collector.settings.load import load_settings

    paths = paths or ([] if git is None else [Path()])
    if len(paths) != (2 if git is None else 1):
        raise UsageError("give two versions, as in `diff BASE HEAD`, or `diff --git REF [PATH]`")
    for path in paths:
        if not path.exists():
            raise UsageError(f"{path} does not exist")
    settings = load_settings(config, store)
    with ExitStack() as stack:
        head = _checkout(paths[-1], options, settings)
        if git is None:
            base = _checkout(paths[0], options, settings)
        else:
            base = _at_ref(stack, head, git, options, settings)
        diff = compare(base, head, settings, _store(stack, settings, is_named=store is not None))
    if format_ is DiffFormat.JSON:
        print_json(diff)
    elif format_ is DiffFormat.MARKDOWN:
        print(as_markdown(diff), end="")
    else:
        print_diff(diff)
    raise typer.Exit(BREAKS if diff["broken"] else 0)


def _checkout(path: Path, options: FromOptions, settings: "Settings") -> "Checkout":
    from collector.diff.compare import Checkout

    try:
        return Checkout(path, options.source_at(path, settings))
    except UsageError as error:
        raise UsageError(
            str(error).replace("--from needs", "diff needs").replace("--from ", "")
        ) from None


def _at_ref(
    stack: ExitStack, head: "Checkout", ref: str, options: FromOptions, settings: "Settings"
) -> "Checkout":
    from collector.diff.git import at_ref

    copy = stack.enter_context(at_ref(head.path, ref))
    if head.source.settings.type == "dbt":
        if not (copy.is_file() or any(copy.glob("**/manifest.json"))):
            raise UsageError(
                f"--git: {ref} holds no compiled manifest, and dbt is never run. Run `dbt compile` "
                "in a checkout of that ref, then give both: lineage diff OLD_PROJECT NEW_PROJECT"
            )
    elif not copy.is_file():
        # A source refuses a folder without code, but the change may add the first.
        copy.mkdir(parents=True, exist_ok=True)
        NamedTemporaryFile(dir=copy, suffix=".sql", delete=False).close()
    return _checkout(copy, options, settings)


def _store(stack: ExitStack, settings: "Settings", *, is_named: bool) -> "Store | None":
    """CI often has no store. One that is named but absent is told of, since it would add much."""
    from collector.store.store import NoStore, Store

    try:
        return stack.enter_context(Store(settings.store, read_only=True))
    except NoStore as error:
        if is_named:
            print(f"{error}; only the repository is checked", file=sys.stderr)
        return None
