"""Stand-ins start when a test first needs them, and serve the rest of the run."""

from contextlib import ExitStack
from functools import cache
from importlib import import_module
from pathlib import Path

import certifi
import pytest

from tests.connectors.contract.syncing import Collector, dead_end_proxy


@pytest.fixture(scope="session")
def start_stand_in():
    with ExitStack() as stack:
        yield cache(
            lambda kind: stack.enter_context(
                import_module(f"tests.connectors.{kind}.contract").serve()
            )
        )


@pytest.fixture
def warehouse_type(request):
    """That of the test's folder."""
    return request.path.parent.name


@pytest.fixture
def stand_in(start_stand_in, warehouse_type):
    running = start_stand_in(warehouse_type)
    running.reset()
    with dead_end_proxy():
        yield running


@pytest.fixture
def bigquery(stand_in):
    return stand_in


@pytest.fixture
def databricks(stand_in):
    return stand_in


@pytest.fixture(scope="session")
def _one_authority(tmp_path_factory):
    file = tmp_path_factory.mktemp("certificates") / "authority.pem"
    first, end, _ = Path(certifi.where()).read_text().partition("-----END CERTIFICATE-----\n")
    file.write_text(first + end)
    return file


@pytest.fixture(autouse=True)
def _few_authorities(_one_authority, monkeypatch):
    """Each client loads the system's certificates, which takes longer than most tests."""
    monkeypatch.setenv("SSL_CERT_FILE", str(_one_authority))


@pytest.fixture
def collector(stand_in, empty_store):
    return Collector(empty_store("collected"), stand_in.settings())
