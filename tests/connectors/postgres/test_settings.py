"""What needs no server: the URL, the log's zones, and the splitting of a message."""

from datetime import UTC, datetime

import pytest
from pydantic import ValidationError

from connectors.postgres import PostgresConnector
from connectors.postgres.log.times import log_time
from connectors.postgres.settings import PostgresSettings
from connectors.postgres.sql import split


@pytest.mark.parametrize(
    ("url", "namespace"),
    [
        ("postgresql://me:p%40ss@DB.example/app", "postgres://db.example:5432"),
        ("postgresql+psycopg://me@[::1]:6432/app?password=p%40ss", "postgres://[::1]:6432"),
        ("postgres://me:p%40ss@/app?host=/run/postgresql", "postgres://localhost:5432"),
    ],
)
def test_the_url_gives_the_namespace_and_loses_its_password(url, namespace):
    settings = PostgresSettings(url=url)
    info = PostgresConnector(settings).info
    assert (info.namespace, info.database) == (namespace, "app")
    assert settings.password.get_secret_value() == "p@ss"
    assert "40ss" not in repr(settings)


@pytest.mark.parametrize(
    "url",
    ["db/app", "mysql://db/app", "postgresql://db", "postgresql://a,b/app", "postgres://a:x/b"],
)
def test_a_wrong_url_is_refused_with_an_example(url):
    with pytest.raises(ValidationError, match="such as postgresql://"):
        PostgresSettings(url=url)


@pytest.mark.parametrize(
    ("began", "logged", "hour"),
    [
        ("2026-10-24 17:30:00 IST", "2026-10-25 07:30:00.000 IST", 2),
        ("2026-10-24 13:00:00 IST", "2026-10-25 01:00:00.000 IST", 0),
        ("2026-10-24 09:00:00 -03", "2026-10-25 02:00:00.000 -03", 5),
        ("2026-10-24 14:00:00 CEST", "2026-10-25 02:00:00.000 CEST", 0),
        ("2026-10-24 14:00:00 CEST", "2026-10-25 02:00:00.000 CET", 1),
    ],
)
def test_an_abbreviation_means_what_the_session_shows(began, logged, hour):
    session = f"{int(datetime(2026, 10, 24, 12, tzinfo=UTC).timestamp()):x}.1"
    assert log_time(logged, session, began) == datetime(2026, 10, 25, hour, tzinfo=UTC)


@pytest.mark.parametrize(
    "first",
    [
        r"""SELECT ';', E'\';', ";", $a$;$$;$a$ /* ; /* ; */ ; */""",
        "SELECT 1 -- ;\n",
        "CREATE RULE r AS ON INSERT TO t DO (NOTIFY a; NOTIFY b)",
        "CREATE PROCEDURE p() BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; SELECT 2; END",
    ],
)
def test_a_message_is_split_only_between_statements(first):
    assert [sql.text for sql in split(f"{first};; END")] == [f"{first};", "END"]
