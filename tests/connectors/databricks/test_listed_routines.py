"""Routines from Unity Catalog."""

from tests.connectors.records import flows


def test_a_view_reads_through_a_table_function(databricks, collector):
    databricks.add_table("shop.raw.orders", ["amount"])
    name = {"catalog": "shop", "schema": "raw", "name": "scaled"}
    routine = {f"routine_{key}": value for key, value in name.items()} | {
        "specific_name": "scaled",
        "routine_type": "FUNCTION",
        "full_data_type": "(total INT)",
        "routine_definition": "select amount * factor from shop.raw.orders",
    }
    parameter = {f"specific_{key}": value for key, value in name.items()}
    parameter |= {"parameter_name": "factor", "full_data_type": "INT", "ordinal_position": 0}
    unnamed = parameter | {"parameter_name": None, "ordinal_position": 1}
    databricks.db.insert("information_schema_routines", [routine])
    databricks.db.insert("information_schema_parameters", [parameter, unnamed])
    databricks.add_view("shop.mart.big", ["total"], "select * from shop.raw.scaled(2, 3)")
    collector.sync()
    assert set(flows(collector, columns=True)) == {"raw.orders.amount > mart.big.total"}
