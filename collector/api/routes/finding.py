"""Search and detail."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query

from collector.api.callers import Member
from collector.api.parameters import MOST_NAME, AskedIfAny, JobName, Paged, Past, SearchText, Text
from collector.graph.names import asset_with_node_id
from collector.graph.questions import assets, jobs
from collector.graph.questions.search import Scope, search_all
from collector.graph.replies.lineage import (
    Asset,
    AssetDetail,
    ColumnMatch,
    Job,
    JobDetail,
    Page,
    Run,
)
from collector.graph.replies.records import Facets
from collector.graph.replies.search import Matches
from collector.model.names import AssetKind
from collector.model.records import RunStatus
from collector.store.reads.assets import Search

router = APIRouter(tags=["Find"])


async def _search(
    q: SearchText = None,
    source: Text = None,
    namespace: Text = None,
    kind: AssetKind | None = None,
    type_: Annotated[AssetKind | None, Query(alias="type", description="As `kind`.")] = None,
    column: SearchText = None,
    has_lineage: bool | None = None,
    external: bool | None = None,
) -> Search:
    return Search(q, source, namespace, kind or type_, column, has_lineage, external)


Searched = Annotated[Search, Depends(_search)]
PathId = Annotated[str, Path(max_length=MOST_NAME)]


@router.get("/search")
def search_everything(
    caller: Member, search: Searched, paging: Paged, only: Scope | None = None
) -> Matches:
    """The assets, columns, jobs and tags that match `q`. With `only`, the others are empty."""
    with caller.asking() as tx:
        return search_all(tx, search, paging, only)


@router.get("/assets")
def list_assets(caller: Member, search: Searched, paging: Paged) -> Page[Asset]:
    """Assets whose name or title has every word of `q`, or that have a `column` of that name."""
    with caller.asking() as tx:
        return assets.search_assets(tx, search, paging)


@router.get("/assets/{id:path}")
def get_asset(caller: Member, id: PathId) -> AssetDetail:
    """An asset's columns, schema versions, jobs, owner and checks."""
    with caller.asking() as tx:
        return assets.asset_detail(tx, asset_with_node_id(tx, id))


@router.get("/columns")
def list_columns(caller: Member, search: Searched, paging: Paged) -> Page[ColumnMatch]:
    """Columns whose name contains `q`, which may start with their asset, or is `column`."""
    with caller.asking() as tx:
        return assets.search_columns(tx, search, paging)


@router.get("/facets")
def get_facets(caller: Member) -> Facets:
    """The sources, kinds and namespaces to search by."""
    with caller.asking() as tx:
        return assets.facets(tx)


@router.get("/jobs")
def list_jobs(caller: Member, paging: Paged, q: SearchText = None, kind: Text = None) -> Page[Job]:
    """Jobs by name, with those that are only a statement last."""
    with caller.asking() as tx:
        return jobs.search_jobs(tx, q, kind, paging)


@router.get("/jobs/{id}")
def get_job(caller: Member, id: PathId, past: Past) -> JobDetail:
    """A job's inputs, outputs, analysis status and warnings."""
    with caller.asking() as tx:
        return jobs.job_detail(tx, id, past)


@router.get("/runs")
def list_runs(
    caller: Member,
    writing: AskedIfAny,
    paging: Paged,
    job: JobName = None,
    status: RunStatus | None = None,
) -> Page[Run]:
    """Runs, latest first: of all jobs, of one, or of those that write `asset`."""
    with caller.asking() as tx:
        return jobs.list_runs(tx, job, writing, status, paging)
