import json
import shlex
import shutil
from datetime import timedelta

import pytest

from collector.cli.commands import demo
from collector.model.times import utc_now
from collector.store.store import Store
from tests.commands import run_here
from tests.harness import edges

RAW = "CUSTOMERS ORDERS ORDER_ITEMS PRODUCTS PAYMENTS REFUNDS SHIPMENTS WEB_EVENTS AD_SPEND"
STAGED = "CUSTOMERS ORDERS ORDER_ITEMS PRODUCTS PAYMENTS REFUNDS AD_SPEND"
SOURCES = {
    **{f"RAW.{t}": f"@RAW.LANDING s3://shop-landing/exports/{t.lower()}" for t in RAW.split()},
    **{f"STAGING.STG_{table}": f"RAW.{table}" for table in STAGED.split()},
    "STAGING.STG_SESSIONS": "RAW.WEB_EVENTS",
    "MARTS.DIM_CUSTOMERS": "STAGING.STG_CUSTOMERS STAGING.COUNTRIES",
    "MARTS.DIM_PRODUCTS": "STAGING.STG_PRODUCTS",
    "MARTS.FCT_ORDERS": "STAGING.STG_ORDERS STAGING.STG_ORDER_ITEMS",
    "MARTS.FCT_PAYMENTS": "STAGING.STG_PAYMENTS MARKET_DATA.PUBLIC.FX_RATES",
    "MARTS.DAILY_REVENUE": "MARTS.FCT_PAYMENTS",
    "MARTS.PRODUCT_SALES": "STAGING.STG_ORDER_ITEMS MARTS.DIM_PRODUCTS",
    "MARTS.CUSTOMER_VALUE": "MARTS.DIM_CUSTOMERS MARTS.FCT_ORDERS MARTS.FCT_PAYMENTS",
    "MARTS.CHANNEL_COSTS": "STAGING.STG_AD_SPEND STAGING.STG_SESSIONS",
    "MARTS.CHURN_FEATURES": "MARTS.CUSTOMER_VALUE",
    "MARTS.SUBSCRIBERS": "RAW.WEB_EVENTS",
    "s3://mailer/subscribers": "MARTS.SUBSCRIBERS",
    "FINANCE.MONTHLY_CLOSE": "MARTS.DAILY_REVENUE STAGING.STG_REFUNDS",
    "FINANCE.OPEN_REFUNDS": "STAGING.STG_REFUNDS",
    "OPS.DELIVERY_TIMES": "RAW.SHIPMENTS",
    "project/deliveries": "OPS.DELIVERY_TIMES",
    "exposure.shop.revenue_overview": "MARTS.DAILY_REVENUE MARTS.PRODUCT_SALES",
}


def run(*args):
    return run_here(*args).stdout


def stored(file):
    with Store(f"sqlite:///{file}", create=False) as store:
        return {tuple(e.replace("SHOP.", "") for e in ends): v for ends, v in edges(store).items()}


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    """The folder in which a plain `lineage demo` ran, and what it printed."""
    folder = tmp_path_factory.mktemp("demo")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        return folder, run("demo")


@pytest.fixture
def folder(here, tmp_path):
    return tmp_path


def test_the_sample_gives_exactly_its_table_edges(shown):
    found = stored(shown[0] / "lineage.db")
    tables = {ends for ends, edge in found.items() if edge["transformation"] is None}
    assert tables == {(s, target) for target, sources in SOURCES.items() for s in sources.split()}
    assert not any(edge["superseded"] for edge in found.values())


@pytest.mark.parametrize(
    ("column", "sources", "transformation"),
    [
        ("STAGING.STG_ORDERS.COUPON_CODE", {"RAW.ORDERS.COUPON_CODE"}, "identity"),
        ("MARTS.DIM_PRODUCTS.UNIT_COST", {"STAGING.STG_PRODUCTS.UNIT_COST"}, "identity"),
        ("MARTS.FCT_ORDERS.ORDER_TOTAL", {"STAGING.STG_ORDER_ITEMS.LINE_TOTAL"}, "aggregation"),
        (
            "MARTS.FCT_PAYMENTS.AMOUNT_USD",
            {"STAGING.STG_PAYMENTS.AMOUNT", "MARKET_DATA.PUBLIC.FX_RATES.USD_RATE"},
            "transformation",
        ),
        (
            "FINANCE.MONTHLY_CLOSE.NET",
            {"MARTS.DAILY_REVENUE.REVENUE", "STAGING.STG_REFUNDS.AMOUNT"},
            "aggregation",
        ),
    ],
)
def test_columns_are_followed_through_stars_and_temp_tables(shown, column, sources, transformation):
    found = stored(shown[0] / "lineage.db")
    into = {source: e["transformation"] for (source, to), e in found.items() if to == column}
    assert into == dict.fromkeys(sources, transformation)


