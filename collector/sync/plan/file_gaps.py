"""What a file leaves open: variables without a value, and a bare query without a target."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from collector.analysis.templates.masks import code_only
from collector.analysis.templates.unset import UNSET_WORD, VARIABLE_NAME, Unset, problem_of
from collector.dialects import Dialect
from collector.model.keys import key_of
from collector.model.problems import COLUMN_PROBLEMS, Problem, ProblemCode
from collector.model.records import Code
from collector.model.steps import TableSchema, Write
from collector.model.templates import unset_names
from collector.sync.plan.code_files import CodeFiles
from collector.sync.plan.replay import Played


def with_file_gaps(
    replayed: Iterable[Played], files: CodeFiles, dialect: Dialect, costs: Counter[str]
) -> list[Played]:
    """Adds to `costs` the edges that each variable without a value has cost."""
    played = [_without_unset(each, files.unset, dialect.name, costs) for each in replayed]
    last = {each.row.scope: at for at, each in enumerate(played)}
    # A file that a DAG runs has no rows of its own.
    bare = {key_of(id_): code for id_, code in files.bare_queries.items() if key_of(id_) in last}
    for row, outcome, _, _ in played:
        # A query among statements that write is there to be looked at.
        if row.scope and any(write.sources for write in outcome.writes):
            bare.pop(row.scope, None)
    if bare:
        problem = _no_target([*bare.values()])
        for at in (last[scope] for scope in bare):
            outcome = played[at].outcome
            outcome = replace(outcome, problems=(*outcome.problems, problem))
            played[at] = played[at]._replace(outcome=outcome)
    if files.unset:
        for each in played:
            each.row.text = files.unset.restored(each.row.text)
    return played


def _without_unset(played: Played, unset: Unset, dialect: str, costs: Counter[str]) -> Played:
    """Leaves out each edge that a missing value names, and adds it to that variable's cost."""
    row, outcome = played.row, played.outcome
    lost = Counter[str]()
    writes = outcome.writes
    if unset:
        writes = tuple(filter(None, (_known_part(write, unset, lost) for write in writes)))
        named = " ".join(problem.message for problem in outcome.problems)
        is_unread = any(problem.code not in COLUMN_PROBLEMS for problem in outcome.problems)
        # A word that names nothing, as in `FROM a {{ joins }}`, may still hide a table.
        if outcome.moves_data or is_unread:
            named += code_only(row.text, dialect)
        lost.update(label for label in unset.labels_in(named) if label not in lost)
    # The Python reader reports its variables itself.
    lost.update(name for problem in outcome.problems for name in unset_names(problem.message))
    costs.update({label: n for label, n in lost.items() if VARIABLE_NAME.fullmatch(label)})
    if not unset or not (lost or UNSET_WORD.search(f"{row.text} {outcome.dropped}")):
        return played
    kept = (p for p in outcome.problems if not (lost and _may_follow_from_unset(p, row.text)))
    outcome = replace(
        outcome,
        writes=writes,
        dropped=tuple(each for each in outcome.dropped if not UNSET_WORD.search(str(each))),
        problems=tuple(dict.fromkeys((*map(problem_of, lost), *kept))),
        moves_data=any(w.sources or w.columns for w in writes) if lost else outcome.moves_data,
    )
    return played._replace(outcome=outcome)


def _may_follow_from_unset(problem: Problem, text: str) -> bool:
    """Its advice would then be untrue, such as to close a bracket."""
    if UNSET_WORD.search(problem.message):
        return True
    return problem.code == ProblemCode.PARSE_ERROR and UNSET_WORD.search(text) is not None


def _known_part(write: Write, unset: Unset, lost: Counter[str]) -> Write | None:
    def is_known(*names: str, is_edge: bool = True) -> bool:
        text = " ".join((write.target.name, write.target.namespace or "", *names))
        if is_edge:
            lost.update(unset.labels_in(text))
        return not UNSET_WORD.search(text)

    sources = tuple(s for s in write.sources if is_known(s.name, s.namespace or ""))
    columns = tuple(
        flow._replace(expression=flow.expression and unset.restored(flow.expression))
        for flow in write.columns
        if is_known(str(flow.source), flow.source_column, flow.target_column)
    )
    if not is_known(is_edge=False):
        return None
    schema = write.schema
    if schema and UNSET_WORD.search(" ".join(schema.columns)):
        schema = TableSchema(tuple(c for c in schema.columns if not UNSET_WORD.search(c)), False)
    known = replace(
        write,
        sources=sources,
        columns=columns,
        indirect=tuple(use for use in write.indirect if is_known(str(use), is_edge=False)),
        # A field whose name is not known may be any in its column.
        fields=() if UNSET_WORD.search(str(write.fields)) else write.fields,
        field_uses=() if UNSET_WORD.search(str(write.field_uses)) else write.field_uses,
        sourceless=tuple(name for name in write.sourceless if not UNSET_WORD.search(name)),
        windows=tuple(use for use in write.windows if not UNSET_WORD.search(str(use))),
        passthrough=tuple(name for name in write.passthrough if name in sources),
        schema=schema,
    )
    is_whole = (len(sources), len(columns), schema) == (
        len(write.sources),
        len(write.columns),
        write.schema,
    )
    return known if is_whole else replace(known, all_sources=False, all_columns=False)


def _no_target(files: Sequence[Code]) -> Problem:
    rule = _likely_rule(files)
    return Problem(
        ProblemCode.NO_TARGET,
        "the file holds a bare query, and nothing names the table that it fills: "
        f"if its path does, give a rule such as --target-from-path '{rule}'",
    )


def _likely_rule(files: Iterable[Code]) -> str:
    paths = [(PurePosixPath(code.job.name), code) for code in files]
    [(name, count)] = Counter(path.name for path, _ in paths).most_common(1)
    path, code = next(pair for pair in paths if pair[0].name == name)
    # A file name that tables share, as in orders/query.sql, is no table's name.
    is_shared = len(path.parts) > 1 and (count * 2 > len(paths) > 1 or path.stem == "query")
    parts = ["{table}", name] if is_shared else ["{table}" + "".join(path.suffixes[-1:])]
    above = len(path.parts) - len(parts)
    fields = ["{schema}"] * (is_shared or not code.schema)
    fields = ["{database}"] * (bool(fields) and (is_shared or not code.database)) + fields
    return "/".join((fields[-above:] if above else []) + parts)
