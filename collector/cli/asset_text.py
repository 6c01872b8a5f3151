"""Search results and an asset's detail, for people."""

from collections.abc import Sequence

from collector.cli.lineage_text import dotted
from collector.cli.terminal import Table, print_tables, say, say_wrapped
from collector.graph.permissions.transaction import Paging, Transaction
from collector.graph.questions.search import search_all
from collector.graph.replies.lineage import Asset, AssetDetail, Column, HeldTag, Job, Node, Page
from collector.graph.words import counted, listed
from collector.model.names import search_key
from collector.store.reads.assets import Search

_MOST_OTHERS = 10


def print_matches(
    tx: Transaction, search: Search, assets: Page[Asset], *, is_first_page: bool
) -> None:
    """The first page also has a few of the columns, jobs and tags that match."""
    rows = [(a["label"], _kind(a), a["owner"] or "-", a["namespace"]) for a in assets["items"]]
    more = assets["next"] and f"More match: add --cursor {assets['next']}."
    tables: list[Table] = [(("NAME", "KIND", "OWNER", "NAMESPACE"), rows, more)]
    if search.text and is_first_page:
        found = search_all(tx, search, Paging(0, _MOST_OTHERS))
        columns, jobs, tags = found["columns"], found["jobs"], found["tags"]
        more = columns["next"] and "More columns match: --column NAME lists their tables."
        names = [(dotted(c["asset"]["label"], c["column"]),) for c in columns["items"]]
        places = [(t["tag"], dotted(t["asset"]["label"], t["column"])) for t in tags["items"]]
        tables += [
            (("COLUMN",), names, more),
            _jobs("JOB", jobs["items"], jobs["next"] and "More jobs match."),
            (("TAG", "SET ON"), places, tags["next"] and "`lineage tagged TAG` lists more."),
        ]
    if not print_tables(tables):
        say("Nothing matches. Try a part of the name, or `lineage search` alone to list all.")


def print_asset(asset: AssetDetail, column: str | None) -> None:
    """With `column`, the other columns are left out."""
    say(f"{asset['label']}  ({_kind(asset)})")
    latest = next(iter(asset["schema_versions"]), None)
    facts = {
        "name": asset["name"] if asset["name"] not in asset["label"] else None,
        "namespace": asset["namespace"],
        "description": asset["description"],
        "tags": _tags(asset["tags"]) + " (and maybe more)" * asset["tags_truncated"],
        "owner": asset["owner"] or "unowned",
        "sources": listed(asset["sources"], 20),
        "address": asset["url"],
        "last observed": asset["last_observed"],
        "schema": latest and f"version {latest['version']}, since {latest['at']}",
    }
    for name, value in facts.items():
        if value:
            say_wrapped(" ".join(value.split()), f"  {name:<14}", " " * 16)
    say()
    columns = [c for c in asset["columns"] if column is None or _is_within(column, c["name"])]
    columns.sort(key=lambda each: (each["position"] is None, each["position"]))
    checks = [
        (c["checker"], f"{c['anomalies']:,}", c["checked_at"], c["detail"] or "")
        for c in asset["checks"]
    ]
    more_jobs = asset["jobs_left_out"] + sum(
        len(jobs[_MOST_OTHERS:]) for jobs in (asset["written_by"], asset["read_by"])
    )
    tables: list[Table] = [
        (("COLUMN", "TYPE", "UPSTREAM", "DOWNSTREAM"), list(map(_column, columns)), None),
        (("COLUMN", "TAGS", "DESCRIPTION"), _annotated(asset, columns), None),
        _jobs("WRITTEN BY", asset["written_by"][:_MOST_OTHERS]),
        _jobs("READ BY", asset["read_by"][:_MOST_OTHERS]),
        (("CHECK", "ANOMALIES", "CHECKED", "DETAIL"), checks, None),
    ]
    if not print_tables(tables):
        say("No columns, jobs or checks are known.")
    if more_jobs:
        say()
        say(f"Not shown: {counted(more_jobs, 'older job')}.")


def _kind(node: Node) -> str:
    return node["kind"].replace("_", " ") + ", external" * node["external"]


def _is_within(asked: str, column: str) -> bool:
    """A field such as `device.os` belongs with its column, and a column with its fields."""
    shorter, longer = sorted((f"{search_key(asked)}.", f"{search_key(column)}."), key=len)
    return longer.startswith(shorter)


def _column(column: Column) -> tuple[str, ...]:
    kind = "(removed)" if column["removed"] else column["type"] or "-"
    return column["name"], kind, str(column["upstream"]), str(column["downstream"])


def _annotated(asset: AssetDetail, columns: Sequence[Column]) -> list[tuple[str, ...]]:
    """The columns that have a tag or a description, and their fields that have a description."""
    rows = []
    for column in columns:
        name, said = column["name"], column["description"] or ""
        if column["tags"] or said:
            rows.append((name, _tags(column["tags"]), said))
        rows += [
            (field, "", each["text"])
            for each in asset["descriptions"]
            if search_key(field := each["column"] or "").startswith(f"{search_key(name)}.")
        ]
    return [tuple(" ".join(cell.split()) for cell in row) for row in rows]


def _tags(tags: Sequence[HeldTag]) -> str:
    def shown(tag: HeldTag) -> str:
        notes = filter(None, (tag["field"], None if tag["how"] == "origin" else tag["how"]))
        return f"{tag['tag']} ({', '.join(notes)})".removesuffix(" ()")

    return ", ".join(map(shown, tags))


def _jobs(heading: str, jobs: Sequence[Job], remark: str | None = None) -> Table:
    rows = [(job["label"], job["kind"], _last_run(job)) for job in jobs]
    return (heading, "KIND", "LAST RUN"), rows, remark


def _last_run(job: Job) -> str:
    run = job["last_run"]
    return f"{run['status']} {run['started_at']}" + ", overdue" * job["overdue"] if run else "-"
