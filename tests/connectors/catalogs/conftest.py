import pytest

from collector.store.store import Store
from tests.conftest import copy_over
from tests.connectors.catalogs.standins import CATALOGS
from tests.harness import Warehouse, sync_configured


@pytest.fixture(params=CATALOGS, ids=lambda kind: kind.__name__.lower())
def catalog(request):
    with request.param.serving() as served:
        yield served


@pytest.fixture(scope="session")
def _shop_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("catalogs") / "shop.db"
    snowflake = Warehouse()
    snowflake.table("shop.raw.orders", "id amount")
    snowflake.table("shop.mart.daily", "id total")
    snowflake.table("shop.mart.weekly", "id total")
    bigquery = Warehouse("bigquery", "lake", "bigquery")
    bigquery.table("acme.Web.PageViews", "userId")
    databricks = Warehouse("databricks", "lab", "unitycatalog://dbc-1.example")
    databricks.table("main.ml.features", "UserId")
    with Store(f"sqlite:///{path}") as store:
        for warehouse in snowflake, bigquery, databricks:
            warehouse.sync(store)
    return path


@pytest.fixture
def shop(_shop_file, empty_store):
    """A store that lists the tables of three warehouses, and has no edges."""
    store = empty_store("shop")
    copy_over(_shop_file, store.file)
    return store


@pytest.fixture
def sync(shop):
    return lambda catalog, **more: sync_configured(shop, "imported", catalog.keys(**more))
