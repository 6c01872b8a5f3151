"""What the server's logging settings leave out."""

from collections.abc import Iterator

from collector.model.plugin import Notice
from connectors.postgres import queries
from connectors.postgres.catalog import options_of
from connectors.postgres.server import Server

WRITE_LOGS = (
    "set logging_collector = on and log_destination = 'jsonlog' (or 'csvlog'), restart the "
    "server, and give its log_directory as `logs`"
)
LOG_STATEMENTS = "set log_min_duration_statement = 0, for the database or for its roles"


class LogSetup:
    def __init__(self, server: Server) -> None:
        self._own = {row["name"]: row["setting"] for row in server.rows(queries.LOG_SETTINGS)}
        roles = server.each_database(queries.LIST_ROLE_SETTINGS)
        self._of_roles = [options_of(row["settings"]) for _, row in roles]

    def notices(self) -> Iterator[Notice]:
        if not any(map(_logs_everything, [self._own, *self._of_roles])):
            yield Notice(
                "partial_log",
                "The server does not log every statement, so reads, calls, SET search_path and "
                f"ROLLBACK may be missing: {LOG_STATEMENTS}.",
            )
        language = self._own.get("lc_messages", "")
        if language and not language.lower().startswith(("c.", "en", "posix")) and language != "C":
            yield Notice(
                "translated_log",
                f"lc_messages is {language}, and only English records are read: set it to 'C'.",
            )


def _logs_everything(settings: dict[str, str]) -> bool:
    threshold = settings.get("log_min_duration_statement", "").removesuffix("ms")
    return threshold == "0" or settings.get("log_statement") == "all"
