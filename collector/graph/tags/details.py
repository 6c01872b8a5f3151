"""An asset's detail with its tags and the descriptions that sources give."""

from collector.graph.permissions.transaction import Transaction
from collector.graph.replies.lineage import AssetDetail, Description
from collector.graph.tags.held import tags_of_assets
from collector.model.names import search_key
from collector.store.reads.annotations import collected_descriptions
from collector.store.reads.assets import AssetRow


def annotate(tx: Transaction, row: AssetRow, detail: AssetDetail) -> AssetDetail:
    """A tag on a column that no schema or statement names is listed with the table's."""
    held = tags_of_assets(tx, [row.id])
    columns = {search_key(column["name"]): column for column in detail["columns"]}
    columns |= {column["name"]: column for column in detail["columns"]}
    detail["tags_truncated"] = held["truncated"]
    for item in held["items"]:
        detail["tags"] += item["tags"]
        for name, tags in item["columns"].items():
            if column := columns.get(name) or columns.get(search_key(name)):
                column["tags"] += tags
            else:
                detail["tags"] += [{**tag, "field": tag["field"] or name} for tag in tags]
    for name, text, source in collected_descriptions(tx.db, row.key):
        if not tx.allowed(text):
            continue
        detail["descriptions"].append(Description(column=name or None, text=text, source=source))
        if described := columns.get(name) or columns.get(search_key(name)) if name else detail:
            described["description"] = described["description"] or text
    return detail
