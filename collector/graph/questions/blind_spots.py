"""Why an answer may be incomplete: what was not collected, not understood or not followed."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from collector.graph.permissions.transaction import Transaction
from collector.graph.questions.sources import collecting_sources, lateness
from collector.graph.questions.timing import SECOND
from collector.graph.replies.questions import BlindSpot
from collector.graph.words import counted, listed
from collector.model.names import AssetKind, last_part, search_key
from collector.model.problems import COLUMN_PROBLEMS, LOSSY_HISTORY, ProblemCode, only_table
from collector.model.times import iso
from collector.store.reads.assets import AssetRow
from collector.store.reads.filters import CURRENT_EDGES
from collector.store.reads.links import Direction, links_with_unknown_columns
from collector.store.reads.sources import SourceRow, history_spans, sources_telling_of
from collector.store.state.problems import recent_problems
from collector.store.state.progress import ProblemRow, recent_syncs

# No warehouse keeps a history of these.
_OUTSIDE = (AssetKind.DASHBOARD, AssetKind.ML_MODEL, AssetKind.DEFINITION, AssetKind.PATH)
# An export is known only by its rows, and its first row may come some hours into the period.
_SLACK = 24 * 3600 * SECOND
# With these, the text does not show all that the statement touches.
_TEXT_HIDES_NAMES = frozenset(
    {
        ProblemCode.TRUNCATED,
        ProblemCode.REDACTED,
        ProblemCode.DYNAMIC_SQL,
        ProblemCode.HIDDEN_DEFINITION,
    }
)
# A procedure, a table function, or a name that a variable or a template gives.
_NAMES_AT_RUN_TIME = re.compile(
    r"\b(?:call|execute)\s|\b(?:identifier|table)\s*\(|\b(?:from|join)\s+[\w.-]+\("
    r"|\b(?:from|join|into|table)\s+[\w.-]*(?:\$?\{[^}]*\}+|[$&:]\w+)(?![\w}]*\.)"
)
_DOTTED_NAME = re.compile(r"[\w$-]+(?:\.[\w$-]+)*")


def blind_spots(
    tx: Transaction,
    asset_ids: Collection[int],
    *,
    since: int | None = None,
    of_columns: bool = False,
    upstream: bool = False,
    cut_short: str | None = None,
) -> list[BlindSpot]:
    """For an answer that touches these assets, the one asked about included.

    `since` starts the period that the caller asked about. `of_columns` says that the answer rests
    on column lineage, and `upstream` that it rests only on what writes the assets. `cut_short` is
    the message, if a limit ended the walk.
    """
    assets = list(tx.assets(asset_ids).values())
    covering = covering_sources(tx, assets)
    spots = [
        *_unread_statements(tx, assets, covering, of_columns, upstream),
        *_no_history(tx, assets, covering, since),
        *_sources_behind(tx, covering),
    ]
    if cut_short:
        spots.append({"code": "cut_short", "message": cut_short})
    return spots


def covering_sources(tx: Transaction, assets: Sequence[AssetRow]) -> dict[SourceRow, set[str]]:
    """The sources that collect the assets' namespaces or gave their edges, with the namespaces."""
    namespaces = {asset.name.namespace for asset in assets}
    sources = collecting_sources(tx)
    # Edges tell something new only of a source that does not collect all these namespaces.
    needs_edges = any(namespaces - {source.namespace} for source in sources)
    telling = sources_telling_of(tx.db, [asset.id for asset in assets]) if needs_edges else {}
    return {
        source: covered
        for source in sources
        if (covered := namespaces & {source.namespace, *telling.get(source.id, ())})
    }


def cut_short_by(limit: int | None, depth: int | None) -> str | None:
    """The message for the limits that ended a walk. Pass None for one that did not."""
    ended = [f"the limit of {limit:,}"] if limit else []
    ended += [f"the depth of {depth:,}"] if depth else []
    if not ended:
        return None
    return (
        f"The walk stopped at {listed(ended)}, and more lies beyond. "
        f"Raise {'them' if limit and depth else 'it'}, or ask again from where the answer ends."
    )


