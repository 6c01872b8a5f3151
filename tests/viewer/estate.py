"""The store that the browser tests look at, built through real syncs.

raw_orders ─▶ orders ─▶ daily ─▶ monthly ─▶ board
vendor rates ─────────▶   ├────▶ daily_view
legacy (superseded) ──▶   └────▶ Revenue (a dashboard)
"""

from itertools import pairwise

from collector.graph.editing.edits import report_quality
from collector.graph.editing.tags import set_tag
from collector.graph.names import Named
from collector.graph.permissions.access import Access
from collector.graph.permissions.transaction import Caller
from collector.model.names import AssetKind, AssetName
from collector.model.plugin import Description, Reader, ReaderKind, Snapshot, Tag
from collector.model.records import Asset, Job, RunStatus
from tests.harness import Warehouse, at

NOW = at(days=20)
HOSTILE = "<img src=x onerror=alert(1)>&amp;"
LONG = "A_VERY_LONG_NAME_" * 8 + "END"
READERS = 300
WIDE_COLUMNS = 300
REGIONS = ("EMEA", "APAC")
CHAIN = ("LANDING", "CLEANED", "SUBSCRIPTIONS", "ENRICHED", "SESSIONS", "FUNNEL", "COHORTS", "KPIS")

LOAD = Job("load_orders", "airflow", owner="ingest", url="https://airflow.example/load_orders")
DAILY = Job("build_daily", "dbt", owner="finance")
MONTHLY = Job("close_month", "airflow", owner="finance")
BUILD_DAILY = """create or replace table daily as
select o.day, o.customer as buyer, sum(o.amount * r.rate) as total
from orders o join vendor.fx.rates r on r.day = o.day
where o.status = 'paid' group by 1, 2"""


class Annotated(Warehouse):
    def feeds(self):
        yield from super().feeds()
        members = self.named("members")
        said = [
            Tag(members, None, "tier", "gold"),
            Description(members, None, "One row for each member."),
            Description(members, "MAIL", f"Where we write to. {HOSTILE}"),
            Description(self.named("clicks"), "V.plan", "What they pay for."),
        ]
        yield Snapshot("TAGS", lambda _: said)


def build(store):
    warehouse = Annotated()
    for add in (_shop, _hub, _wide, _awkward, _twins, _chain, _members):
        add(warehouse)
    warehouse.sync(store)
    with Caller(store, Access("checker"), lambda: NOW).changing() as tx:
        report_quality(tx, Named("DB.S.ORDERS"), 3, "nulls", None, "CUSTOMER is null in 3 rows")
        report_quality(tx, Named("DB.S.MONTHLY"), 0, "nulls", None, None)
        for name in ("members.mail", "clicks.v.user.mail"):
            set_tag(tx, Named(name), "personal", "added")
        set_tag(tx, Named("hub.id"), "widespread", "added")


def _shop(warehouse):
    for name in ("raw_orders", "orders"):
        warehouse.table(name, "id:NUMBER day:DATE customer:TEXT amount:NUMBER status:TEXT")
    warehouse.table("daily", "day:DATE buyer:TEXT total:NUMBER")
    for name in ("legacy", "monthly", "board"):
        warehouse.table(name, "total:NUMBER")
    for name in ("audit", "lonely", "other.s.lonely"):
        warehouse.table(name, "id:NUMBER")
    warehouse.view("daily_view", "select day, total from daily")
    revenue = AssetName("revenue", "looker")
    warehouse.tables["revenue"] = Asset(revenue, AssetKind.DASHBOARD, label="Revenue")

    warehouse.ran("create or replace table daily as select total from legacy", at(days=1))
    for day in range(10, 20):
        load = "insert into orders select * from raw_orders"
        failure = {"status": RunStatus.FAILED, "error": "disk full"} if day == 19 else {}
        warehouse.ran(load, at(days=day, hours=1), job=LOAD, run_id=f"load-{day}", **failure)
        warehouse.ran(BUILD_DAILY, at(days=day, hours=2), job=DAILY, run_id=f"daily-{day}")
        if day < 16:
            close = "insert into monthly select sum(total) from daily"
            warehouse.ran(close, at(days=day, hours=3), job=MONTHLY, run_id=f"close-{day}")
    warehouse.ran("insert into board select total from monthly")
    warehouse.ran("insert into audit select id from orders")
    warehouse.ran("select day, total from daily", target=revenue, target_kind=AssetKind.DASHBOARD)
    warehouse.ran("insert into daily selekt ((")


