"""fakesnow with logins, grants, paging and faults. Runs in the environment `.venv-fakesnow`.

Prints its port, serves on loopback, and ends when its standard input closes.
"""

import asyncio
import base64
import gzip
import json
import os
import re
import socket
import sys
import threading
import uuid
import warnings
from importlib import import_module

import jwt
import pyarrow
import uvicorn
from fakesnow.arrow import to_ipc
from fakesnow.cursor import FakeSnowflakeCursor
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from tests.connectors.contract.standin import PAGE_ROWS, SECRET
from tests.connectors.snowflake.relations import RELATIONS, USAGE, Refusal, rewrite, type_of

# The package has a function of the same name as this module.
fakesnow = import_module("fakesnow.server")
duck = fakesnow.shared_fs.duck_conn
LIFETIMES = {"validityInSeconds": 3600, "masterValidityInSeconds": 14400}


class State:
    def __init__(self):
        self.faults = []
        self.public_key = None
        self.pages = {}
        self.stalls = []
        self.seen = {"strikes": 0, "queries": [], "logins": [], "other_paths": [], "pages": 0}

    def strike(self, text, at):
        """The first fault that applies to this text at this stage: login, query or page."""
        for fault in self.faults:
            if fault["at"] == at and fault["times"] and re.search(fault["match"], text, re.DOTALL):
                fault["times"] -= 1
                self.seen["strikes"] += 1
                return fault
        return None


state = State()
tags = {}


async def control(request):
    global state
    order = await request.json()
    if order.get("reset"):
        state = State()
        for name, columns in RELATIONS.items():
            typed = ", ".join(f'"{column}" {type_of(column)}' for column in columns.split())
            duck.execute(f"CREATE OR REPLACE TABLE {USAGE}.{name} ({typed})")
    if rows := order.get("rows"):
        duck.register("seed", pyarrow.Table.from_pylist(rows))
        duck.execute(f"INSERT INTO {USAGE}.{order['into']} BY NAME SELECT * FROM seed")
    if "sql" in order:
        duck.execute(order["sql"])
    if order.get("heal"):
        state.faults.clear()
    state.faults += order.get("faults", [])
    state.public_key = order.get("public_key", state.public_key)
    return JSONResponse(state.seen if order.get("look") else {})


async def body_of(request):
    body = await request.body()
    zipped = request.headers.get("content-encoding") == "gzip"
    return json.loads(gzip.decompress(body) if zipped else body)


async def ask_fakesnow(handler, request, body):
    async def receive():
        return {"type": "http.request", "body": json.dumps(body).encode()}

    headers = [pair for pair in request.scope["headers"] if pair[0] != b"content-encoding"]
    # fakesnow keeps its functions in the session's database.
    scope = {"headers": headers, "query_string": b"databaseName=SNOWFLAKE&schemaName=PUBLIC"}
    reply = await handler(Request(request.scope | scope, receive))
    return json.loads(reply.body)


def refuse(code, sql_state, message):
    data = {"errorCode": code, "sqlState": sql_state}
    return JSONResponse({"success": False, "code": code, "message": message, "data": data})


async def suffer(fault):
    if "status" in fault:
        return Response(status_code=fault["status"])
    if "code" in fault:
        return refuse(fault["code"], fault["state"], fault["message"])
    aborted = asyncio.Event()
    state.stalls.append(aborted)
    await aborted.wait()
    return refuse("000604", "57014", "SQL execution canceled")


def is_welcome(login):
    if login.get("AUTHENTICATOR") != "SNOWFLAKE_JWT":
        return SECRET in (login.get("TOKEN"), login.get("PASSWORD"))
    try:
        jwt.decode(login["TOKEN"], state.public_key or "", algorithms=["RS256"], leeway=60)
    except jwt.PyJWTError:
        return False
    return True


async def log_in(request):
    body = await body_of(request)
    login = body["data"]
    state.seen["logins"].append(login | dict(request.query_params))
    if fault := state.strike("", "login"):
        return await suffer(fault)
    if not is_welcome(login):
        return refuse("390144", "08001", "The credential is invalid.")
    reply = await ask_fakesnow(fakesnow.login_request, request, body)
    token, parameters = reply["data"]["token"], login["SESSION_PARAMETERS"]
    tags[token] = parameters.get("QUERY_TAG")
    reply["data"] |= {"masterToken": token, "sessionId": len(tags), **LIFETIMES}
    reply["data"]["sessionInfo"]["roleName"] = request.query_params.get("roleName", "READER")
    # As Snowflake does: the session's own value wins over the account's, which is on.
    telemetry = str(parameters.get("CLIENT_TELEMETRY_ENABLED", True)).lower() == "true"
    reply["data"]["parameters"].append({"name": "CLIENT_TELEMETRY_ENABLED", "value": telemetry})
    return JSONResponse(reply)


