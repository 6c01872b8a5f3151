import pytest

from tests.cli.conftest import here
from tests.diff.repositories import Differ

__all__ = ["here"]


@pytest.fixture
def diff(here, tmp_path):
    return Differ(here, tmp_path)
