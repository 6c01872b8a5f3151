"""A manifest's nodes as the tables, owners and dependencies that they stand for."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from collector.model.plugin import AssetKind, AssetName, Dialect, Job, Problem, ProblemCode, Write
from connectors.dbt.artifacts import Manifest, Node

# Of exposures, metrics and semantic models.
NAMESPACE = "dbt"
_BUILT = ("model", "snapshot", "seed")
_NOT_BUILT = ("test", "unit_test", "analysis", "operation", "sql_operation", "rpc")
_KINDS = {"view": AssetKind.VIEW, "materialized_view": AssetKind.MATERIALIZED_VIEW}


class Project:
    def __init__(self, manifest: Manifest, rules: Dialect, *, fold_quoted: bool) -> None:
        self.manifest = manifest
        self.rules = rules
        self.folds_quoted = fold_quoted
        self.of_unknown_type = {
            node_id: node
            for node_id, node in manifest.nodes.items()
            if node.resource_type not in _BUILT + _NOT_BUILT
        }
        self._nodes = manifest.nodes | manifest.metrics | manifest.semantic_models
        self._group_owners = {group.name: self.owner(group) for group in manifest.groups.values()}
        # The SQL of the nodes that read each node.
        self._readers: dict[str, list[str]] = {}
        for node in manifest.nodes.values():
            for parent in node.depends_on.nodes:
                self._readers.setdefault(parent, []).append(node.compiled_code)
        self.built = {
            node_id: node
            for node_id, node in manifest.nodes.items()
            if node.resource_type in _BUILT and node.config.materialized != "ephemeral"
        }
        self.tables = {
            node_id: name
            for node_id, node in (manifest.sources | self.built).items()
            if rules.is_complete(name := self._name(node_id, node))
        }

    def parents_first(self) -> Iterator[tuple[str, Node]]:
        """What dbt builds, so ordered that a model's columns are known before it is read."""
        parents = {node_id: node.depends_on.nodes for node_id, node in self._nodes.items()}
        try:
            order = list(TopologicalSorter(parents).static_order())
        except CycleError:
            order = list(parents)
        return ((node_id, self.built[node_id]) for node_id in order if node_id in self.built)

    def declared(self, node: Node, target: AssetName, kind: AssetKind) -> tuple[Write, list[str]]:
        """The write that `depends_on` describes, and the parents that name no table."""
        tables, unknown = self.tables_behind(node.depends_on.nodes)
        sources = tuple(table for table in tables if table != target)
        return Write(target, sources, kind=kind, all_sources=False, all_columns=False), unknown

    def tables_behind(self, node_ids: list[str]) -> tuple[list[AssetName], list[str]]:
        """The nodes' tables, and the nodes that name none.

        Ephemeral models and metrics have no table, and pass on their own parents.
        """
        sources: dict[AssetName, None] = {}
        unknown = []
        seen, waiting = set(), node_ids[::-1]
        while waiting:
            parent = waiting.pop()
            if parent in seen:
                continue
            seen.add(parent)
            if parent in self.tables:
                sources[self.tables[parent]] = None
            elif parent in self._nodes and not self._may_have_table(parent):
                waiting += self._nodes[parent].depends_on.nodes[::-1]
            else:
                unknown.append(parent)
        return list(sources), unknown

    def job(self, node_id: str) -> Job:
        """Named as dbt's query comment names it, so that history meets the same job."""
        node = self.manifest.nodes.get(node_id)
        return Job(node_id, "dbt", owner=self.owner(node) if node else None)

    def owner(self, node: Node) -> str | None:
        stated = [meta.get("owner") for meta in (node.config.meta, node.meta, node.source_meta)]
        if node.owner:
            stated += [node.owner.name, node.owner.email]
        if node.group:
            stated.append(self._group_owners.get(node.group))
        return next(filter(None, map(_owner_text, stated)), None)

    def column(self, listed: str) -> str:
        return self.rules.column(listed, quoted=not self.folds_quoted)

    def _may_have_table(self, node_id: str) -> bool:
        return node_id in self.built or node_id in self.of_unknown_type

    def _name(self, node_id: str, node: Node) -> AssetName:
        """`relation_name` is what dbt writes into SQL, so it shows which parts are quoted."""
        parts = (node.database, node.schema_name, node.alias or node.identifier or node.name)
        written = node.relation_name or ".".join(filter(None, parts))
        if node.resource_type == "source" and '"' in written:
            written = self._as_models_write(node_id, written)
        if self.rules.quote not in written:
            written = written.replace('"', self.rules.quote).replace("`", self.rules.quote)
        name = self.rules.parse(written)
        if self.folds_quoted:
            return self.rules.table(*map(self.rules.fold, self.rules.parts(name)))
        return name

    def _as_models_write(self, source_id: str, written: str) -> str:
        """A source's `relation_name` follows the project's quoting, but its SQL may not."""
        texts = self._readers.get(source_id, ())
        bare = written.replace('"', "")
        unquoted = any(bare in text for text in texts)
        return bare if unquoted and not any(written in text for text in texts) else written


def kind_of(node: Node, listed_as: str | None = None) -> AssetKind:
    """A source has no materialization, so only the catalog can tell that it is a view."""
    stated = node.config.materialized or listed_as or ""
    return _KINDS.get(stated.lower().replace(" ", "_"), AssetKind.TABLE)


def unnamed(unknown: list[str]) -> tuple[Problem, ...]:
    return tuple(
        Problem(ProblemCode.UNRESOLVED_NAME, f"the manifest names no table for {parent}")
        for parent in unknown
    )


def _owner_text(stated: object) -> str | None:
    """`meta` is free-form: teams write a name, a list or a mapping."""
    if isinstance(stated, dict):
        return _owner_text(stated.get("name") or stated.get("email"))
    if isinstance(stated, list):
        return ", ".join(filter(None, map(_owner_text, stated))) or None
    return stated.strip() if isinstance(stated, str) else None
