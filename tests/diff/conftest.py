import pytest

from tests.diff.repositories import Differ


@pytest.fixture
def diff(here, tmp_path):
    return Differ(here, tmp_path)