async def renew(request):
    token = fakesnow.to_token(request)
    data = {"sessionToken": token, "masterToken": token, "sessionId": 1}
    data |= {"validityInSecondsST": 3600, "validityInSecondsMT": 14400}
    return JSONResponse({"success": True, "data": data})


async def query(request):
    body = await body_of(request)
    sql, bound = body["sqlText"], body.get("bindings") or {}
    binds = [bound[str(position + 1)]["value"] for position in range(len(bound))]
    state.seen["queries"].append([sql, tags.get(fakesnow.to_token(request)), binds])
    if fault := state.strike(f"{sql} -- {binds}", "query"):
        return await suffer(fault)
    try:
        body["sqlText"] = rewrite(sql, binds)
    except Refusal as refusal:
        return refuse(refusal.code, refusal.state, refusal.message)
    reply = await ask_fakesnow(fakesnow.query_request, request, body)
    if not reply["success"]:
        absent = re.search(r'(?:column|column named|Column) "(\w+)"', reply["message"])
        if absent:
            return refuse("000904", "42000", f"invalid identifier '{absent[1]}'")
        return refuse("001003", "42000", reply["message"])
    split_into_pages(reply["data"], sql, request.base_url)
    return JSONResponse(reply)


def split_into_pages(data, sql, base_url):
    if data["total"] <= PAGE_ROWS:
        return
    rows = pyarrow.ipc.open_stream(base64.b64decode(data["rowsetBase64"])).read_all()
    first, *later = (rows.slice(start, PAGE_ROWS) for start in range(0, len(rows), PAGE_ROWS))
    data["rowsetBase64"] = base64.b64encode(to_ipc(first)).decode()
    data["chunks"], data["chunkHeaders"] = [], {"x-page": "1"}
    # This fault breaks every download of this one result, so that the driver gives up.
    doomed = state.strike(sql, "result") is not None
    for rows_of_page in later:
        key, content = uuid.uuid4().hex, to_ipc(rows_of_page).to_pybytes()
        state.pages[key] = (sql, content, doomed)
        sizes = {"uncompressedSize": len(content), "compressedSize": len(content)}
        url = f"{base_url}pages/{key}?signature={SECRET[::-1]}"
        data["chunks"].append({"url": url, "rowCount": len(rows_of_page), **sizes})


async def page(request):
    sql, content, doomed = state.pages[request.path_params["key"]]
    state.seen["pages"] += 1
    if not doomed and not state.strike(sql, "page"):
        return Response(content)

    async def half():
        yield content[: len(content) // 2]
        raise ConnectionAbortedError

    return StreamingResponse(half(), headers={"content-length": str(len(content))})


async def abort(_request):
    state.seen["cancelled"] = state.seen.get("cancelled", 0) + 1
    while state.stalls:
        state.stalls.pop().set()
    return JSONResponse({"success": True})


async def other(request):
    state.seen["other_paths"].append(request.url.path)
    return JSONResponse({"success": True})


def remember_translations():
    """fakesnow walks each query some eighty times, and the connector sends the same few."""
    translate, known = FakeSnowflakeCursor._transform, {}

    def remembered(cursor, expression, params):
        sql = expression.sql("snowflake")
        if not sql.startswith(("SELECT", "DESCRIBE")):
            return translate(cursor, expression, params)
        if sql not in known:
            known[sql] = translate(cursor, expression, params)
        return known[sql].copy()

    FakeSnowflakeCursor._transform = remembered


def end_with_parent():
    sys.stdin.read()
    os._exit(0)


def main():
    fakesnow.logger.setLevel("ERROR")
    warnings.simplefilter("ignore")
    remember_translations()
    duck.execute("SET GLOBAL autoinstall_known_extensions = false; SET GLOBAL threads = 1")
    fakesnow.shared_fs.connect("SNOWFLAKE", "ACCOUNT_USAGE")
    routes = {
        "/control": control,
        "/session/v1/login-request": log_in,
        "/session/token-request": renew,
        "/session": fakesnow.session,
        "/queries/v1/query-request": query,
        "/queries/v1/abort-request": abort,
        "/pages/{key}": page,
        "/{path:path}": other,
    }
    app = Starlette(routes=[Route(p, call, methods=["GET", "POST"]) for p, call in routes.items()])
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(listener.getsockname()[1], flush=True)
    threading.Thread(target=end_with_parent, daemon=True).start()
    uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_keep_alive=600)).run(
        [listener]
    )


if __name__ == "__main__":
    main()
