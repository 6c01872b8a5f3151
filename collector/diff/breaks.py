"""What the repository holds that needs something which the change removes."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from collector.diff.answer import Broken
from collector.diff.comparison import Comparison
from collector.diff.lines import line_in_file
from collector.diff.sides import Side
from collector.diff.versions import File
from collector.graph.words import listed
from collector.model.fingerprints import NO_TARGET, Origin, Position, StatementPrint
from collector.model.names import AssetName

_MOST_REASONS = 5


class _Reason(NamedTuple):
    file: File
    position: Position
    # What to look for at that position.
    word: str
    message: str
    tables: list[AssetName]
    turns_null: bool = False


def broken_files(comparison: Comparison) -> dict[AssetName, Broken]:
    """By the table that cannot be filled any more. A test or query stands under its own name."""
    base, head = comparison.base, comparison.head
    # What seemed wrong before the change is a gap in our knowledge, and no break.
    earlier: dict[AssetName, set[tuple[str, str]]] = defaultdict(set)
    for _, statement, target in _statements(base):
        earlier[target].update((fault.kind, fault.subject) for fault in statement.faults)
    reasons: dict[AssetName, list[_Reason]] = defaultdict(list)
    for file, statement, target in _statements(head):
        for reason in _reasons(comparison, file, statement, earlier[target]):
            reasons[target].append(reason)
    # Once a column is gone, a Python job's edges no longer show that it filters by it.
    unchanged = {file.identity: file for file in head.prints if not file.is_sql}
    for old, statement, target in _statements(base):
        if not old.is_sql and (file_ := unchanged.get(old.identity)):
            reasons[target] += _reasons(comparison, file_, statement, earlier[target])
    found: dict[AssetName, Broken] = {}
    for target, own in sorted(item for item in reasons.items() if item[1]):
        file, position, word, *_ = min(own, key=lambda reason: (reason.file.name, reason.position))
        messages = list(dict.fromkeys(reason.message for reason in own))
        more = len(messages) - _MOST_REASONS
        job = file.code and file.code.job
        is_table = target.namespace != NO_TARGET.namespace
        found[target] = {
            "name": target.label,
            "kind": head.version.kinds.get(target, "table") if is_table else _kind(file),
            "message": "; ".join(messages[:_MOST_REASONS] + [f"and {more} more"] * (more > 0)),
            "turns_null": all(reason.turns_null for reason in own),
            "file": file.name if file.code or file.written else None,
            "line": line_in_file(file, position, word),
            "owner": head.version.owners.get(target) or (job.owner if job else None),
            "outside": False,
            "via": sorted({table.label for reason in own for table in reason.tables}),
        }
    return found


def _statements(side: Side) -> Iterator[tuple[File, StatementPrint, AssetName]]:
    for file, print_ in side.prints.items():
        for statement in print_.statements:
            yield from ((file, statement, target) for target in _targets(file, statement))


def _kind(file: File) -> str:
    return file.code.job.kind if file.code and file.is_check else "query"


def _targets(file: File, statement: StatementPrint) -> set[AssetName]:
    """A statement that fills no permanent table stops the rest of its file."""
    own = {computation.target for computation in statement.computations} - {NO_TARGET}
    name = file.code.job.name if file.code else file.name
    made = {target for target in file.targets if (target, "") not in file.dropped}
    return own or made or {NO_TARGET._replace(name=name)}


def _reasons(
    comparison: Comparison, file: File, statement: StatementPrint, known: set[tuple[str, str]]
) -> Iterator[_Reason]:
    shapes, told = comparison.shapes, set()
    tables = [origin[0] for origin in statement.needs if not origin[1]]
    for origin, position in statement.needs.items():
        # A file may copy from a column before it drops it.
        if comparison.removes(origin) and origin not in file.dropped:
            told.add(origin[1].lower())
            word = origin[1] or origin[0].name
            yield _Reason(file, position, word, _needs(comparison, origin), [origin[0]])
        elif field := comparison.removed_field(origin):
            told.add(field.path[-1].lower())
            message = needs([".".join((origin[0].label, *field.path))], field.turns_null)
            yield _Reason(file, position, field.path[-1], message, [origin[0]], field.turns_null)
    for fault, position in statement.faults.items():
        if (fault.kind, fault.subject) in known or fault.subject in told:
            continue
        reshaped = [table for table in tables if table in shapes and any(shapes[table])]
        lost = [(t, c) for t in reshaped for c in shapes[t].removed if c.lower() == fault.subject]
        if lost and fault.kind == "missing":
            yield _Reason(file, position, fault.subject, _needs(comparison, lost[0]), [lost[0][0]])
        else:
            yield _Reason(file, position, fault.subject, fault.message, reshaped)


def needs(labels: list[str], turns_null: bool = False) -> str:
    silent = ", and silently gets null in its place" if turns_null else ""
    return f"needs {listed(labels)}, which the change removes{silent}"


def _needs(comparison: Comparison, origin: Origin) -> str:
    return needs([label_of(comparison, origin[:2])])


def label_of(comparison: Comparison, origin: Origin) -> str:
    table, column = origin[:2]
    if field := comparison.removed_field(origin):
        return ".".join((table.label, *field.path))
    spelt = comparison.shapes[table].removed.get(column, column)
    return f"{table.label}.{spelt}" if column else table.label