def test_the_sample_has_a_failed_load_and_a_model_that_never_ran(shown):
    found = stored(shown[0] / "lineage.db")
    assert [found["@RAW.LANDING", f"RAW.{t}"]["count"] for t in ("ORDERS", "PAYMENTS")] == [3, 2]
    assert not found["MARTS.CUSTOMER_VALUE", "MARTS.CHURN_FEATURES"]["observed"]
    assert found["MARTS.FCT_PAYMENTS", "MARTS.DAILY_REVENUE"]["origins"] == ["code", "collected"]


def test_a_short_name_means_a_table_before_the_file_that_is_named_after_it(shown, monkeypatch):
    monkeypatch.chdir(shown[0])
    assert run("upstream", "subscribers").startswith("SHOP.MARTS.SUBSCRIBERS\n")
    for path in (["s3://mailer/subscribers"], ["subscribers", "--namespace", "s3://mailer"]):
        assert run("upstream", *path).startswith("s3://mailer/subscribers ")


def test_the_demo_shows_a_columns_sources_a_break_a_tags_trail_and_an_unused_table(shown):
    report, tree, diff, tagged, unused = shown[1].split("$ lineage ")
    assert "90 statements and 19 dbt nodes" in report
    assert "SHOP.RAW.PAYMENTS.AMOUNT_CENTS" in tree
    assert "SHOP.MARTS.FCT_PAYMENTS (fct_payments.sql:2) needs" in diff
    assert "PAYLOAD.email -> SHOP.MARTS.SUBSCRIBERS.EMAIL -> s3://mailer/subscribers" in tagged
    assert "SHOP.MARTS.CHANNEL_COSTS" in unused


def test_the_samples_files_are_unpacked_over_nothing(folder):
    run("demo", "--unpack", "a/shop")
    edited = folder / "a/shop/sql/stg_payments.sql"
    edited.write_text("mine")

    assert "is not empty" in run_here("demo", "--unpack", "a/shop", status=2).stderr
    assert "cannot write" in run_here("demo", "--unpack", edited, status=2).stderr
    assert "nothing to --serve" in run_here("demo", "--unpack", "b", "--serve", status=2).stderr
    assert edited.read_text() == "mine"
    assert [path.name for path in folder.iterdir()] == ["a"]


def test_the_demo_ends_by_saying_how_to_open_the_viewer(shown):
    assert shown[1].endswith("  lineage demo --serve\n")


def test_every_question_that_it_suggests_has_an_answer(shown, monkeypatch):
    monkeypatch.chdir(shown[0])
    suggested = [line for line in shown[1].splitlines() if "  # " in line and "serve" not in line]
    answers = [run(*shlex.split(line, comments=True)[1:]) for line in suggested]
    assert len(answers) == 5
    assert "ingest.load_payments" in answers[0]
    assert "Revenue overview" in answers[1]


def test_running_it_again_on_a_later_day_changes_nothing(shown, folder, monkeypatch):
    def observed():
        return {
            ends: (edge["count"], edge["observed"] and edge["first_seen"], len(edge["evidence"]))
            for ends, edge in stored(folder / "lineage.db").items()
        }

    shutil.copy(shown[0] / "lineage.db", folder)
    before = observed()
    monkeypatch.setattr(demo, "utc_now", lambda: utc_now() + timedelta(days=5))
    again = json.loads(run("demo", "--format", "json"))["syncs"]
    assert [sync["edges"]["new"] for sync in again] == [0, 0]
    assert observed() == before


def test_the_sample_can_be_taken_out_again(shown, folder):
    shutil.copy(shown[0] / "lineage.db", folder)
    for source in ("demo-dbt", "demo-warehouse"):
        run("forget", "--source", source, "--yes")
    assert stored(folder / "lineage.db") == {}


@pytest.mark.slow
def test_the_sample_stays_out_of_a_store_with_real_lineage(folder):
    (folder / "load.sql").write_text("create table d.s.t as select 1 as a from d.s.u")
    run("sync", "--from", "load.sql", "--dialect", "snowflake")
    assert "--store sqlite:///lineage-demo.db" in run("demo")
    assert set(stored(folder / "lineage.db")) == {("D.S.U", "D.S.T")}
    assert stored(folder / "lineage-demo.db")


def test_a_store_that_is_asked_for_is_used(folder, monkeypatch):
    (folder / "lineage.yaml").write_text("store: sqlite:///real.db")
    monkeypatch.setenv("LINEAGE_STORE", "sqlite:///chosen.db")
    run("demo", "--format", "json")
    assert [file.name for file in folder.glob("*.db")] == ["chosen.db"]
