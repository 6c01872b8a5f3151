import pytest

from tests.api.calling import Api
from tests.api.fixtures import command, one_store, store  # noqa: F401


@pytest.fixture
def api(store):  # noqa: F811
    return Api(store)
