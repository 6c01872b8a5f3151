"""The tags and descriptions that a store holds, as text."""

from sqlalchemy import text

_ROWS = """SELECT lower(a.name), lower(n.column_name), n.{0} FROM annotations n
    JOIN assets a ON a.key = n.asset_key WHERE n.{0} IS NOT NULL"""


def stored(store, what="tag"):
    """Such as "orders.email: pii", without the database and schema."""
    with store.reading() as db:
        rows = db.execute(text(_ROWS.format(what))).all()
    return {f"{name.split('.')[-1]}{column and '.'}{column}: {said}" for name, column, said in rows}


def notice(report):
    [message] = [n["message"] for n in report["notices"] if n["code"] == "tags_not_read"]
    return message
