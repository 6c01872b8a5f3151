"""What the comparison could not see in the repository."""

import ast
import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from collector.analysis.sql.lexer import Kind, tokens
from collector.diff.answer import unread
from collector.diff.comparison import MOST_ROUNDS, Comparison
from collector.diff.sides import Side
from collector.diff.versions import File
from collector.graph.replies.questions import BlindSpot
from collector.graph.words import listed
from collector.model.fingerprints import NO_TARGET
from collector.model.names import AssetName, last_part
from collector.model.problems import ProblemCode
from collector.model.text import text_of

# Code that may move data, in languages that are not read.
_OTHER_CODE = frozenset(
    {".hql", ".scala", ".java", ".r", ".js", ".lkml", ".j2", ".jinja", ".jinja2", ".pgsql", ".psql"}
    | {".bq", ".bqsql", ".dml", ".prc"}
)
_TOOL_FOLDERS = ("node_modules", "site-packages", "dbt_packages", "target")


def blind_spots(
    comparison: Comparison, roots: tuple[Path, Path], reached: Collection[AssetName]
) -> list[BlindSpot]:
    """`reached` are the tables that the change alters, or gives other values."""
    messages = [
        *_changed_files(comparison),
        *_unreadable_files(comparison, roots),
        *_stale_models(comparison.head, roots[1]),
        *_other_code(comparison, roots),
        *_unread_readers(comparison, reached),
        *_unknown_columns(comparison),
    ]
    spots = [unread(message) for message in dict.fromkeys(messages)]
    if not comparison.is_settled:
        message = f"A `*` was followed through {MOST_ROUNDS:,} models. Look for a cycle among them."
        spots.append({"code": "cut_short", "message": message})
    return spots


def _causes(side: Side, file: File) -> str:
    return "; ".join(problem.message for problem in side.problems(file)[:3])


def _changed_files(comparison: Comparison) -> Iterator[str]:
    base, head = comparison.base, comparison.head
    earlier = {file.name: file for file in comparison.changed[base]}
    for file in comparison.changed[head]:
        old = earlier.get(file.name)
        if causes := _causes(head, file):
            earlier.pop(file.name, None)
            yield f"{file.name} changed, and was not fully understood: {causes}. Check it by hand."
        elif not file.is_sql and any(file.texts) and old and _syntax(old) != _syntax(file):
            if file.writes or old.writes or file.contexts[0].files:
                yield (
                    f"{file.name}, or SQL that it runs, changed. Python is compared by its lineage "
                    "alone, so check its values and conditions by hand."
                )
        elif not (file.is_check or file.targets) and _is_new_query(comparison, file, old):
            yield (
                f"{file.name} changed, and its query has no known target. "
                "Give --target-from-path to name the table that it fills."
            )
    for file in earlier.values():
        if causes := _causes(base, file):
            yield (
                f"{file.name} was not fully understood before the change: {causes}. "
                "Check by hand what it wrote."
            )
    for side, which in ((head, "new"), (base, "old")):
        notices = (n for n in side.version.notices if n.code == "not_compiled")
        yield from (f"In the {which} version: {notice.message}" for notice in notices)


def _is_new_query(comparison: Comparison, file: File, old: File | None) -> bool:
    own = comparison.head.computations(file)
    is_query = any(each.target == NO_TARGET and each.sources for each in own)
    return is_query and (old is None or comparison.base.computations(old) != own)


def _syntax(file: File) -> object:
    """Python and the SQL files that it runs, without their layout and comments."""
    text, context = file.texts[0], file.contexts[0]
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        text = ast.dump(ast.parse(text))
    run = (token for _, sql in context.files for token in tokens(sql, context.dialect))
    return text, [token.key or token.text for token in run if token.kind is not Kind.COMMENT]


def _bytes(path: Path) -> bytes | None:
    with suppress(OSError):
        return path.read_bytes() if path.is_file() else None
    return None


def _unreadable_files(comparison: Comparison, roots: tuple[Path, Path]) -> Iterator[str]:
    for side, root in zip((comparison.base, comparison.head), roots, strict=True):
        for record in side.version.unreadable:
            name = os.path.relpath(root / record.where, root)
            old, new = (_bytes(each / name) for each in roots)
            # A dbt project inside the folder may have changed in any of its files.
            if old != new or new is None or record.problem.code == ProblemCode.DBT_PROJECT:
                cause = record.problem.message.replace(f"{root}{os.sep}", "").removesuffix(".")
                yield f"{name} could not be read: {cause}. Check it by hand."


def _stale_models(head: Side, root: Path) -> Iterator[str]:
    """A manifest that is older than its models would hide the very change in question."""
    stale = []
    for file in head.version.files if (root / "dbt_project.yml").is_file() else ():
        if file.code and file.written and file.code.id.startswith("model."):
            data = _bytes(root / file.name)
            text = data and text_of(data, "replace")
            if text and text.split() != file.written.split():
                stale.append(file.name)
    if stale:
        yield f"{listed(stale)} changed after the manifest was written. Run `dbt compile` again."


def _other_code(comparison: Comparison, roots: tuple[Path, Path]) -> Iterator[str]:
    names = {name for root in roots for name in _files_of_other_code(root)}
    names -= {file.name for side in comparison.changed for file in side.version.files}
    if changed := sorted(n for n in names if _bytes(roots[0] / n) != _bytes(roots[1] / n)):
        yield f"{listed(changed)} changed, and such files are not read. Check them by hand."


def _files_of_other_code(root: Path) -> Iterator[str]:
    for parent, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name[0] != "." and name not in _TOOL_FOLDERS]
        for name in files:
            if os.path.splitext(name)[1].lower() in _OTHER_CODE:  # noqa: PTH122
                yield Path(parent, name).relative_to(root).as_posix()


def _unread_readers(comparison: Comparison, reached: Collection[AssetName]) -> Iterator[str]:
    head, words = comparison.head, {last_part(name.name) for name in reached}
    for file in head.version.files:
        named = sorted(words & file.words)
        if named and not comparison.is_edited(file) and (causes := _causes(head, file)):
            yield (
                f"{file.name} names {listed(named)}, and was not fully understood: {causes}. "
                "Check it by hand."
            )


def _unknown_columns(comparison: Comparison) -> Iterator[str]:
    """A `*` over unknown columns that goes, or reads another table, may take any column along."""
    for name in sorted(comparison.tables - comparison.unclear):
        old, shape = comparison.base.schema(name), comparison.shapes[name]
        if (old and old.complete) or shape.is_gone or shape.is_new:
            continue
        before, after = comparison.base.table(name), comparison.head.table(name)
        lost = {t for star in before.stars for t in star.tables}
        lost -= {t for star in after.stars for t in star.tables}
        is_edited = any(map(comparison.is_edited, comparison.head.writers.get(name, ())))
        if is_edited and (lost - {name} or (lost and before.rows != after.rows)):
            copied = listed(sorted(table.label for table in lost))
            yield (
                f"{name.label} copied the unknown columns of {copied}, "
                "so it may lose some that are not listed here. Give --columns, or a store."
            )
