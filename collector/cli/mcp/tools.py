"""The tools. An assistant reads each public method's docstring and its parameters' descriptions."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from pydantic import Field

from collector.cli.asking import micros
from collector.cli.comparing import compare_paths
from collector.cli.from_options import FromOptions
from collector.cli.mcp import answers
from collector.cli.options import DialectName
from collector.cli.tree import Tree
from collector.diff.answer import verdict
from collector.graph.names import Named, find
from collector.graph.permissions.access import Access, Role
from collector.graph.permissions.transaction import Caller, Paging, Transaction
from collector.graph.questions.blind_spots import blind_spots, cut_short_by
from collector.graph.questions.edges import why
from collector.graph.questions.graphs import graph
from collector.graph.questions.impact import impact
from collector.graph.questions.neighbourhood import View, neighbourhood
from collector.graph.questions.root_cause import root_cause
from collector.graph.questions.search import search_all
from collector.graph.questions.tagged import tagged
from collector.graph.questions.usage import usage
from collector.graph.walking.walks import WHOLE_WAY
from collector.settings.schema import Settings
from collector.store.reads.assets import Search
from collector.store.store import NoStore, Store

_LINES = 20
_DEPTH = 3
Name = Annotated[
    str,
    Field(
        min_length=1, max_length=2000, description="A table or table.column, or a unique suffix."
    ),
]
Namespace = Annotated[str | None, Field(description="Only where the name is in several.")]
Limit = Annotated[int, Field(ge=1, le=200, description="The most lines in each list.")]
Depth = Annotated[int, Field(ge=1, le=50, description="The most steps to follow.")]
Since = Annotated[str | None, Field(description="A date, or a span back from now such as 7d.")]


class Tools:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def search(self, text: Annotated[str, Field(max_length=200)], limit: Limit = _LINES) -> str:
        """Find tables, columns, jobs and tags whose names have every word. `*` is any text."""
        with self._asking() as tx:
            return answers.of_search(search_all(tx, Search(text), Paging(0, limit)), limit)

    def upstream(
        self, name: Name, namespace: Namespace = None, depth: Depth = _DEPTH, limit: Limit = _LINES
    ) -> str:
        """Where a table or column comes from, as a tree."""
        return self._walk(View(Named(name, None, namespace), None, depth, 0, limit=limit))

    def downstream(
        self, name: Name, namespace: Namespace = None, depth: Depth = _DEPTH, limit: Limit = _LINES
    ) -> str:
        """What is made from a table or column, as a tree. For what would break, ask `impact`."""
        return self._walk(View(Named(name, None, namespace), None, 0, depth, limit=limit))

    def why(
        self,
        source: Name,
        target: Name,
        namespace: Namespace = None,
        target_namespace: Namespace = None,
        limit: Limit = _LINES,
    ) -> str:
        """The evidence, with its SQL, that one table or column feeds another."""
        end = Named(target, None, target_namespace or namespace)
        with self._asking() as tx:
            return answers.of_why(why(tx, Named(source, None, namespace), end), limit)

    def impact(self, name: Name, namespace: Namespace = None, limit: Limit = _LINES) -> str:
        """What breaks if a table or column changes: assets, dashboards, readers and owners."""
        with self._asking() as tx:
            return answers.of_impact(impact(tx, find(tx, Named(name, None, namespace))), limit)

    def usage(
        self, name: Name, namespace: Namespace = None, since: Since = None, limit: Limit = _LINES
    ) -> str:
        """Who reads a table or column, how often, and when last."""
        with self._asking() as tx:
            place = find(tx, Named(name, None, namespace))
            return answers.of_usage(usage(tx, place, micros(since, "since")), limit)

    def root_cause(
        self, name: Name, namespace: Namespace = None, since: Since = None, limit: Limit = _LINES
    ) -> str:
        """Why a table or dashboard may be wrong: what failed, is late or changed upstream."""
        with self._asking() as tx:
            place = find(tx, Named(name, None, namespace))
            found = root_cause(tx, place, micros(since, "since"), WHOLE_WAY)
        return answers.of_root_cause(found, limit)

    def tagged(
        self, tag: Annotated[str, Field(min_length=1, max_length=200)], limit: Limit = _LINES
    ) -> str:
        """Every table and column that has a tag such as `pii`, or inherits it by lineage."""
        with self._asking() as tx:
            return answers.of_tagged(tagged(tx, tag), limit)

    def check_change(
        self,
        path: Annotated[str, Field(description="The changed file, or a folder or dbt project.")],
        dialect: Annotated[DialectName | None, Field(description="Needed, except for dbt.")] = None,
        ref: Annotated[str, Field(description="The git ref of the old version.")] = "HEAD",
        base: Annotated[
            str | None, Field(description="An old copy of path, in place of ref.")
        ] = None,
        database: Annotated[str | None, Field(description="For names that give none.")] = None,
        default_schema: Annotated[str | None, Field(description="Likewise.")] = None,
        namespace: Annotated[str | None, Field(description="Whose tables they are.")] = None,
        variables: Annotated[dict[str, str] | None, Field(description="For templates.")] = None,
        target_from_path: Annotated[
            str | None, Field(description="A bare query's table, as in {schema}/{table}.sql.")
        ] = None,
        limit: Limit = _LINES,
    ) -> str:
        """What saved edits to SQL or Python break, in the repository and beyond it. A file is
        checked with the rest of its git repository. For dbt, run `dbt compile` first, and give
        the old manifest as `base`."""
        options = FromOptions(
            dialect=dialect,
            database=database,
            schema=default_schema,
            namespace=namespace,
            vars=[f"{name}={value}" for name, value in (variables or {}).items()],
            target_from_path=target_from_path,
        )
        is_old_copy = base and Path(base).suffix == Path(path).suffix
        head = Path(path) if is_old_copy else _project_of(Path(path))
        paths = [Path(base), head] if base else [head]
        absent: list[NoStore] = []
        found = compare_paths(paths, None if base else ref, options, self._settings, absent.append)
        for error in absent:
            message = f"Only the repository was checked: {error}. Start the server with --store."
            found["blind_spots"].insert(0, {"code": "no_history", "message": message})
        found["message"] = verdict(found)
        return answers.of_diff(found, f"{head} with {base or ref}", limit)

    def _walk(self, view: View) -> str:
        is_up, depth = bool(view.upstream), view.upstream or view.downstream
        with self._asking() as tx:
            found, reached = graph(tx, view), neighbourhood(tx, view).depths
            more = [
                node["more_upstream" if is_up else "more_downstream"]
                for node in (*found["nodes"], *found["external_nodes"])
                if abs(node["depth"]) == depth
            ]
            cut = cut_short_by(view.limit * found["truncated"], depth * any(more))
            assets, of_columns = {point[0] for point in reached}, bool(found["column"])
            spots = blind_spots(tx, assets, of_columns=of_columns, upstream=is_up, cut_short=cut)
        root, *branches = Tree(found, upstream=is_up, depth=depth).lines()
        way = "upstream" if is_up else "downstream"
        message = root if branches or cut else f"Nothing is known {way} of {root}."
        return answers.answer(message, {way.title(): branches}, spots, view.limit)

    @contextmanager
    def _asking(self) -> Iterator[Transaction]:
        """Opened for each question, so that a store which is first synced later is found."""
        with (
            Store(self._settings.store, read_only=True) as store,
            Caller(store, Access("mcp", Role.MEMBER)).asking() as tx,
        ):
            yield tx


def _project_of(path: Path) -> Path:
    """A file alone would hide the other files that read what it writes."""
    folders = path.resolve().parents if path.is_file() else ()
    marks = ("dbt_project.yml", ".git")
    return next((f for f in folders if any((f / mark).exists() for mark in marks)), path)
