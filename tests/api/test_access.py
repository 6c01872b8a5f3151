import pytest

from collector.settings.schema import Settings
from collector.store.state.progress import is_enabled
from tests.api.calling import Api, copies

EDGE = {"source": {"name": "a", "namespace": "x"}, "target": {"name": "b", "namespace": "x"}}
ADMIN_ONLY = ("/tokens", "/tokens/{id}", "/sources/{name}", "/sources/{name}/sync")


def routes(api):
    for path, methods in api.app.openapi()["paths"].items():
        if path.startswith("/api/v1"):
            yield from ((method.upper(), path.removeprefix("/api/v1")) for method in methods)


def status(api, method, path, **options):
    return api.http.request(method, path.format(id=99, name="x"), **options).status_code


def test_every_route_demands_a_token_and_its_role(one_store):
    api = Api(one_store)
    api.sign_in("member")
    for method, path in routes(api):
        assert status(api, method, path, headers={"Authorization": ""}) == 401, path
        assert status(api, method, path, headers={"Authorization": "Bearer lin_x"}) == 401, path
        is_read = method == "GET" and path not in ADMIN_ONLY
        assert (status(api, method, path) != 403) == is_read, (method, path)
    api.sign_in("manager")
    for method, path in routes(api):
        assert (status(api, method, path) == 403) == (path in ADMIN_ONLY), (method, path)


def test_tokens_are_stored_hashed_and_revoking_the_last_does_not_reopen(empty_store):
    # Its own: closing a file that we have read drops this process's locks on it.
    one_store = empty_store("read")
    api = Api(one_store)
    assert api.get("me")["open"]
    made = api.post("tokens", role="admin", name="deploy")
    api.get("me", 401)

    api.http.headers["Authorization"] = f"bearer {made['token']}"
    assert api.get("me") == {"name": "deploy", "role": "admin", "patterns": [], "open": False}
    assert made["token"] not in api.http.get("tokens").text + api.http.get("changes").text
    for file in one_store.file.parent.glob("lineage.db*"):
        assert made["token"].encode() not in file.read_bytes()
    api.post("tokens", 422, role="admin", patterns=["DB.*"])
    api.post("tokens", 422, role="member", patterns=[" "])

    api.call("DELETE", f"tokens/{made['id']}", status=204)
    api.get("me", 401)
    Api(one_store).get("me", 401)


def test_without_tokens_the_host_is_checked_and_cross_site_writes_are_refused(one_store):
    api = Api(one_store, settings=Settings(server={"allowed_hosts": ["lineage.test"]}))
    for host in ("localhost:8080", "127.0.0.1", "[::1]:1", "LINEAGE.test:80"):
        assert status(api, "GET", "assets", headers={"Host": host}) == 200
    for host in ("other.test", "localhost.other.test", "other.test@localhost", "[", ""):
        assert status(api, "GET", "assets", headers={"Host": host}) == 403
    for headers in (
        {"Origin": "http://other.test"},
        {"Origin": "http://localhost:9"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert status(api, "POST", "edges", json=EDGE, headers=headers) == 403
    assert status(api, "POST", "edges", json=EDGE, headers={"Origin": "http://localhost"}) == 201


@pytest.mark.parametrize(
    "where", [{"settings": Settings(server={"host": "0.0.0.0"})}, {"client": "192.0.2.1"}]
)
def test_without_tokens_another_address_gets_only_health(one_store, where):
    api = Api(one_store, **where)
    assert "lineage token create" in api.get("assets", 401)["detail"]
    paths = ("", "openapi.json", "healthz", "readyz")
    assert [status(api, "GET", f"http://localhost/{p}") for p in paths] == [401, 401, 200, 200]
    api.sign_in("member")
    api.get("assets")


def test_an_admin_starts_syncs_and_switches_sources(api, store, warehouse):
    copies(warehouse, "a>b")
    warehouse.sync(store)
    assert "lineage run" in api.post("sources/prod/sync", 409)["detail"]

    started = []
    api = Api(store, start_sync=started.append)
    api.post("sources/prod/sync", 202)
    assert not api.call("PATCH", "sources/prod", {"enabled": False})["enabled"]
    api.post("sources/prod/sync", 409)
    api.call("PATCH", "sources/other", {"enabled": False}, 404)
    with store.reading() as db:
        assert (started, is_enabled(db, "prod")) == (["prod"], False)
    assert [c["action"] for c in api.get("changes")["items"]] == ["source_disabled", "sync_started"]


def test_bodies_are_limited_whether_or_not_they_state_their_length(one_store):
    api = Api(one_store)
    headers = {"Content-Type": "application/json"}
    for body in (b" " * (2**20 + 1), iter([b" " * 2**19] * 3)):
        reply = api.http.post("edges", content=body, headers=headers)
        assert (reply.status_code, reply.json()["detail"]) == (413, "the body is larger than 1 MiB")
    for body in (b"[" * 100_000, b"\xff\xfe{", b'{"source": {"name": "\\ud800"}, "\\ud800": 1}'):
        assert api.http.post("edges", content=body, headers=headers).status_code in (400, 422)


def test_a_store_that_fails_gives_503_without_its_address(one_store):
    api = Api(one_store)
    with one_store.writing() as db:
        db.connection.exec_driver_sql("DROP TABLE tokens")
    assert "lineage.db" not in api.get("assets", 503)["detail"]
    assert [status(api, "GET", f"http://localhost/{p}") for p in ("healthz", "readyz")] == [
        200,
        503,
    ]
