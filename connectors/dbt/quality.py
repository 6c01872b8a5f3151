"""dbt's tests and source freshness, as quality results."""

from collections.abc import Iterator

from collector.model.plugin import QualityResult
from connectors.dbt.artifacts import Freshness, FreshnessResult, Result, RunResults
from connectors.dbt.project import Project

# `compile` and `docs generate` also write results, with "success" for tests that did not run.
_TESTING_COMMANDS = (None, "test", "build", "retry")
_PASSED = ("pass", "success")
_FAILED = ("fail", "warn", "error", "runtime error")


def tests(project: Project, results: RunResults | None) -> Iterator[QualityResult]:
    """Every test, so that one which did not run this time keeps its last result."""
    manifest, ran, finished = project.manifest, {}, None
    if results and results.args.which in _TESTING_COMMANDS:
        ran = {result.unique_id: result for result in results.results}
        finished = results.metadata.generated_at
    for node_id, node in (manifest.nodes | manifest.unit_tests).items():
        if node.resource_type not in ("test", "unit_test"):
            continue
        result = ran.get(node_id) or Result(unique_id=node_id, status="")
        anomalies = _anomalies(result.status, result.failures)
        at = max((t.completed_at for t in result.timing if t.completed_at), default=finished)
        detail = result.message if anomalies else None
        # A test of relationships depends on two tables, but is about the one it is attached to.
        subjects = [node.attached_node] if node.attached_node else node.depends_on.nodes
        for table in project.tables_behind(subjects)[0]:
            yield QualityResult(table, f"dbt {node_id}", anomalies, at, detail)


def freshness(project: Project, checked: Freshness) -> Iterator[QualityResult]:
    results = {result.unique_id: result for result in checked.results}
    for node_id in project.manifest.sources:
        if table := project.tables.get(node_id):
            result = results.get(node_id) or FreshnessResult(unique_id=node_id, status="")
            anomalies = _anomalies(result.status, 1)
            detail = _staleness(result) if anomalies else None
            at = result.snapshotted_at or checked.metadata.generated_at
            yield QualityResult(table, "dbt source freshness", anomalies, at, detail)


def _anomalies(status: str, failures: int | None) -> int | None:
    if status in _FAILED:
        return max(failures or 0, 1)
    return 0 if status in _PASSED else None


def _staleness(result: FreshnessResult) -> str:
    if result.status == "runtime error":
        return result.error or "its freshness could not be checked"
    return f"the source is stale: it is older than its {result.status}_after allows"
