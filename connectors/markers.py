"""What tools say about themselves in a query's comments, tag or labels."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import orjson

from collector.model.plugin import Asset, AssetKind, AssetName, Job

# Our own queries carry this as their tag, or as the key of a label.
OWN_TAG = "lineage-collector"

# A read that names a dashboard has one of these in its text, its tag or a label's key.
DASHBOARD_CLUES = (
    "dashboard-luid",
    "workbook-luid",
    "dashboard_id",
    "dashboard_uuid",
    "looker_studio_report_id",
    "Hex query metadata",
    "sourceUrl",
)


class Markers(NamedTuple):
    job: Job | None = None
    run_id: str | None = None
    dashboard: AssetName | None = None
    dashboard_label: str | None = None
    dashboard_url: str | None = None
    is_own: bool = False

    def dashboard_asset(self) -> Asset | None:
        """The dashboard as a catalog entry, with its label and address."""
        if self.dashboard is None:
            return None
        return Asset(
            self.dashboard, AssetKind.DASHBOARD, label=self.dashboard_label, url=self.dashboard_url
        )


_NONE = Markers()
_OWN = Markers(is_own=True)
_LONGEST_COMMENT = 20_000
_LONGEST_VALUE = 500
_DATAFORM_ACTION = (
    "dataform_repository_id",
    "dataform_workflow_execution_action_id_schema",
    "dataform_workflow_execution_action_id_name",
)

_KEY = re.compile(r'_id"|uid"|sourceUrl"')
# Skips code and quoted text of all three dialects, up to and including the next comment.
_NEXT_COMMENT = re.compile(
    r"""(?: [^'"`$/\#-]++
          | '{3}(?!').*?'{3} | "{3}(?!").*?"{3} | \$\$.*?\$\$
          | '(?:[^'\\]++|\\.)*+' | "(?:[^"\\]++|\\.)*+" | `[^`]*+`
          | \$(?!\$) | -(?!-) | /(?![*/])
        )*+
        (?: /\*((?:[^*]++|\*(?!/))*+)\*/ | (?:--|//|\#)([^\n]*+) )""",
    re.VERBOSE | re.DOTALL,
)
_WEB_ADDRESS = re.compile(r"https?://[^\s/?#@]+(?:/[^\s?#]*)?(?=[?#]|$)")
_SIGMA_WORKBOOK = re.compile(r"https?://.*?/workbook/(?:([^/]+)-)?([0-9A-Za-z]{16,})(?=/|$)")

_Facts = tuple[tuple[str, str], ...]


def read_markers(text: str, tags: Mapping[str, str] | str | None = None) -> Markers:
    """The job, run and dashboard that a statement names. Anything else in it is passed over."""
    brace = text.find("{")
    commented = brace >= 0 and _KEY.search(text, brace) is not None
    if not commented and not tags:
        return _NONE
    facts = _tag_facts(tags) if tags else ()
    if commented:
        # Comments go last and win: labels are cut to 63 characters and lose their dots.
        for comment in _comments(text):
            facts += _json_facts(comment)
    return _interpret(facts) if facts else _NONE


def _comments(text: str) -> Iterator[str]:
    position = 0
    while found := _NEXT_COMMENT.match(text, position):
        position = found.end()
        comment = found[1] or found[2]
        if comment and "{" in comment and len(comment) <= _LONGEST_COMMENT:
            yield comment


def _tag_facts(tags: Mapping[str, str] | str) -> _Facts:
    if isinstance(tags, str):
        return ((OWN_TAG, ""),) if tags.strip() == OWN_TAG else _json_facts(tags)
    return tuple((key, _plain(value) or "") for key, value in tags.items())


@lru_cache(maxsize=4096)
def _json_facts(text: str) -> _Facts:
    """The keys and values of the JSON object in a comment or tag, and the words before it."""
    start = text.find("{")
    try:
        found = orjson.loads(text[start : text.rfind("}") + 1]) if start >= 0 else {}
    except orjson.JSONDecodeError:
        return ()
    facts: dict[str, str] = {}
    for key, value in found.items():
        if isinstance(value, dict) and key in ("tableau-query-origins", "node_meta", "meta"):
            facts = {k: plain for k, v in value.items() if (plain := _plain(v))} | facts
        elif plain := _plain(value):
            facts[key] = plain
    if tool := re.search(r"Looker|Hex|Metabase", text[: max(start, 0)]):
        facts["app"] = tool[0]
    return tuple(facts.items())


def _plain(value: object) -> str | None:
    if isinstance(value, bool) or not isinstance(value, str | int):
        return None
    text = str(value).strip()
    return text if len(text) <= _LONGEST_VALUE and text.isprintable() else None


@lru_cache(maxsize=4096)
def _interpret(pairs: _Facts) -> Markers:
    facts = dict(pairs)
    if OWN_TAG in facts or facts.get("app") == OWN_TAG:
        return _OWN
    job, run_id = _job(facts)
    return _dashboard(facts)._replace(job=job, run_id=run_id)


def _first(facts: Mapping[str, str], *keys: str) -> str | None:
    return next((facts[key] for key in keys if facts.get(key)), None)


def _job(facts: Mapping[str, str]) -> tuple[Job | None, str | None]:
    """The innermost job: a dbt model that Airflow started is the model."""
    owner = _first(facts, "owner", "dag_owner", "airflow-owner")
    node = facts.get("node_id", "")
    invocation = _first(facts, "invocation_id", "dbt_invocation_id")
    if node and (facts.get("app") == "dbt" or invocation or _is_dbt_id(node)):
        return Job(node, "dbt", owner=owner), invocation
    if action := [facts[key] for key in _DATAFORM_ACTION if facts.get(key)]:
        job = Job(".".join(action), "dataform", owner=owner)
        return job, _first(facts, "dataform_workflow_execution_id")
    if dag := _first(facts, "dag_id", "airflow_dag_id", "airflow-dag"):
        task = _first(facts, "task_id", "airflow_task_id", "airflow-task")
        run_id = _first(facts, "dag_run_id", "airflow_run_id", "run_id", "airflow-run")
        return Job(f"{dag}.{task}" if task else dag, "airflow", owner=owner), run_id
    if facts.get("data_source_id") == "scheduled_query" and facts.get("dts_config_id"):
        job = Job(f"scheduled_query.{facts['dts_config_id']}", "scheduled_query", owner=owner)
        return job, _first(facts, "dts_run_id")
    if job_id := facts.get("databricks_job_id"):
        label = _first(facts, "databricks_job_name")
        job = Job(f"job.{job_id}", "databricks_job", label=label, owner=owner)
        return job, _first(facts, "databricks_job_run_id", "databricks_run_id")
    return None, None


def _is_dbt_id(node: str) -> bool:
    return node.startswith(("model.", "snapshot.", "seed.", "test.", "operation."))


def _dashboard(facts: Mapping[str, str]) -> Markers:
    app = facts.get("app", "").lower()
    label = _first(facts, "dashboard_name", "dashboard_title", "project_name")
    if luid := facts.get("dashboard-luid"):
        return _on("tableau", f"dashboard/{luid}")
    if luid := facts.get("workbook-luid"):
        return _on("tableau", f"workbook/{luid}")
    if report := facts.get("looker_studio_report_id"):
        url = f"https://lookerstudio.google.com/reporting/{report}"
        return _on("looker-studio", f"report/{report}", url=url)
    # Looker's usual context names a user and a history entry, which is no dashboard.
    if number := facts.get("looker-context-dashboard_id"):
        return _on("looker", f"dashboard/{number}")
    if app in ("looker", "metabase", "superset") and (number := facts.get("dashboard_id")):
        return _on(app, f"dashboard/{number}", label, facts.get("dashboard_url"))
    if uuid := facts.get("dashboard_uuid"):
        return _on("lightdash", f"dashboard/{uuid}", label)
    # Cells that someone is still editing are exploration, and an edge from them would stay.
    if app == "hex" and facts.get("project_id") and facts.get("context") != "LOGIC_VIEW":
        url = facts.get("project_url", "").partition("/draft/")[0]
        return _on("hex", f"project/{facts['project_id']}", label, url)
    sigma = _SIGMA_WORKBOOK.match(facts.get("sourceUrl", "").partition("?")[0])
    if sigma and sigma[1] != "Exploration":
        title = sigma[1].replace("-", " ") if sigma[1] else None
        return _on("sigma", f"workbook/{sigma[2]}", title, sigma[0])
    return _NONE


def _on(tool: str, name: str, label: str | None = None, url: str | None = None) -> Markers:
    address = _WEB_ADDRESS.match(url or "")
    return Markers(
        dashboard=AssetName(name, tool),
        dashboard_label=label,
        dashboard_url=address[0] if address else None,
    )
