from tests.api.fixtures import one_store  # noqa: F401
