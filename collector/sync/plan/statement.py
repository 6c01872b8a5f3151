"""Planning one parsed statement. Sync, `lineage parse` and OpenLineage events all come here."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from collector.dialects import Dialect
from collector.model.flows import Dropped
from collector.model.names import AssetName, is_scratch
from collector.model.problems import COLUMN_PROBLEMS, Problem
from collector.model.steps import (
    Analysis,
    Catalog,
    ColumnFlow,
    Step,
    TableSchema,
    Transformation,
    Write,
)
from collector.sync.catalog.names import Mapped
from collector.sync.sessions.bridging import Stitched, TableLookup, stitch


class NoSession(NamedTuple):
    """The tables of a statement that stands alone, before which nothing is temporary."""

    catalog: Catalog

    def temp(self, name: AssetName, /) -> Write | None:
        return None

    def schema(self, name: AssetName, /) -> TableSchema | None:
        return self.catalog.get(name)


class StatementPlan(NamedTuple):
    # All that it did, in the names that the statement uses.
    stitched: Stitched
    # What it did to permanent tables, in the names to store.
    mapped: Mapped
    problems: tuple[Problem, ...]
    # The text could not be parsed, so the reported steps were used.
    fallback: bool = False

    @property
    def filled(self) -> list[Write]:
        """Its writes to permanent and temporary tables alike."""
        return [*self.mapped.writes, *filter(None, self.stitched.temps.values())]

    @property
    def moves_data(self) -> bool:
        return any(write.sources or write.columns for write in self.filled)


def plan_statement(
    analysis: Analysis,
    tables: TableLookup,
    dialect: Dialect,
    map_names: Callable[[list[Write], list[Dropped]], Mapped] = Mapped,
    *,
    reported: Iterable[Step] = (),
    native: bool = False,
    keep_assumed: bool = False,
    fill_locations: bool = False,
    is_scratch: Callable[[AssetName], bool] = is_scratch,
) -> StatementPlan:
    """Bridges temporary tables, then turns the names into stored ones with `map_names`.

    `reported` is what the warehouse or a tool says the statement did. It is used alone if
    `native`, and otherwise only when the text could not be parsed.
    """

    def plan_steps(steps: Iterable[Step], *, native: bool) -> StatementPlan:
        stitched = stitch(
            steps,
            tables,
            dialect,
            keep_assumed=keep_assumed,
            fill_locations=fill_locations,
            native=native,
            is_scratch=is_scratch,
        )
        mapped = map_names(stitched.writes, stitched.dropped)
        problems = dict.fromkeys((*analysis.problems, *stitched.problems, *mapped.problems))
        return StatementPlan(stitched, mapped, tuple(problems))

    reported = [_with_copied_columns(step, tables) for step in reported]
    plan = plan_steps(reported if native else analysis.steps, native=native)
    if native or not reported:
        return plan
    if (
        any(problem.code not in COLUMN_PROBLEMS for problem in plan.problems)
        and not plan.moves_data
    ):
        fallback = plan_steps((*analysis.steps, *reported), native=True)
        return fallback._replace(problems=plan.problems, fallback=True)
    return plan


def _with_copied_columns(step: Step, tables: TableLookup) -> Step:
    """A warehouse reports a copy or clone without columns, so the source's own are filled in."""
    if not isinstance(step, Write) or not step.passthrough:
        return step
    flows, unknown = list(step.columns), []
    for name in step.passthrough:
        temp = tables.temp(name)
        schema = temp.schema if temp else tables.schema(name)
        copied = schema.columns if schema else ()
        flows += [ColumnFlow(name, column, column, Transformation.IDENTITY) for column in copied]
        if schema is None or not schema.complete:
            unknown.append(name)
    complete = step.all_columns and not unknown
    return replace(step, columns=tuple(flows), passthrough=tuple(unknown), all_columns=complete)
