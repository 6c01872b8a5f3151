"""A made-up shop: three days of Snowflake history with its catalog, a dbt manifest and some SQL."""

import re
import shutil
from datetime import date, timedelta
from pathlib import Path

_LAST_DAY = date(2026, 3, 4)
# Each folder, and the one that it is copied from. `renamed` is `sql` after a change that breaks it.
_FOLDERS = {"warehouse": "warehouse", "dbt": "dbt", "sql": "sql", "renamed": "sql"}


def unpack(folder: Path, last_day: date) -> None:
    """Copies the sample into `folder`, with its history moved so that it ends on `last_day`."""
    for name, original in _FOLDERS.items():
        (folder / name).mkdir(parents=True)
        for file in Path(__file__).with_name(original).iterdir():
            shutil.copyfile(file, folder / name / file.name)
    history, shift = folder / "warehouse" / "history.csv", last_day - _LAST_DAY
    history.write_text(_shifted(history.read_text("utf-8"), shift), "utf-8")
    view = folder / "renamed" / "stg_payments.sql"
    view.write_text(view.read_text("utf-8").replace("as amount,", "as total,"), "utf-8")


def _shifted(text: str, shift: timedelta) -> str:
    return re.sub(r"\d{4}-\d\d-\d\d", lambda day: str(date.fromisoformat(day[0]) + shift), text)