def _hub(warehouse):
    warehouse.table("hub", "id")
    for number in range(READERS):
        warehouse.table(f"db.readers.r{number}", "id")
        warehouse.ran(f"insert into db.readers.r{number} select id from hub")
    warehouse.table("summit", "id")
    warehouse.table("spur", "id")
    for number in range(12):
        warehouse.ran(f"insert into summit select id from db.readers.r{number}")
    warehouse.ran("insert into db.readers.r11 select id from spur")


def _wide(warehouse):
    warehouse.table("wide", " ".join(f"c{number}:NUMBER" for number in range(WIDE_COLUMNS)))
    warehouse.table("narrow", "last_one")
    warehouse.ran(f"insert into narrow select c{WIDE_COLUMNS - 1} from wide")


def _twins(warehouse):
    """Names that differ only in the middle, one with a slash, and one in another script."""
    columns = [f"net_revenue_after_returns_{r}_in_reporting_currency_total" for r in REGIONS]
    warehouse.table('"売上"', " ".join(columns))
    names = [f"fct_orders_{region}_daily_snapshot" for region in REGIONS]
    names += [f"{'prefix_' * 5}{region}{'_suffix' * 5}" for region in REGIONS]
    for name in (*names, '"IN/OUT"'):
        warehouse.table(name, "total")
        warehouse.ran(f'insert into {name} select {columns[0]} from "売上"')


def _chain(warehouse):
    """Eight tables in a row, of which the second is a view. The sixth also feeds the third."""
    for name in CHAIN[:1] + CHAIN[2:]:
        warehouse.table(name, "id")
    warehouse.view("cleaned", "select id from landing")
    warehouse.table("campaigns", "id")
    for source, target in (*pairwise(CHAIN[1:]), ("funnel", "subscriptions")):
        warehouse.ran(f"insert into {target} select id from {source}")
    warehouse.ran("insert into sessions select id from campaigns")


def _members(warehouse):
    """Two origins of one tag, with fields, a window, a file and readers."""
    warehouse.table("members", "nr:NUMBER mail:TEXT born:DATE")
    warehouse.table("clicks", "nr:NUMBER v:VARIANT")
    for text in (
        "create table contacts as select nr, mail from members",
        "create table digests as select md5(mail) as digest from contacts",
        "create table tally as select count(digest) as n from digests",
        "create table ranked as select rank() over (order by born) as place from members",
        "create table senders as select v:user.mail as sender from clicks",
        "create table plans as select v:plan as plan from clicks",
        "create table kept as select v as payload from clicks",
        "copy into 's3://out/mailing/' from (select mail from contacts) file_format=(type=parquet)",
    ):
        warehouse.ran(text)
    for day in (12, 12, 12, 15):
        warehouse.ran("select mail from contacts", at(days=day), user="ANN")
    looker = Reader(ReaderKind.TOOL, "Looker", None)
    warehouse.ran("select nr from contacts", at(days=18), reader=looker)


def _awkward(warehouse):
    """Names that are long or look like markup, in a cycle."""
    warehouse.table(f'"{HOSTILE}"', "<B>X</B>")
    warehouse.table(f"db.{LONG}.{LONG}", LONG)
    trap = Job("<script>alert(2)</script>", "airflow", url="javascript:alert(3)")
    into_long = f'insert into db.{LONG}.{LONG} select upper("<B>X</B>") from "{HOSTILE}"'
    warehouse.ran(into_long, job=trap)
    warehouse.ran(f'insert into "{HOSTILE}" select {LONG} from db.{LONG}.{LONG}')
