"""Nested schemas, and dotted names in column lineage."""

import pytest

from tests.openlineage.making import column, columns, dataset, event

DEVICE = {"name": "device", "type": "struct", "fields": [{"name": "os", "type": "string"}]}
SKU = {"name": "_element", "type": "struct", "fields": [{"name": "sku", "type": "string"}]}
SCHEMA = {"fields": [DEVICE, {"name": "items", "type": "array", "fields": [SKU]}]}


def copied(source, field, namespace):
    return {**column(f"{source}.x", "DIRECT/IDENTITY", namespace=namespace), "field": field}


def traced(api, name):
    places = api.get("trace", column=name)["places"]
    return [f"{place['asset']['name'][-1]}.{place['column']}".lower() for place in places]


def test_a_nested_schema_gives_the_fields_of_its_columns(api, send):
    send(api.store, event([dataset("a", schema=SCHEMA)], ["b"]))

    assert [(c["type"], c["fields"]) for c in api.asset("a")["columns"]] == [
        ("struct<os string>", ["DEVICE.os"]),
        ("array<struct<sku string>>", ["ITEMS.sku"]),
    ]


@pytest.mark.parametrize("namespace", ["bigquery", "kafka://broker"])
@pytest.mark.parametrize("is_described", [False, True])
def test_a_dotted_name_is_followed_as_a_field(api, send, namespace, is_described):
    def step(source, target, **made):
        lineage = columns(**{name: copied(source, f, namespace) for name, f in made.items()})
        described = {"schema": SCHEMA} if is_described else {}
        inputs = [dataset(source, namespace, **described)]
        outputs = [dataset(target, namespace, columnLineage=lineage)]
        return event(inputs, outputs, job=target, run=ord(target))

    send(api.store, event([dataset("b", namespace, schema=SCHEMA)][:is_described], run=1))
    send(api.store, step("a", "b", device="device"), step("b", "c", os="device.os"))

    assert traced(api, "a.device.os") == ["a.device.os", "b.device.os", "c.os"]
    assert traced(api, "a.device.model") == ["a.device.model", "b.device.model"]
