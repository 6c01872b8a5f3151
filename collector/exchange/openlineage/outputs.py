"""What a run's facets say of each of its outputs."""

from dataclasses import dataclass, field

from collector.exchange.openlineage.facts import Dataset, Facts, Topic
from collector.exchange.openlineage.naming import Names
from collector.exchange.openlineage.queries import (
    known_schemas,
)
from collector.model.fields import dotted_flow, path_below
from collector.model.names import AssetKind, AssetName, last_part, search_key
from collector.model.steps import (
    ColumnFlow,
    FieldFlow,
    FieldUse,
    IndirectKind,
    IndirectUse,
    Transformation,
)


@dataclass(slots=True)
class Output:
    """What the facets say of one output."""

    sources: list[AssetName] = field(default_factory=list)
    columns: list[ColumnFlow] = field(default_factory=list)
    indirect: list[IndirectUse] = field(default_factory=list)
    # The same two, down to the fields that dotted names tell of.
    fields: list[FieldFlow] = field(default_factory=list)
    field_uses: list[FieldUse] = field(default_factory=list)
    is_explicit: bool = False
    # Its column facet is that of other outputs too.
    shares_facet: bool = False
    change: str = ""
    renamed_from: AssetName | None = None
    kind: AssetKind | None = None

    @property
    def moves_rows(self) -> bool:
        return self.change != "DROP" and self.renamed_from is None


def outputs_of(facts: Facts, names: Names) -> dict[AssetName, Output]:
    outputs = {name: Output() for name in names.all(Topic.OUTPUT)}
    for key, _ in facts.about(Topic.FEEDS):
        outputs[names.asset(*key[:2])].sources.append(names.asset(*key[2:]))
    for key, said in facts.about(Topic.COLUMN):
        target, source = names.asset(*key[:2]), names.asset(*key[2:4])
        ends = source, names.column(source, key[4]), names.column(target, key[5])
        kind, expression = said.value
        flow = ColumnFlow(*ends, Transformation(kind), expression or None)
        outputs[target].columns.append(flow)
        outputs[target].fields.append(dotted_flow(flow, *key[4:6])[1])
    for key, _ in facts.about(Topic.INDIRECT):
        source = names.asset(*key[2:4])
        use = IndirectUse(source, names.column(source, key[4]), IndirectKind(key[5]))
        output = outputs[names.asset(*key[:2])]
        output.indirect.append(use)
        output.field_uses.append(FieldUse(*use[:2], path_below(key[4], use.column), use.kind))
    for name in names.all(Topic.EXPLICIT):
        outputs[name].is_explicit = True
    for key, said in facts.about(Topic.CHANGE):
        if names.is_partition(Dataset(*key)):
            continue
        output = outputs[names.asset(*key)]
        output.change, *before = said.value
        if output.change == "RENAME" and before:
            output.renamed_from = names.asset(*before)
    for key, said in facts.about(Topic.KIND):
        if described := outputs.get(names.asset(*key)):
            described.kind = AssetKind(said.value[0])
    _mend_airflows_facets(facts, names, outputs)
    # A run that only drops one partition neither fills nor ends its asset.
    whole_or_filled = {
        names.asset(*dataset)
        for dataset in facts.datasets(Topic.OUTPUT)
        if facts.text(Topic.CHANGE, *dataset) != "DROP" or not names.is_partition(dataset)
    }
    return {name: output for name, output in outputs.items() if name in whole_or_filled}


def _mend_airflows_facets(facts: Facts, names: Names, outputs: dict[AssetName, Output]) -> None:
    """Airflow names columns after the select list, and gives each output those of all outputs.

    So a column stays only on the one output that can have it.
    """
    described = {name: o for name, o in outputs.items() if o.columns and not o.is_explicit}
    if facts.text(Topic.TOOL) != "airflow" or not described:
        return
    schemas = known_schemas(facts, names, (last_part(name.name) for name in described))
    listed = {name: set(map(search_key, schemas[name].columns)) for name in schemas}
    facets = {name: frozenset(output.columns) for name, output in described.items()}
    for name, output in described.items():
        alike = [other for other in described if facets[other] == facets[name]]

        def holders(flow: ColumnFlow, among: list[AssetName] = alike) -> list[AssetName]:
            column = search_key(flow.target_column)
            return [each for each in among if column in listed.get(each, {column})]

        output.columns = [flow for flow in output.columns if holders(flow) == [name]]
        if len(alike) > 1:
            output.sources, output.indirect = [flow.source for flow in output.columns], []
            output.shares_facet = True
