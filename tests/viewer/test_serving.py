import re
import signal
import subprocess
import sys

import httpx
import pytest
from fastapi.testclient import TestClient

from collector.api import viewer
from collector.api.app import create_app
from collector.store.store import Store


@pytest.fixture
def built(tmp_path, monkeypatch):
    monkeypatch.setattr(viewer, "BUILT", tmp_path / "built")
    return tmp_path / "built"


@pytest.fixture
def client(tmp_path):
    with Store(f"sqlite:///{tmp_path / 'lineage.db'}") as store:
        yield TestClient(create_app(store), "http://localhost", client=("127.0.0.1", 1))


def test_without_a_build_the_page_says_what_to_install(built, client):
    page = client.get("/?asset=x")
    assert page.headers["content-type"].startswith("text/html")
    assert "Install Node.js" in page.text
    assert client.get("/static/index.js").status_code == 404
    assert client.get("/api/v1/assets").json()["items"] == []


def test_only_the_built_files_are_served_and_under_a_policy(built, client):
    (built / "static").mkdir(parents=True)
    (built / "index.html").write_text("<p>page")
    (built / "static" / "index-1.js").write_text("run()")

    page = client.get("/")
    assert (page.text, page.headers["cache-control"]) == ("<p>page", "no-cache")
    policy = dict(
        rule.split(" ", 1) for rule in page.headers["content-security-policy"].split("; ")
    )
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'"}
    for encoding in ("gzip", "identity"):
        script = client.get("/static/index-1.js", headers={"Accept-Encoding": encoding})
        assert script.text == "run()"
        assert script.headers["content-type"].startswith("text/javascript")
        assert script.headers.get("content-encoding", "identity") == encoding
    for name in ("..%2Findex.html", "%2E%2E", "*", "%00"):
        assert client.get(f"/static/{name}").status_code == 404


@pytest.mark.slow
def test_the_demo_serves_a_graph_at_the_address_that_it_prints(tmp_path):
    command = [sys.executable, "-m", "collector", "demo", "--serve", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as demo:
        try:
            said = next(line for line in demo.stdout if line.startswith("The viewer is at"))
            address, view = re.search(r"(http://127.0.0.1:\d+)/(\S*)", said).groups()
            assert "<title>Lineage</title>" in httpx.get(f"{address}/{view}", timeout=60).text
            assert httpx.get(f"{address}/api/v1/graph{view}", timeout=60).json()["edges"]
        finally:
            demo.send_signal(signal.SIGINT)
