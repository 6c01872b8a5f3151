"""BigQuery's REST API, as far as the driver uses it. Queries run in DuckDB."""

import json
import re
import time
from collections import Counter
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlsplit

import duckdb
import sqlglot
from sqlglot import exp

from collector.model.times import to_micros
from tests.connectors.bigquery.views import VIEWS
from tests.connectors.contract.standin import PAGE_ROWS, SECRET
from tests.connectors.serving import Database, json_reply

HOLD_OVERRUN_SECONDS = 0.3
STATUSES = {"accessDenied": 403, "rateLimitExceeded": 403, "quotaExceeded": 403, "notFound": 404}
TYPES = {"varchar": "STRING", "timestamp with time zone": "TIMESTAMP", "struct": "RECORD"}


class Refusal(Exception):
    def __init__(self, reason, message="refused", status=None):
        self.error = {"reason": reason, "message": message}
        self.status = status or STATUSES.get(reason, 400)


@dataclass
class Trouble:
    """Strikes `times` requests whose SQL or path holds `where`.

    `what` is a Refusal, a Refusal of the job after it started (`late`), or one of expire, cut,
    stall and lose (the job starts, and the answer that says so is lost).
    """

    where: str
    what: Refusal | str
    times: float = float("inf")
    late: bool = False


@dataclass
class Job:
    reference: dict
    fields: list = field(default_factory=list)
    rows: list = field(default_factory=list)
    trouble: Trouble | None = None
    done_at: float = 0

    def is_running(self):
        return self.done_at > time.monotonic() or bool(
            self.trouble and self.trouble.what == "stall"
        )


class Server:
    def __init__(self):
        self.db = Database({name: {**view, "_location": "VARCHAR"} for name, view in VIEWS.items()})
        self.reset()

    def reset(self):
        self.db.reset()
        self.tokens = {SECRET}
        self.refuses_logins = False
        self.troubles, self.struck = [], 0
        self.received, self.dry_runs, self.cancelled, self.calls = [], [], [], Counter()
        self.query_seconds, self.bytes_scanned = 0, 0
        self.projects = []
        # The Data Catalog API's taxonomies and policy tags, by name.
        self.taxonomies = {}
        self.jobs, self.configurations, self.datasets, self.links = {}, {}, {}, []

    def answer(self, request):
        url = urlsplit(request.path)
        path, query = unquote(url.path), dict(parse_qsl(url.query))
        if path == "/token":
            return self._new_token()
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        try:
            if self.refuses_logins or token not in self.tokens:
                self.struck += self.refuses_logins
                raise Refusal("authError", "Invalid Credentials", 401)
            return self._route(path, query, json.loads(request.body or "{}"))
        except Refusal as refusal:
            error = {"code": refusal.status, "message": refusal.error["message"]}
            return json_reply({"error": {**error, "errors": [refusal.error]}}, refusal.status)

    def _new_token(self):
        self.calls["token"] += 1
        if self.refuses_logins:
            self.struck += 1
            return json_reply({"error": "invalid_grant"}, 400)
        token = f"{SECRET}-{self.calls['token']}"
        self.tokens.add(token)
        return json_reply({"access_token": token, "expires_in": 3600})

    def _route(self, path, query, body):
        if path.endswith(":searchLinks"):
            return self._search_links(path, body)
        if "/taxonomies/" in path:
            self._strike(path)
            if path.removeprefix("/v1/") not in self.taxonomies:
                raise Refusal("notFound", path)
            return json_reply(self.taxonomies[path.removeprefix("/v1/")])
        if path.endswith("/projects"):
            return self._list_projects(path)
        _, _, _, _, project, collection, *rest = path.split("/")
        match collection, rest:
            case "queries", []:
                # jobs.query answers when the job is done, or else just after `timeoutMs`.
                job = self._start(project, f"own_{len(self.received)}", body)
                if job.done_at > time.monotonic():
                    time.sleep(body.get("timeoutMs", 10_000) / 1000 + HOLD_OVERRUN_SECONDS)
                return self._page(job, 0)
            case "jobs", []:
                return self._insert(project, body)
            case "queries", [job]:
                return self._page(self.jobs[job], int(query.get("pageToken", 0)))
            case "jobs", [job, "cancel"]:
                self.calls["cancel"] += 1
                if job not in self.jobs:
                    raise Refusal("notFound", f"Not found: Job {job}")
                self.cancelled.append(job)
                return json_reply({"job": self._own_job(self.jobs[job])})
            case "jobs", [job] if job in self.jobs:
                self._strike("poll ")
                return json_reply(self._own_job(self.jobs[job]))
            case "jobs", [job]:
                return self._users_job(path, project, job, query["location"])
            case "datasets", []:
                return self._list_datasets(path, project)
        raise Refusal("notFound", path)

    def _strike(self, subject):
        trouble = next((t for t in self.troubles if t.times and t.where in subject), None)
        if trouble is None:
            return None
        trouble.times -= 1
        self.struck += 1
        if trouble.what == "expire":
            self.tokens.clear()
            raise Refusal("authError", "Invalid Credentials", 401)
        if isinstance(trouble.what, Refusal) and not trouble.late:
            raise trouble.what
        return trouble

    def _insert(self, project, resource):
        configuration, reference = resource["configuration"], resource["jobReference"]
        body = {**configuration, **configuration["query"], "location": reference["location"]}
        job = self._start(project, reference["jobId"], body)
        answer = self._own_job(job)
        if body.get("dryRun"):
            answer["statistics"] = {"query": {"totalBytesProcessed": str(self.bytes_scanned)}}
        is_lost = job.trouble is not None and job.trouble.what == "lose"
        return json_reply(answer)._replace(cut=is_lost)

    def _list_projects(self, path):
        self._strike(f"list {path}")
        listed = [
            {
                "id": name,
                "numericId": "1",
                "friendlyName": name,
                "projectReference": {"projectId": name},
            }
            for name in self.projects
        ]
        return json_reply({"projects": listed})

    def _start(self, project, name, body):
        (self.dry_runs if body.get("dryRun") else self.received).append(body)
        job = Job({"projectId": project, "jobId": name, "location": body["location"]})
        job.trouble = self._strike(body["query"])
        try:
            columns, rows = self.db.run(translate(body))
        except duckdb.BinderException as error:
            missing = re.search(r'Referenced column "(\w+)" not found', str(error))
            message = f"Unrecognized name: {missing[1]}" if missing else str(error)
            raise Refusal("invalidQuery", message) from None
        except (duckdb.Error, sqlglot.ParseError) as error:
            raise Refusal("invalidQuery", str(error)) from None
        job.fields = [describe(*column) for column in columns]
        job.rows = [encode_record(row, job.fields) for row in rows]
        job.done_at = time.monotonic() + self.query_seconds
        self.jobs[name] = job
        return job

    def _page(self, job, start):
        trouble = job.trouble.what if job.trouble else None
        if job.is_running() or isinstance(trouble, Refusal):
            time.sleep(0.05)
            return json_reply({"jobReference": job.reference, "jobComplete": False})
        page = {
            "jobReference": job.reference,
            "jobComplete": True,
            "schema": {"fields": job.fields},
            "totalRows": str(len(job.rows)),
            "rows": job.rows[start : start + PAGE_ROWS],
        }
        if start + PAGE_ROWS < len(job.rows):
            page["pageToken"] = str(start + PAGE_ROWS)
        is_struck = trouble == "cut" and (start > 0 or "pageToken" not in page)
        return json_reply(page)._replace(cut=is_struck)

    def _own_job(self, job):
        trouble = job.trouble.what if job.trouble else None
        status = {"state": "RUNNING" if job.is_running() else "DONE"}
        if isinstance(trouble, Refusal):
            status |= {"errorResult": trouble.error, "errors": [trouble.error]}
        return {"jobReference": job.reference, "status": status, "configuration": {"query": {}}}

    def _users_job(self, path, project, job, location):
        self.calls["jobs.get"] += 1
        self._strike(path)
        configuration = self.configurations.get((project, location.lower(), job))
        if configuration is None:
            raise Refusal("notFound", f"Not found: Job {project}:{job}")
        reference = {"projectId": project, "jobId": job, "location": location}
        return json_reply(
            {"jobReference": reference, "status": {"state": "DONE"}, "configuration": configuration}
        )

    def _list_datasets(self, path, project):
        self._strike(path)
        listed = [
            {"datasetReference": {"projectId": owner, "datasetId": name}, "location": place.upper()}
            for (owner, name), place in self.datasets.items()
            if owner == project
        ]
        return json_reply({"datasets": listed})

    def _search_links(self, path, body):
        self.calls["searchLinks"] += 1
        self._strike(path)
        wanted = body["targets"]["entities"] if "targets" in body else [body["target"]]
        if len(wanted) > 20:
            raise Refusal("invalid", "at most 20 entities")
        found = [link for link in self.links if link["target"] in wanted]
        start = int(body.get("pageToken") or 0)
        end = start + min(body.get("pageSize", 10), 100)
        token = str(end) if end < len(found) else ""
        return json_reply({"links": found[start:end], "nextPageToken": token})


