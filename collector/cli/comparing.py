"""Compares two versions that are given as paths, or as a path and a git ref."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import NamedTemporaryFile

from collector.cli.from_options import FromOptions
from collector.diff.answer import Diff
from collector.diff.compare import Checkout, compare
from collector.diff.git import at_ref
from collector.model.errors import UsageError
from collector.settings.schema import Settings
from collector.store.store import NoStore, Store


def compare_paths(
    paths: Sequence[Path],
    ref: str | None,
    options: FromOptions,
    settings: Settings,
    on_no_store: Callable[[NoStore], None],
) -> Diff:
    """The last path is the new version. The old one is the first, or else it is at `ref`."""
    for path in paths:
        if not path.exists():
            raise UsageError(f"{path} does not exist")
    with ExitStack() as stack:
        head = _checkout(paths[-1], options, settings)
        if ref is None:
            base = _checkout(paths[0], options, settings)
        else:
            base = _at_ref(stack, head, ref, options, settings)
        store = None
        try:
            store = stack.enter_context(Store(settings.store, read_only=True))
        except NoStore as error:
            on_no_store(error)
        return compare(base, head, settings, store)


def _checkout(path: Path, options: FromOptions, settings: Settings) -> Checkout:
    try:
        return Checkout(path, options.source_at(path, settings))
    except UsageError as error:
        raise UsageError(
            str(error).replace("--from needs", "diff needs").replace("--from ", "")
        ) from None


def _at_ref(
    stack: ExitStack, head: Checkout, ref: str, options: FromOptions, settings: Settings
) -> Checkout:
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
