"""The parts of manifest.json, catalog.json, run_results.json and sources.json that we read."""

import re
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import orjson
from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    Field,
    ValidationError,
    model_validator,
)

from collector.model.plugin import InputError
from connectors.files.decoding import TextFile

_Time = Annotated[datetime, AfterValidator(lambda at: at if at.tzinfo else at.replace(tzinfo=UTC))]
# "Unit test" is `unit_test`.
_Keyword = Annotated[str, AfterValidator(lambda word: re.sub(r"[ -]", "_", word.strip().lower()))]


class _Part(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        return {k: v for k, v in data.items() if v is not None} if isinstance(data, dict) else data


class Metadata(_Part):
    dbt_schema_version: str = ""
    adapter_type: str | None = None
    generated_at: _Time | None = None
    invocation_id: str | None = None


class _Artifact(_Part):
    KIND: ClassVar[str]

    metadata: Metadata = Field(default_factory=Metadata)

    @classmethod
    def load(cls, path: Path) -> Self:
        wrong = f"{path} is not dbt's {cls.KIND.replace('-', '_')}.json"
        try:
            data = orjson.loads(TextFile(path).read())
        except orjson.JSONDecodeError as error:
            raise InputError(f"{wrong}: line {error.lineno} is not valid JSON.") from None
        try:
            stated = _Artifact.model_validate(data).metadata.dbt_schema_version
            kind = re.search(r"/dbt/([a-z-]+)/v", stated)
            if kind and kind[1] != cls.KIND:
                raise InputError(f"{wrong}: it says that it is a {kind[1]} file.")
            return cls.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "the top level"
            cause = first["msg"].removeprefix("Value error, ").lower()
            raise InputError(f"{wrong}: {where}: {cause}.") from None


class Owner(_Part):
    name: str | None = None
    email: str | list[str] | None = None


class Contract(_Part):
    enforced: bool = False


class Checksum(_Part):
    name: str = ""
    checksum: str = ""


class Config(_Part):
    materialized: str | None = None
    contract: Contract = Contract()
    # Each is a text or a list of them. dbt does not check that, and a sync needs none of them.
    unique_key: Any = None
    updated_at: Any = None
    check_cols: Any = None
    delimiter: str = ","
    hard_deletes: str | None = None
    snapshot_meta_column_names: dict[str, str | None] = Field(default_factory=dict)
    meta: dict[str, Any] = Field(default_factory=dict)
    # A text or a list of them.
    tags: Any = None


class DependsOn(_Part):
    nodes: list[str] = Field(default_factory=list)


class Node(_Part):
    """A model, seed, snapshot, source, test, exposure or group."""

    resource_type: _Keyword = ""
    name: str = ""
    database: str | None = None
    schema_name: str | None = Field(default=None, alias="schema")
    alias: str | None = None
    identifier: str | None = None
    relation_name: str | None = None
    config: Config = Field(default_factory=Config)
    depends_on: DependsOn = Field(default_factory=DependsOn)
    language: str = "sql"
    # It was `compiled_sql` before dbt 1.3.
    compiled_code: str = Field("", validation_alias=AliasChoices("compiled_code", "compiled_sql"))
    meta: dict[str, Any] = Field(default_factory=dict)
    source_meta: dict[str, Any] = Field(default_factory=dict)
    tags: Any = None
    description: Any = None
    group: str | None = None
    owner: Owner | None = None
    type: str | None = None
    label: str | None = None
    url: str | None = None
    # For a test: the node that it is about.
    attached_node: str | None = None
    column_name: str | None = None
    # Only the documented ones.
    columns: dict[str, Any] = Field(default_factory=dict)
    # Its file within the project, that file's text and, for a seed, the project's folder.
    original_file_path: str = ""
    raw_code: str = Field("", validation_alias=AliasChoices("raw_code", "raw_sql"))
    root_path: str | None = None
    checksum: Checksum = Checksum()


class NonAdditiveDimension(_Part):
    name: str = ""
    window_groupings: list[str] = Field(default_factory=list)


class Element(_Part):
    """An entity, dimension or measure of a semantic model."""

    name: str = ""
    type: str = ""
    expr: str | int | None = None
    agg_time_dimension: str | None = None
    non_additive_dimension: NonAdditiveDimension | None = None
    semantic_model: str | None = None

    @property
    def sql(self) -> str:
        """On a line of its own, as it may end in a comment."""
        written = self.name if self.expr is None else str(self.expr).strip()
        return "1" if written == "*" else f"{written}\n" if "--" in written else written


class SemanticDefaults(_Part):
    agg_time_dimension: str | None = None


class SemanticModel(Node):
    entities: list[Element] = Field(default_factory=list)
    dimensions: list[Element] = Field(default_factory=list)
    measures: list[Element] = Field(default_factory=list)
    defaults: SemanticDefaults = Field(default_factory=SemanticDefaults)
    primary_entity: str | None = None

    @cached_property
    def elements(self) -> dict[str, Element]:
        """What a filter can name."""
        return {element.name: element for element in (*self.entities, *self.dimensions)}

    @cached_property
    def keys(self) -> set[str | None]:
        return {self.primary_entity, *(e.name for e in self.entities if e.type != "foreign")}


class MetricInput(_Part):
    name: str = ""
    filter: Any = None


class Conversion(_Part):
    entity: str | None = None


class MetricParameters(_Part):
    measure: MetricInput | None = None
    input_measures: list[MetricInput] = Field(default_factory=list)
    numerator: MetricInput | None = None
    denominator: MetricInput | None = None
    metrics: list[MetricInput] = Field(default_factory=list)
    expr: str | int | None = None
    metric_aggregation_params: Element | None = None
    conversion_type_params: Conversion = Field(default_factory=Conversion)


class LegacyFilter(_Part):
    field: str = ""


class Metric(Node):
    type_params: MetricParameters = Field(default_factory=MetricParameters)
    filter: Any = None
    # Before dbt 1.6.
    expression: str = Field("", validation_alias=AliasChoices("expression", "sql"))
    timestamp: str | None = None
    dimensions: list[str] = Field(default_factory=list)
    filters: list[LegacyFilter] = Field(default_factory=list)

    def conditions(self) -> str:
        """The Jinja of its own filters and of those on its inputs, in whatever form they have."""
        p = self.type_params
        inputs = (p.measure, p.numerator, p.denominator, *p.input_measures, *p.metrics)
        filters = [self.filter, *(each.filter for each in inputs if each)]
        return orjson.dumps(filters).decode().replace('\\"', '"').replace("\\n", " ")


class Manifest(_Artifact):
    KIND = "manifest"

    nodes: dict[str, Node]
    sources: dict[str, Node] = Field(default_factory=dict)
    exposures: dict[str, Node] = Field(default_factory=dict)
    metrics: dict[str, Metric] = Field(default_factory=dict)
    semantic_models: dict[str, SemanticModel] = Field(default_factory=dict)
    unit_tests: dict[str, Node] = Field(default_factory=dict)
    groups: dict[str, Node] = Field(default_factory=dict)


class CatalogColumn(_Part):
    name: str
    index: int
    type: str | None = None


class CatalogTable(_Part):
    type: str | None = None


class CatalogEntry(_Part):
    metadata: CatalogTable = Field(default_factory=CatalogTable)
    columns: dict[str, CatalogColumn] = Field(default_factory=dict)


class Catalog(_Artifact):
    KIND = "catalog"

    nodes: dict[str, CatalogEntry]
    sources: dict[str, CatalogEntry] = Field(default_factory=dict)


class Timing(_Part):
    started_at: _Time | None = None
    completed_at: _Time | None = None


class Result(_Part):
    unique_id: str
    status: str
    message: str | None = None
    failures: int | None = None
    timing: list[Timing] = Field(default_factory=list)


class Arguments(_Part):
    which: str | None = None


class RunResults(_Artifact):
    KIND = "run-results"

    results: list[Result]
    args: Arguments = Field(default_factory=Arguments)


class FreshnessResult(_Part):
    unique_id: str
    status: str
    snapshotted_at: _Time | None = None
    error: str | None = None


class Freshness(_Artifact):
    KIND = "sources"

    results: list[FreshnessResult]
