"""Graphs and questions."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from collector.api.callers import Member
from collector.api.large_replies import in_parts
from collector.api.parameters import MOST_NAME, Asked, Moment, NodeLimit, Text, Viewed, micros
from collector.graph.explanations.explainer import Explainer
from collector.graph.names import Named, find
from collector.graph.questions.edges import why
from collector.graph.questions.graphs import graph
from collector.graph.questions.impact import USUAL_AFFECTED, impact
from collector.graph.questions.neighbourhood import USUAL_NODES
from collector.graph.questions.root_cause import root_cause
from collector.graph.questions.sources import coverage
from collector.graph.questions.trace import USUAL_PLACES, trace
from collector.graph.replies.explanations import ExplainedInsights
from collector.graph.replies.lineage import Graph
from collector.graph.replies.questions import Coverage, Impact, RootCause, Trace, Why
from collector.graph.walking.walks import WHOLE_WAY

router = APIRouter(tags=["Ask"])

Required = Annotated[str, Query(min_length=1, max_length=MOST_NAME)]
Reach = Annotated[int, Query(ge=1, le=WHOLE_WAY)]


@router.get("/graph", response_model=Graph)
def get_graph(
    caller: Member,
    view: Viewed,
    limit: NodeLimit = USUAL_NODES,
    fields: Annotated[bool, Query(description="Around a column, end edges at fields.")] = False,
) -> Response:
    """The graph around an asset, one of its columns or fields, or a job. `limit` caps its nodes."""
    with caller.asking() as tx:
        return in_parts(graph(tx, replace(view, limit=limit, fields=fields)))


@router.get("/why", response_model=Why)
def get_why(
    caller: Member,
    source: Required,
    target: Required,
    source_namespace: Text = None,
    target_namespace: Text = None,
) -> Response:
    """The evidence that `source` feeds `target`: two tables, or two columns as `table.column`."""
    with caller.asking() as tx:
        start = Named(source, namespace=source_namespace)
        return in_parts(why(tx, start, Named(target, namespace=target_namespace)))


@router.get("/impact", response_model=Impact)
def get_impact(
    caller: Member,
    named: Asked,
    depth: Reach = WHOLE_WAY,
    limit: NodeLimit = USUAL_AFFECTED,
    direct: bool = False,
) -> Response:
    """What breaks if this table or column changes. `direct` leaves out what is only `indirect`."""
    with caller.asking() as tx:
        return in_parts(impact(tx, find(tx, named), depth, limit, direct=direct))


@router.get("/trace", response_model=Trace)
def get_trace(
    caller: Member,
    column: Required,
    asset: Text = None,
    namespace: Text = None,
    limit: NodeLimit = USUAL_PLACES,
) -> Response:
    """Every place to which columns of this name, or this asset's, are copied or transformed."""
    with caller.asking() as tx:
        return in_parts(trace(tx, column, asset, namespace, limit))


@router.get("/root-cause")
def get_root_cause(
    request: Request, caller: Member, named: Asked, since: Moment = None, depth: Reach = WHOLE_WAY
) -> RootCause:
    """Failed and overdue jobs, schema changes and anomalies upstream, earliest first."""
    with caller.asking() as tx:
        return root_cause(tx, find(tx, named), micros(request, since, "since"), depth)


@router.get("/insights")
async def get_insights(
    request: Request, caller: Member, named: Asked, explain: bool = True
) -> ExplainedInsights:
    """Observations from recorded evidence, each citing its edges, and a language model's reading
    of them if one is configured. `explain=false` does not ask the model."""
    explainer: Explainer = request.app.state.explainer
    found, prompt = await run_in_threadpool(explainer.gather, caller, named, explain)
    # Waiting for the model takes no memory, and must not hold up other questions.
    request.state.turn.close()
    return {**found, "explanation": await explainer.explain(caller.store, prompt)}


@router.get("/coverage")
def get_coverage(caller: Member) -> Coverage:
    """How much history has been read, and how much of it was not understood."""
    with caller.asking() as tx:
        return coverage(tx)
