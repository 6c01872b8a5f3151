"""What tools say about themselves in a query's comments, tag or labels."""

import re
import string
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import orjson

from collector.model.plugin import Asset, AssetKind, AssetName, Job, Reader
from connectors.bi_tools import TOOL_CLUES, first, is_check, sender

# Our own queries carry this as their tag, or as the key of a label.
OWN_TAG = "lineage-collector"
OWN_COMMENT = f'/* {{"app": "{OWN_TAG}"}} */'

# A read that names a dashboard has one of these in its text, its tag or a label's key.
DASHBOARD_CLUES = (
    "dashboard-luid",
    "workbook-luid",
    "dashboard_id",
    "dashboard_uuid",
    "looker_studio_report_id",
    "Hex query metadata",
    "sourceUrl",
    "dashboardId",
    "dashboardID",
    "/reports/",
)


class Markers(NamedTuple):
    job: Job | None = None
    run_id: str | None = None
    dashboard: AssetName | None = None
    dashboard_label: str | None = None
    dashboard_url: str | None = None
    is_own: bool = False
    # The BI tool that sent it, when it names no dashboard.
    reader: Reader | None = None
    # A test of dbt or of a quality checker.
    is_check: bool = False

    @property
    def is_use(self) -> bool:
        """Whether what the statement reads is a sign that someone needs it."""
        return not (self.is_own or self.is_check)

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
_SHORT_ENDING = 120
_DATAFORM_ACTION = (
    "dataform_repository_id",
    "dataform_workflow_execution_action_id_schema",
    "dataform_workflow_execution_action_id_name",
)
_DAG = ("dag_id", "airflow_dag_id", "airflow-dag")
_JOB_KEYS = frozenset({"node_id", *_DATAFORM_ACTION, *_DAG, "dts_config_id", "databricks_job_id"})

# The words with which a tool signs a comment. A person's note may start with a tool's name too.
_SIGNATURE = re.compile(
    r"""\s*(?: (Looker)\ Query\ Context | (Hex)\ query\ metadata | (Sigma)\ \S{1,8}\ ?(?=\{)
             | (Metabase)(?:::|\s*$) | (?:/\*\s*)?partner:\ "(metabase)"
             | "(tableau)-query-origins" | --(ELEMENTARY)-METADATA--
             | (Looker|Hex|Metabase|Sigma|Superset)\W*(?=\{)
             | ((?i:great.?expectations|monte.?carlo|soda(?:.?core)?))\W*(?=\{|$) )""",
    re.VERBOSE,
)
_METABASE_PAIR = re.compile(r"\b(userID|dashboardID): (\d+)")
# The aliases that dbt and Great Expectations give to the results of their tests.
_CHECK_ALIAS = re.compile(
    r"\)\s*dbt_internal_test\s*(?:;|/\*|--|$)"
    r'|AS ["`](?:table\.row_count|column_values\.[\w.]+\.unexpected_count)["`]'
)
_CHECK_WORDS = ("dbt_internal_test", "table.row_count", ".unexpected_count")
_NESTED = ("tableau-query-origins", "node_meta", "meta")
# These differ on every run, so they would only defeat the cache.
_PER_RUN = frozenset(
    {"history_slug", "history_id", "request-id", "queryHash", "trace_id", "ActivityId"}
)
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

_AFTER_SLASH = re.compile("/[*/]")
_LOWER_CASE = bytes(range(256)).lower()
_NO_LETTERS = bytes(set(range(256)) - set(string.ascii_letters.encode()))

_Facts = tuple[tuple[str, str], ...]


def _letters(text: str) -> bytes:
    return text.encode("ascii", "ignore").translate(_LOWER_CASE, _NO_LETTERS)


def _any_of(words: Iterable[bytes]) -> re.Pattern[bytes]:
    """Grouped by their first letters, which makes the search three times as fast."""
    groups = groupby(sorted(set(words)), key=lambda word: word[:1])
    choices = (b"%b(?:%b)" % (start, b"|".join(w[1:] for w in own)) for start, own in groups)
    return re.compile(b"|".join(choices))


_CLUE = _any_of(map(_letters, (OWN_TAG, *_JOB_KEYS, *TOOL_CLUES)))
_remembered_search = lru_cache(maxsize=1024)(_CLUE.search)


def read_markers(
    text: str, tags: Mapping[str, str] | str | None = None, client: str | None = None
) -> Markers:
    """The job, run, dashboard or tool that a statement names. Anything else is passed over.

    `client` is the program that sent it, where the warehouse records one.
    """
    markers = _NONE
    # Comments mostly end a text, and a short end is searched faster than they are found.
    ending = _from_first_comment(text)
    comments = _comments(text) if len(ending) > _SHORT_ENDING else None
    marks = ending if comments is None else " ".join(comments)
    if tags or client:
        marks = f"{marks} {tags} {client}"
    if marks and _may_name_anything(marks):
        facts: _Facts = (("client_application", client),) if client else ()
        if tags:
            facts += _tag_facts(tags)
        # Comments go last and win: labels are cut to 63 characters and lose their dots.
        for comment in _comments(text) if comments is None else comments:
            facts += _comment_facts(comment)
        markers = _interpret(facts)
    for word in _CHECK_WORDS:
        if word in text and _CHECK_ALIAS.search(text):
            return markers._replace(is_check=True)
    return markers


