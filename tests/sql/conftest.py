import pytest


@pytest.fixture(params=["a tenth", pytest.param("the rest", marks=pytest.mark.slow)])
def share(request):
    """Splits a long loop in two: `make test` takes every tenth item, and the rest are slow."""
    is_quick = request.param == "a tenth"
    return lambda items: [item for n, item in enumerate(items) if (n % 10 == 0) == is_quick]