def translate(body):
    parameters = {p["name"]: p["parameterValue"] for p in body.get("queryParameters", ())}

    def swap(node):
        if isinstance(node, exp.Parameter):
            value = parameters[node.name]
            if "arrayValues" in value:
                return exp.convert([item["value"] for item in value["arrayValues"]])
            return exp.cast(exp.convert(value["value"]), "timestamptz")
        if isinstance(node, exp.Table) and node.name.startswith("INFORMATION_SCHEMA."):
            return view_of(node, body["location"].lower())
        return node

    return sqlglot.parse_one(body["query"], "bigquery").transform(swap).sql("duckdb")


def view_of(table, location):
    """The rows of one project, and of one region or dataset."""
    view = table.name.partition(".")[2]
    listed = "routine" if view == "ROUTINES" else "table"
    where = {
        "_location": location,
        "project_id" if view == "JOBS" else f"{listed}_catalog": table.catalog,
    }
    if not table.db.startswith("region-"):
        where[f"{listed}_schema"] = table.db
    elif table.db != f"region-{location}":
        raise Refusal("notFound", f"Not found: {table.db} in location {location}")
    rows = exp.select("*").from_(view)
    rows = rows.where(*(exp.column(name).eq(value) for name, value in where.items()))
    return rows.subquery(table.alias if table.alias.isidentifier() else view)


def describe(name, kind, mode="NULLABLE"):
    if kind.id == "list":
        return describe(name, kind.child, "REPEATED")
    described = {"name": name, "type": TYPES.get(kind.id, "INTEGER"), "mode": mode}
    if kind.id == "struct":
        described["fields"] = [describe(*child) for child in kind.children]
    return described


def encode_record(values, fields):
    return {"f": [{"v": encode(*pair)} for pair in zip(values, fields, strict=True)]}


def encode(value, described):
    if described["mode"] == "REPEATED":
        return [{"v": encode(item, {**described, "mode": "NULLABLE"})} for item in value or ()]
    if value is None:
        return None
    if described["type"] == "RECORD":
        return encode_record(value.values(), described["fields"])
    return str(to_micros(value) if described["type"] == "TIMESTAMP" else value)
