from contextlib import nullcontext

import pytest

from collector.workers.workers import Workers
from tests.api.fixtures import one_store  # noqa: F401
from tests.commands import run_here
from tests.harness import workers


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Like `lineage`, but in this process and on the shared workers, which costs far less."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Workers, "configured", lambda *_, **__: nullcontext(workers()))
    return run_here