def _from_first_comment(text: str) -> str:
    """The text from the first sign that may open a comment, even if it stands in a string."""
    # One character is found several times as fast as two, and far faster than a pattern.
    dashes = text.find("--") if "-" in text else -1
    slash = _AFTER_SLASH.search(text, text.find("/")) if "/" in text else None
    start = slash.start() if slash else len(text)
    if 0 <= dashes < start:
        start = dashes
    return text[min(start, text.find("#")) if "#" in text else start :]


def _may_name_anything(marks: str) -> bool:
    """A quick test. Many comments name nothing, and differ on each run only in their digits."""
    search = _CLUE.search if len(marks) > _SHORT_ENDING else _remembered_search
    return "\\u" in marks or search(_letters(marks)) is not None


def _comments(text: str) -> list[str]:
    comments, position = [], 0
    while position < len(text) and (found := _NEXT_COMMENT.match(text, position)):
        position = found.end()
        comment = found[1] or found[2]
        if comment and len(comment) <= _LONGEST_COMMENT:
            comments.append(comment)
    return comments


def _tag_facts(tags: Mapping[str, str] | str) -> _Facts:
    if not isinstance(tags, str):
        return tuple((key, _plain(value) or "") for key, value in tags.items())
    if "{" in tags:
        return _comment_facts(tags)
    return ((OWN_TAG, ""),) if tags.strip() == OWN_TAG else (("application", tags),)


@lru_cache(maxsize=4096)
def _comment_facts(text: str) -> _Facts:
    """The keys and values in a comment or tag, with the tool that signed it as `app`."""
    facts = _json_facts(text) if "{" in text else {}
    if signed := _SIGNATURE.match(text):
        facts["app"] = signed[signed.lastindex or 0]
        facts.update(_METABASE_PAIR.findall(text.rpartition("Metabase::")[2]))
    return tuple(facts.items())


def _json_facts(text: str) -> dict[str, str]:
    try:
        found = orjson.loads(text[text.find("{") : text.rfind("}") + 1])
    except orjson.JSONDecodeError:
        return {}
    facts: dict[str, str] = {}
    for key, value in found.items():
        if isinstance(value, dict) and key in _NESTED:
            facts = {k: plain for k, v in value.items() if (plain := _plain(v))} | facts
            facts[key] = ""
        elif value is True:
            facts[key] = ""
        elif key not in _PER_RUN and (plain := _plain(value)):
            facts[key] = plain
    return facts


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
    found = sender(facts)
    if isinstance(found, Asset):
        return Markers(job, run_id, found.name, found.label, found.url, is_check=is_check(facts))
    return Markers(job, run_id, reader=found, is_check=is_check(facts))


def _job(facts: Mapping[str, str]) -> tuple[Job | None, str | None]:
    """The innermost job: a dbt model that Airflow started is the model."""
    if _JOB_KEYS.isdisjoint(facts):
        return None, None
    owner = first(facts, "owner", "dag_owner", "airflow-owner")
    node = facts.get("node_id", "")
    invocation = first(facts, "invocation_id", "dbt_invocation_id")
    if node and (facts.get("app") == "dbt" or invocation or _is_dbt_id(node)):
        return Job(node, "dbt", owner=owner), invocation
    if action := [facts[key] for key in _DATAFORM_ACTION if facts.get(key)]:
        job = Job(".".join(action), "dataform", owner=owner)
        return job, first(facts, "dataform_workflow_execution_id")
    if dag := first(facts, *_DAG):
        task = first(facts, "task_id", "airflow_task_id", "airflow-task")
        run_id = first(facts, "dag_run_id", "airflow_run_id", "run_id", "airflow-run")
        return Job(f"{dag}.{task}" if task else dag, "airflow", owner=owner), run_id
    if facts.get("data_source_id") == "scheduled_query" and facts.get("dts_config_id"):
        job = Job(f"scheduled_query.{facts['dts_config_id']}", "scheduled_query", owner=owner)
        return job, first(facts, "dts_run_id")
    if job_id := facts.get("databricks_job_id"):
        label = first(facts, "databricks_job_name")
        job = Job(f"job.{job_id}", "databricks_job", label=label, owner=owner)
        return job, first(facts, "databricks_job_run_id", "databricks_run_id")
    return None, None


def _is_dbt_id(node: str) -> bool:
    return node.startswith(("model.", "snapshot.", "seed.", "test.", "operation."))