def _unread_statements(
    tx: Transaction,
    assets: Sequence[AssetRow],
    covering: Collection[SourceRow],
    of_columns: bool,
    upstream: bool,
) -> Iterator[BlindSpot]:
    problems = {
        source.name: [
            found.problem
            for found in recent_problems(tx.db, only_open=True, source=source.name)
            if of_columns or found.problem.code not in COLUMN_PROBLEMS
        ]
        for source in covering
    }
    if not any(problems.values()):
        return
    names: dict[str, list[str]] = {}
    for asset in assets:
        names.setdefault(last_part(asset.name.name), []).append(search_key(asset.name.name))
    ids = [asset.id for asset in assets]
    lacks_columns = of_columns and any(
        links_with_unknown_columns(tx.db, ids, direction, CURRENT_EDGES) for direction in Direction
    )

    def could_concern(problem: ProblemRow) -> bool:
        if table := only_table(problem.message):
            return _names_any(table, names)
        # The id of a view is its name, and a file is often named after its table.
        own_name = (problem.statement_id or "").rpartition("/")[2]
        if _names_any(f"{problem.sql or ''} {own_name}", names):
            return True
        if upstream and problem.code == ProblemCode.HIDDEN_DEFINITION and _is_of_view(problem):
            return False
        # With a problem about columns the table edges stand, and show what it concerns.
        return _hides_names(problem) and (lacks_columns or problem.code not in COLUMN_PROBLEMS)

    for source, of_source in problems.items():
        if not (own := list(filter(could_concern, of_source))):
            continue
        # A row with several problems is counted under each.
        rows = sum({problem.statement_id: problem.rows for problem in own}.values())
        what = "1 statement or file" if rows == 1 else f"{rows:,} statements or files"
        reasons = listed((problem.code for problem in own), 3)
        example = "" if tx.access.is_limited else f", such as {own[0].statement_id}"
        yield {
            "code": "unread_statements",
            "message": f"{what} that could concern this {'was' if rows == 1 else 'were'} not "
            f"understood in full ({reasons}){example}. "
            f"`lineage problems --source {source}` says what to do.",
        }


def _hides_names(problem: ProblemRow) -> bool:
    text = search_key(problem.sql or "")
    if not text.strip() or text.endswith("…") or problem.code in _TEXT_HIDES_NAMES:
        return True
    return bool(_NAMES_AT_RUN_TIME.search(text))


def _is_of_view(problem: ProblemRow) -> bool:
    """Such a problem has no text and the view's name for an id, and a view writes nothing else."""
    return not problem.sql and bool(_DOTTED_NAME.fullmatch(search_key(problem.statement_id or "")))


def _names_any(text: str, names: Mapping[str, list[str]]) -> bool:
    """`raw.orders.id` names shop.raw.orders, and `staging.orders` does not."""
    for dotted in set(_DOTTED_NAME.findall(search_key(text))):
        parts = dotted.split(".")[:8]
        for end, part in enumerate(parts, 1):
            written = ".".join(parts[:end])
            if any(
                name.endswith(written) or written.endswith(name) for name in names.get(part, ())
            ):
                return True
    return False


def _no_history(
    tx: Transaction,
    assets: Sequence[AssetRow],
    covering: Mapping[SourceRow, set[str]],
    since: int | None,
) -> Iterator[BlindSpot]:
    spans = history_spans(tx.db)
    inside = [asset for asset in assets if asset.kind not in _OUTSIDE] or assets
    seen = {asset.name.namespace for asset in inside if tx.access.sees(asset.name)}
    for namespace in sorted({asset.name.namespace for asset in inside}):
        label = namespace if namespace in seen else "a restricted namespace"
        read = [spans[s.id] for s in covering if namespace in covering[s] and s.id in spans]
        if gap := _gap(read, since, label):
            yield {"code": "no_history", "message": gap}


def _gap(spans: Sequence[tuple[int, int]], since: int | None, namespace: str) -> str | None:
    if not spans:
        return (
            f"No query history has been read for {namespace}, so what runs there is not known. "
            "Sync a source for it, or an export of its history."
        )
    start, end = min(start for start, _ in spans), max(end for _, end in spans)
    if since is None or start - _SLACK <= since <= end:
        return None
    return (
        f"The history of {namespace} was read from {iso(start)[:10]} to {iso(end)[:10]}, which "
        f"does not cover the time since {iso(since)[:10]}. Sync with --since {iso(since)[:10]}, "
        "or ask about the period that was read."
    )


def _sources_behind(tx: Transaction, covering: Collection[SourceRow]) -> Iterator[BlindSpot]:
    for source in covering:
        syncs = recent_syncs(tx.db, source=source.name, limit=2)
        last = next((sync for sync in syncs if sync.status != "running"), None)
        for notice in last.report.get("notices", ()) if last else ():
            if notice["code"] == LOSSY_HISTORY:
                yield {"code": "no_history", "message": f"{source.name}: {notice['message']}"}
        if last and last.status != "succeeded":
            ended = "failed" if last.status == "failed" else f"was {last.status}"
            message = f"The last sync of {source.name} {ended}. "
            message += f"`lineage syncs {last.id}` gives the cause; mend it and sync again."
        elif late := lateness(tx, source):
            hours = late // (3600 * SECOND)
            span = counted(hours // 24, "day") if hours >= 48 else counted(hours, "hour")
            message = f"Source {source.name} is {span} behind. Run `lineage sync {source.name}`."
        else:
            continue
        yield {"code": "source_behind", "message": message}
