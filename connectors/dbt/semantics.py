"""dbt's semantic models and metrics, as business definitions.

Their expressions are SQL, so each becomes a query that the collector parses for its columns.
"""

import re
from collections.abc import Iterator

from collector.model.plugin import (
    Asset,
    AssetKind,
    AssetName,
    Code,
    Job,
    NativeLineage,
    Record,
)
from connectors.dbt.artifacts import Element, Metric, Node, SemanticModel
from connectors.dbt.project import NAMESPACE, Project, unnamed

_REFERENCE = re.compile(r"""(Dimension|Entity|Metric)\(\s*(?:name\s*=\s*)?['"](\w+)['"]""")


def definitions(project: Project) -> Iterator[Record]:
    manifest, layer = project.manifest, _Layer(project)
    for node_id, model in manifest.semantic_models.items():
        yield from _records(project, node_id, model, layer.query_of_model(node_id))
    for node_id, metric in manifest.metrics.items():
        yield from _records(project, node_id, metric, layer.query_of_metric(node_id))


def _records(project: Project, node_id: str, node: Node, query: str | None) -> Iterator[Record]:
    name, kind, owner = AssetName(node_id, NAMESPACE), AssetKind.DEFINITION, project.owner(node)
    yield Asset(name, kind, owner=owner, label=node.label or None)
    declared, unknown = project.declared(node, name, kind)
    if query:
        job = Job(node_id, "dbt", owner=owner)
        yield Code(node_id, query, job, target=name, target_kind=kind, fallback=(declared,))
    else:
        yield NativeLineage(node_id, (declared,), problems=unnamed(unknown))


class _Unknown(Exception):
    """The manifest does not say which columns are meant."""


class _Needed:
    """A metric's SQL expressions by table: those it is made from, and those that choose rows."""

    def __init__(self) -> None:
        self.values: dict[AssetName, dict[str, None]] = {}
        self.conditions: dict[AssetName, dict[str, None]] = {}
        self.seen: set[tuple[str, bool]] = set()

    def add(self, table: AssetName, expression: str, *, is_value: bool = False) -> None:
        (self.values if is_value else self.conditions).setdefault(table, {})[expression] = None


class _Layer:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._models = project.manifest.semantic_models
        self._metrics = project.manifest.metrics
        self._metric_ids = {metric.name: id_ for id_, metric in self._metrics.items()}
        self._measures = {
            m.name: (model, m) for model in self._models.values() for m in model.measures
        }

    def query_of_model(self, node_id: str) -> str | None:
        model = self._models[node_id]
        elements = {e.name: e.sql for e in (*model.entities, *model.dimensions, *model.measures)}
        items = ", ".join(f"{sql} as {self._alias(name)}" for name, sql in elements.items())
        try:
            return f"select {items} from {self._written(self._table(model))}" if items else None
        except _Unknown:
            return None

    def query_of_metric(self, node_id: str) -> str | None:
        needed = _Needed()
        try:
            self._add_metric(needed, node_id, is_value=True)
        except _Unknown:
            return None
        selects = []
        for table in needed.values | needed.conditions:
            tests = " and ".join(f"({sql}) is not null" for sql in needed.conditions.get(table, ()))
            rows = f"from {self._written(table)}" + (f" where {tests}" if tests else "")
            for value in needed.values.get(table, ("null",)):
                selects.append(f"select max({value}) as {self._alias('value')} {rows}")
        return "\nunion all\n".join(selects) or None

    def _alias(self, name: str) -> str:
        return f"{self._project.rules.quote}{name}{self._project.rules.quote}"

    def _written(self, table: AssetName) -> str:
        return ".".join(map(self._alias, self._project.rules.parts(table)))

    def _table(self, node: Node) -> AssetName:
        tables = [self._project.tables.get(parent) for parent in node.depends_on.nodes]
        if len(tables) != 1 or tables[0] is None:
            raise _Unknown
        return tables[0]

    def _add_metric(self, needed: _Needed, node_id: str, *, is_value: bool) -> None:
        if (node_id, is_value) in needed.seen:
            return
        needed.seen.add((node_id, is_value))
        metric = self._metrics[node_id]
        inputs = [parent for parent in metric.depends_on.nodes if parent in self._metrics]
        for parent in inputs:
            self._add_metric(needed, parent, is_value=is_value)
        measures = list(self._measures_of(metric))
        for model, measure in measures:
            table = self._table(model)
            needed.add(table, measure.sql, is_value=is_value)
            # A metric is always grouped by time.
            names = [measure.agg_time_dimension or model.defaults.agg_time_dimension]
            if window := measure.non_additive_dimension:
                names += [window.name, *window.window_groupings]
            for element in (*model.dimensions, *model.entities):
                if element.name in names:
                    needed.add(table, element.sql)
        if not (measures or inputs):
            self._add_legacy_metric(needed, metric, is_value=is_value)
        if entity := metric.type_params.conversion_type_params.entity:
            self._add_element(needed, entity)
        for kind, name in _REFERENCE.findall(metric.conditions()):
            if kind == "Metric" and name in self._metric_ids:
                self._add_metric(needed, self._metric_ids[name], is_value=False)
            elif not name.startswith("metric_time"):
                self._add_element(needed, name)

    def _measures_of(self, metric: Metric) -> Iterator[tuple[SemanticModel, Element]]:
        params = metric.type_params
        # From dbt 1.12 a simple metric holds its own aggregation, and names no measure.
        if own := params.metric_aggregation_params:
            measure = own.model_copy(update={"name": metric.name, "expr": params.expr or own.expr})
            yield from ((m, measure) for m in self._models.values() if m.name == own.semantic_model)
            return
        for used in filter(None, (params.measure, *params.input_measures)):
            if used.name not in self._measures:
                raise _Unknown
            yield self._measures[used.name]

    def _add_legacy_metric(self, needed: _Needed, metric: Metric, *, is_value: bool) -> None:
        """Before dbt 1.6, a metric named a model's columns itself."""
        if not metric.expression:
            raise _Unknown
        table = self._table(metric)
        needed.add(table, Element(expr=metric.expression).sql, is_value=is_value)
        fields = (metric.timestamp, *metric.dimensions, *(each.field for each in metric.filters))
        for field in filter(None, fields):
            needed.add(table, field)

    def _add_element(self, needed: _Needed, path: str) -> None:
        """`customer__region` is `region` in the model whose key is `customer`, joined by it."""
        *links, name = path.split("__")
        if not any(name in model.elements for model in self._models.values()) and links:
            # It ends in a granularity, as `order__ordered_at__month` does.
            *links, name = links
        named = {name, *links}
        concerned = (m for m in self._models.values() if not named.isdisjoint(m.elements))
        models = [(model, self._table(model)) for model in concerned]
        near = needed.values.keys() | needed.conditions.keys()
        holders = [
            (model, table)
            for model, table in models
            if name in model.elements and (links[-1] in model.keys if links else table in near)
        ]
        if not holders:
            raise _Unknown
        for model, table in holders:
            needed.add(table, model.elements[name].sql)
        if any(table not in near for _, table in holders):
            joined = near | {table for _, table in holders}
            for model, table in models:
                if table in joined or not model.keys.isdisjoint(links):
                    for entity in (e for e in model.entities if e.name in links):
                        needed.add(table, entity.sql)
