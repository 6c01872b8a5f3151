"""The store's format. Each file in `versions` is one step, named `<revision>_<subject>.py`."""

from pathlib import Path

from sqlalchemy import inspect

from collector.model.errors import LineageError
from collector.store.db import Db

_FOLDER = Path(__file__).parent
NEW_SQLITE_STORE = _FOLDER / "new_sqlite_store.sql"


def revisions() -> list[str]:
    return sorted(file.name.partition("_")[0] for file in _FOLDER.glob("versions/[0-9]*.py"))


def is_current(db: Db, label: str) -> bool:
    """Asks without Alembic, whose import would slow down every command."""
    if not inspect(db.connection).has_table("alembic_version"):
        return False
    found = db.connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    known = revisions()
    if found is not None and found not in known:
        raise LineageError(
            f"store {label} has format {found}, which is newer than this version reads "
            f"({known[-1]}); upgrade lineage-collector"
        )
    return found == known[-1]


def upgrade(db: Db) -> None:
    if db.is_postgres or inspect(db.connection).get_table_names():
        migrate(db)
        return
    # A new SQLite store is made for each demo and diff, and loading Alembic takes most of the time.
    for statement in NEW_SQLITE_STORE.read_text().split(";\n")[:-1]:
        db.connection.exec_driver_sql(statement)


def migrate(db: Db) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db.connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    command.upgrade(config, "head")
