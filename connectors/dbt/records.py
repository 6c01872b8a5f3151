"""A dbt project and its last run, as records."""

from collections.abc import Iterator

from collector.model.plugin import (
    DIALECTS,
    Asset,
    AssetKind,
    AssetName,
    Code,
    Column,
    Ignored,
    JobRun,
    NativeLineage,
    Notice,
    Problem,
    ProblemCode,
    Record,
    RunStatus,
    Unreadable,
)
from connectors.dbt.artifacts import Catalog, CatalogColumn, CatalogEntry, Node, RunResults
from connectors.dbt.project import NAMESPACE, Project, kind_of, unnamed

# `compile` and `docs generate` also write results, with "success" for models that did not run.
_BUILDING_COMMANDS = (None, "run", "build", "seed", "snapshot", "retry")
_SNAPSHOT_COLUMNS = ("dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to")
_STATUSES = {
    "success": RunStatus.SUCCEEDED,
    "error": RunStatus.FAILED,
    "partial success": RunStatus.FAILED,
    "skipped": RunStatus.SKIPPED,
}


def assets(project: Project, catalog: Catalog | None) -> Iterator[Record]:
    entries = catalog.nodes | catalog.sources if catalog else {}
    nodes = project.manifest.sources | project.built
    found: dict[AssetName, Asset] = {}
    # Where a source names a table that a model builds, the model has the last word.
    for node_id, name in project.tables.items():
        node, entry = nodes[node_id], entries.get(node_id) or CatalogEntry()
        kind, columns = kind_of(node, entry.metadata.type), _columns(project, entry)
        listed_at = catalog.metadata.generated_at if catalog and columns else None
        found[name] = Asset(name, kind, columns, project.owner(node), listed_at)
    yield from found.values()
    for node_id, node in project.manifest.exposures.items():
        url = node.url if (node.url or "").startswith(("https://", "http://")) else None
        name, kind = _exposure(node_id, node)
        yield Asset(name, kind, owner=project.owner(node), label=node.label or None, url=url)


def _columns(project: Project, entry: CatalogEntry) -> tuple[Column, ...] | None:
    """The manifest lists only documented columns, so they come from the catalog alone."""
    listed = sorted(entry.columns.values(), key=lambda column: column.index)
    names = {column.name for column in listed}
    # BigQuery's catalog lists `device.os` beside `device`. Snowflake's lists no fields.
    has_fields = not project.rules.quotes_keep_case
    top = [c for c in listed if not (has_fields and names & set(_outer_names(c.name)))]
    inner = listed if has_fields else []
    return tuple(Column(project.column(c.name), _type(c, inner)) for c in top) or None


def _type(column: CatalogColumn, listed: list[CatalogColumn]) -> str | None:
    """A bare RECORD gets the fields that are listed beside it."""
    if (column.type or "").upper() not in ("RECORD", "STRUCT"):
        return column.type
    fields = [
        f"`{name}` {_type(each, listed) or 'UNKNOWN'}"
        for each in listed
        for parent, _, name in [each.name.rpartition(".")]
        if parent == column.name
    ]
    return f"{column.type}<{', '.join(fields)}>" if fields else column.type


def _outer_names(column: str) -> Iterator[str]:
    return (column[:place] for place, sign in enumerate(column) if sign == ".")


def _query(node: Node) -> str:
    """A snapshot's table has the columns of its query, and then those that dbt keeps itself."""
    if node.resource_type != "snapshot" or not node.compiled_code:
        return node.compiled_code
    own = [*_SNAPSHOT_COLUMNS, *(["dbt_is_deleted"] * (node.config.hard_deletes == "new_record"))]
    renamed = node.config.snapshot_meta_column_names
    added = ", ".join(f"null as {renamed.get(name) or name}" for name in own)
    return f"select *, {added} from (\n{node.compiled_code.strip().rstrip(';')}\n) sbq"


def models(project: Project) -> Iterator[Record]:
    for node_id, node in project.of_unknown_type.items():
        if node.compiled_code or node.raw_code or node.relation_name:
            cause = f"its resource_type, {node.resource_type!r}, is unknown, so it gives no lineage"
            yield Unreadable(Problem(ProblemCode.BAD_INPUT, cause), node_id)
    uncompiled = []
    databases = {node.database for node in project.built.values()}
    for node_id, node in project.parents_first():
        target, job = project.tables.get(node_id), project.job(node_id)
        if target is None:
            cause = "the manifest gives it no database, schema and name"
            yield Unreadable(Problem(ProblemCode.UNRESOLVED_NAME, cause), node_id)
            continue
        kind = kind_of(node)
        declared, unknown = project.declared(node, target, kind)
        text = _query(node)
        if text and node.language == "sql":
            # A short name follows the profile, which the manifest does not record.
            database = project.rules.parts(target)[0] if len(databases) == 1 else None
            yield Code(
                node_id, text, job, "sql", database, None, target, kind, fallback=(declared,)
            )
            continue
        if node.resource_type != "seed" and node.language == "sql":
            uncompiled.append(node_id)
        yield NativeLineage(node_id, (declared,), job=job, problems=unnamed(unknown))
    own = DIALECTS.get(project.manifest.metadata.adapter_type or "", project.rules)
    if project.rules.quotes_keep_case and not (own.quotes_keep_case or project.folds_quoted):
        yield Notice(
            "quoted_names",
            f"{own.name} ignores the case of quoted names. Use `dialect: {own.name}` or "
            "`quoted_identifiers_ignore_case: true`, or tables and columns may not meet.",
        )
    if uncompiled:
        yield Notice(
            "not_compiled",
            f"Models without compiled SQL give table edges only: {len(uncompiled)}, such as "
            f"{uncompiled[0]}. Run `dbt compile` or `dbt docs generate` for their columns.",
        )


def exposures(project: Project) -> Iterator[Record]:
    for node_id, node in project.manifest.exposures.items():
        declared, unknown = project.declared(node, *_exposure(node_id, node))
        yield NativeLineage(node_id, (declared,), problems=unnamed(unknown))


def _exposure(node_id: str, node: Node) -> tuple[AssetName, AssetKind]:
    kind = AssetKind.ML_MODEL if node.type == "ml" else AssetKind.DASHBOARD
    return AssetName(node_id, NAMESPACE), kind


def runs(project: Project, results: RunResults) -> Iterator[Record]:
    if results.args.which not in _BUILDING_COMMANDS:
        yield Ignored("not_run", len(results.results))
        return
    finished = results.metadata.generated_at
    run_id = results.metadata.invocation_id or str(finished)
    for result in results.results:
        status = _STATUSES.get(result.status)
        if not result.unique_id.startswith(("model.", "snapshot.", "seed.")):
            yield Ignored()
        elif status is None:
            yield Ignored("not_run")
        else:
            yield JobRun(
                project.job(result.unique_id),
                run_id,
                status,
                min((t.started_at for t in result.timing if t.started_at), default=None),
                max((t.completed_at for t in result.timing if t.completed_at), default=finished),
                result.message if status is RunStatus.FAILED else None,
            )
