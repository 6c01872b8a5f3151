"""Which dashboard, BI tool or quality checker the keys and values of a query's marks name."""

import re
from collections.abc import Mapping
from functools import lru_cache

from collector.model.plugin import Asset, AssetKind, AssetName, Reader, ReaderKind

Facts = Mapping[str, str]

# Each is also the namespace of the tool's dashboards.
_TITLES = {
    "looker-studio": "Looker Studio",
    "looker": "Looker",
    "tableau": "Tableau",
    "power-bi": "Power BI",
    "metabase": "Metabase",
    "superset": "Superset",
    "mode": "Mode",
    "sigma": "Sigma",
    "hex": "Hex",
    "lightdash": "Lightdash",
}
# The start of a key that only one tool writes.
_OWN_KEYS = {
    "looker_studio_": "looker-studio",
    "looker-context-": "looker",
    "tableau-query-origins": "tableau",
    "workbook-luid": "tableau",
    "dashboard-luid": "tableau",
    "PowerQuery": "power-bi",
    "@@powerbi_": "power-bi",
    "dashboard_uuid": "lightdash",
}
_OWN_KEY_STARTS = tuple(_OWN_KEYS)
# Keys whose value may be a program's name.
_PROGRAM_KEYS = ("app", "application", "client", "requestor", "tool", "client_application")
_USER_KEYS = (
    *("email", "user_email", "username", "user", "user_id", "userId", "userID", "user-id"),
    *("optional_user_id", "looker-context-user_id", "user-luid", "user_uuid"),
)
_TOOL = re.compile(
    rf"(?:apache|microsoft)?({'|'.join(tool.replace('-', '') for tool in _TITLES)})"
    r"(?:desktop|server|cloud|online|prep|service|premium|computing|analytics|\d.*)?"
)
_CHECKERS = (
    *("greatexpectations", "montecarlo", "soda", "elementary", "anomalo", "bigeye", "metaplane"),
    *("datafold", "sifflet", "gx"),
)
_CHECKER = re.compile(
    rf"(?:{'|'.join(_CHECKERS)})"
    r"(?:core|sql|library|scan|cloud|agent|data|oss|monitors?|checks?)?\d*|dbttests?"
)
_DBT_CHECKS = ("test.", "unit_test.", "source.")
_WEB_ADDRESS = re.compile(r"https://[^\s/?#@]+(?:/[^\s?#]*)?(?=[?#]|$)")
_SIGMA_DOCUMENT = re.compile(
    r"https?://.*?/(workbook|data-model)/(?:([^/]+)-)?([0-9A-Za-z]{16,})(?=/|$)"
)
_MODE_SITE = re.compile(r"https?://(?:[\w-]+\.)*(?:modeanalytics|mode)\.com/")
_MODE_REPORT = re.compile(rf"{_MODE_SITE.pattern}(?:editor/)?[^/?#]+/reports/(\w+)")

# Marks that name a tool or a checker hold one of these, in some case and punctuation.
TOOL_CLUES = (*_TITLES, *_OWN_KEYS, *_CHECKERS, "url", "dbt", "node_id")


def first(facts: Facts, *keys: str) -> str | None:
    for key in keys:
        if value := facts.get(key):
            return value
    return None


def _programs(facts: Facts) -> list[str]:
    return [_program(facts[key]) for key in _PROGRAM_KEYS if key in facts]


@lru_cache(maxsize=1024)
def _program(name: str) -> str:
    """`Power BI`, `PowerBI` and `power_bi` are one name."""
    return re.sub(r"[\W_]", "", name.lower())


def is_check(facts: Facts) -> bool:
    """Whether a test of dbt or a quality checker sent the query."""
    # A label has underscores for the dots.
    node = facts.get("node_id", "")
    if node.startswith(_DBT_CHECKS) or (facts.get("app") == "dbt" and node.startswith("test_")):
        return True
    if facts.get("app") == "dbt" and facts.get("node_resource_type") == "test":
        return True
    return any(map(_CHECKER.fullmatch, _programs(facts)))


def _tool(facts: Facts) -> str | None:
    for key in facts:
        if key.startswith(_OWN_KEY_STARTS):
            return next(tool for start, tool in _OWN_KEYS.items() if key.startswith(start))
    if "url" in facts and _MODE_SITE.match(facts["url"]):
        return "mode"
    if "sourceUrl" in facts and _SIGMA_DOCUMENT.match(facts["sourceUrl"].partition("?")[0]):
        return "sigma"
    for program in _programs(facts):
        if found := _TOOL.fullmatch(program):
            return next(tool for tool in _TITLES if tool.replace("-", "") == found[1])
    return None


def sender(facts: Facts) -> Asset | Reader | None:
    """The dashboard, or else the tool with its user."""
    tool = _tool(facts)
    if tool is None:
        return None
    return _dashboard(tool, facts) or Reader(
        ReaderKind.TOOL, _TITLES[tool], first(facts, *_USER_KEYS)
    )


def _dashboard(tool: str, facts: Facts) -> Asset | None:
    def named(name: str, label: str | None = None, url: str | None = None) -> Asset:
        address = _WEB_ADDRESS.match(url or "")
        link = address[0] if address else None
        return Asset(AssetName(name, tool), AssetKind.DASHBOARD, label=label, url=link)

    label = first(facts, "dashboard_name", "dashboard_title", "project_name")
    match tool:
        case "tableau" if luid := facts.get("dashboard-luid"):
            return named(f"dashboard/{luid}")
        case "tableau" if luid := facts.get("workbook-luid"):
            return named(f"workbook/{luid}")
        case "looker-studio" if report := facts.get("looker_studio_report_id"):
            url = f"https://lookerstudio.google.com/reporting/{report}"
            return named(f"report/{report}", url=url)
        # Looker's usual context names a user and a history entry, which is no dashboard.
        case "looker" | "metabase" | "superset" if number := first(
            facts, "dashboard_id", "dashboardId", "dashboardID", "looker-context-dashboard_id"
        ):
            return named(f"dashboard/{number}", label, facts.get("dashboard_url"))
        case "lightdash" if uuid := facts.get("dashboard_uuid"):
            return named(f"dashboard/{uuid}", label)
        case "mode" if link := _MODE_REPORT.match(facts.get("url", "")):
            return named(f"report/{link[1]}", url=link[0])
        # Cells that someone is still editing are exploration, and an edge from them would stay.
        case "hex" if facts.get("project_id") and facts.get("context") != "LOGIC_VIEW":
            url = facts.get("project_url", "").partition("/draft/")[0]
            return named(f"project/{facts['project_id']}", label, url)
        case "sigma":
            link = _SIGMA_DOCUMENT.match(facts.get("sourceUrl", "").partition("?")[0])
            if link and link[2] != "Exploration":
                title = link[2].replace("-", " ") if link[2] else None
                return named(f"{link[1]}/{link[3]}", title, link[0])
    return None
