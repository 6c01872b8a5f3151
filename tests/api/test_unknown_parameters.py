import pytest

from collector.api.unknown_parameters import HEADER
from tests.api.calling import Api, copies


@pytest.mark.parametrize(
    ("address", "status", "named"),
    [
        ("impact?asset=a&dept=1&dept=2&colum=id", 200, "dept, colum"),
        ("impact?aset=a", 422, "aset"),
        ("export?formt=csv", 200, "formt"),
        ("assets?a%0D%0Ab=1&%C3%A9=1", 200, "a%0D%0Ab, %C3%A9"),
        ("assets?" + "&".join("abcdefghijkl"), 200, "a, b, c, d, e, f, g, h, i, j"),
        ("assets?type=table&q=a&limit=5", 200, None),
        ("graph?asset=a&observed=true&origin=code&upstream=2", 200, None),
    ],
)
def test_a_misspelt_parameter_is_named_in_a_header(one_store, warehouse, address, status, named):
    copies(warehouse, "a>b")
    warehouse.sync(one_store)

    reply = Api(one_store).http.get(address)

    assert (reply.status_code, reply.headers.get(HEADER)) == (status, named)
