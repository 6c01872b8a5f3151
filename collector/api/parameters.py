"""Query parameters that routes share, with their limits."""

from typing import Annotated

from fastapi import Depends, Path, Query, Request

from collector.graph.names import Named
from collector.graph.permissions.transaction import Paging
from collector.graph.questions.neighbourhood import View
from collector.graph.walking.walks import MOST_DEPTH, MOST_NODES
from collector.model.errors import UsageError
from collector.model.records import Origin
from collector.model.times import parse_moment, to_micros
from collector.store.reads.filters import EdgeFilter

MOST_NAME = 2000
MOST_PAGE = 1000
MOST_OFFSET = 1_000_000
LARGEST_ID = 2**53

Id = Annotated[int, Path(ge=0, le=LARGEST_ID)]
OptionalId = Annotated[int | None, Query(ge=0, le=LARGEST_ID)]
Text = Annotated[str | None, Query(max_length=MOST_NAME)]
SearchText = Annotated[str | None, Query(max_length=200, description="`*` stands for any text.")]
Depth = Annotated[int, Query(ge=0, le=MOST_DEPTH)]
NodeLimit = Annotated[int, Query(ge=1, le=MOST_NODES)]
PageLimit = Annotated[int, Query(ge=1, le=MOST_PAGE)]
Cursor = Annotated[
    str | None, Query(pattern="^[0-9]{0,15}$", description="The `next` of the page before.")
]
Moment = Annotated[
    str | None,
    Query(max_length=64, description="An ISO date or time, or a span back from now such as `7d`."),
]
_ASSET = Query(
    min_length=1, max_length=MOST_NAME, description="A name in any case, or a unique suffix."
)
JobName = Annotated[str | None, Query(max_length=MOST_NAME, description="A job's id or name.")]


def micros(request: Request, text: str | None, name: str, *, day_ends: bool = False) -> int | None:
    if not text:
        return None
    if parsed := parse_moment(text, request.app.state.clock(), day_ends=day_ends):
        return to_micros(parsed)
    raise UsageError(f"{name} is not a time; use 2026-03-01, 2026-03-01T10:00:00Z or 7d")


async def _named(
    asset: Annotated[str, _ASSET], column: Text = None, namespace: Text = None
) -> Named:
    return Named(asset, column or None, namespace)


async def _named_if_any(
    asset: Annotated[str | None, Query(max_length=MOST_NAME)] = None,
    column: Text = None,
    namespace: Text = None,
) -> Named | None:
    if column and not asset:
        raise UsageError("a column needs its asset")
    return Named(asset, column or None, namespace) if asset else None


async def _paging(limit: PageLimit = 100, cursor: Cursor = None) -> Paging:
    if int(cursor or 0) > MOST_OFFSET:
        raise UsageError("the cursor is too far on; narrow the search")
    return Paging(int(cursor or 0), limit)


async def _past(
    request: Request,
    as_of: Moment = None,
    run: Annotated[
        str | None, Query(max_length=MOST_NAME, description="A run's id, or a statement's.")
    ] = None,
) -> EdgeFilter:
    return EdgeFilter(as_of=micros(request, as_of, "as_of", day_ends=True), run=run or None)


Past = Annotated[EdgeFilter, Depends(_past)]


async def _filter(
    request: Request,
    past: Past,
    observed: Annotated[bool | None, Query(description="False: only derived edges.")] = None,
    origin: Annotated[list[Origin] | None, Query(max_length=10)] = None,
    seen_since: Moment = None,
    superseded: Annotated[bool | None, Query(description="False hides superseded edges.")] = None,
) -> EdgeFilter:
    return EdgeFilter(
        observed,
        tuple(each.value for each in origin or ()),
        micros(request, seen_since, "seen_since"),
        superseded,
        past.as_of,
        past.run,
    )


Asked = Annotated[Named, Depends(_named)]
AskedIfAny = Annotated[Named | None, Depends(_named_if_any)]
Paged = Annotated[Paging, Depends(_paging)]
Wanted = Annotated[EdgeFilter, Depends(_filter)]


async def _view(
    centre: AskedIfAny,
    wanted: Wanted,
    job: JobName = None,
    upstream: Depth = 1,
    downstream: Depth = 1,
    siblings: Annotated[bool, Query(description="Add the other readers of its sources.")] = False,
) -> View:
    return View(centre, job or None, upstream, downstream, siblings, wanted=wanted)


Viewed = Annotated[View, Depends(_view)]
