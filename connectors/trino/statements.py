"""What a query's event and its row in system.runtime.queries both say."""

import re
from collections.abc import Iterator, Sequence

from collector.model.plugin import AssetKind, Ignored, Record, RunStatus, Statement
from connectors.markers import OWN_TAG, Markers, read_markers

_KEY_AND_VALUE = re.compile(r"([^=:]+)[=:](.*)", re.DOTALL)
_CANCELLED = ("USER_CANCELED", "ADMINISTRATIVELY_KILLED", "ABANDONED_QUERY")


def status_of(state: str, error_code: str | None) -> RunStatus:
    match state.upper():
        case "FINISHED":
            return RunStatus.SUCCEEDED
        case "FAILED":
            return RunStatus.CANCELLED if error_code in _CANCELLED else RunStatus.FAILED
    return RunStatus.RUNNING


def markers_of(
    text: str, source: str | None, client_tags: Sequence[str] = (), client_info: str = ""
) -> Markers:
    """A client tag may be `key=value`, and Airflow's hook sends its DAG and task as JSON info."""
    if source == OWN_TAG:
        return Markers(is_own=True)
    pairs = filter(None, map(_KEY_AND_VALUE.fullmatch, client_tags))
    tags = {pair[1].strip(): pair[2] for pair in pairs}
    markers = read_markers(text, tags, source)
    if "{" in client_info and not (markers.job or markers.dashboard):
        return read_markers(text, client_info, source)
    return markers


def with_markers(statement: Statement, markers: Markers, *, is_read: bool) -> Iterator[Record]:
    """The statement with its job and reader, after the dashboard that it feeds, if any."""
    if markers.is_own:
        yield Ignored("own_query")
        return
    if statement.status is RunStatus.RUNNING:
        yield Ignored("unfinished")
        return
    dashboard = markers.dashboard_asset() if is_read else None
    if dashboard and (dashboard.label or dashboard.url):
        yield dashboard
    yield statement._replace(
        job=markers.job,
        run_id=markers.run_id,
        reader=markers.reader,
        is_use=markers.is_use,
        target=dashboard.name if dashboard else None,
        target_kind=AssetKind.DASHBOARD if dashboard else None,
    )
