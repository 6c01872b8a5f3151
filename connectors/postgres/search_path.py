"""A session's search path. No log record holds it, so it is followed from SET to SET."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from collector.model.plugin import AssetName
from connectors.postgres.sql import POSTGRES, Sql, unquoted

SearchPath: TypeAlias = tuple[str, ...]

_USER = "$user"
_BUILT_IN: SearchPath = (_USER, "public")
_ELEMENT = re.compile(r'"(?:[^"]|"")*"|[^\s,]+')
_PARAMETER = re.compile(r"(\$\d+) = ('(?:[^']|'')*'|NULL)")
_SHORT_NAME = re.compile(r'(?i)\b(?:from|join|into|update)\s+("[^"]+"|\w++)(?!\.)')
_TRUE = ("true", "t", "on")


def path_of(setting: str) -> SearchPath:
    """For the setting's text, such as `"$user", public`."""
    return tuple(POSTGRES.typed(part) for part in _ELEMENT.findall(setting) if part != '""')


@dataclass(slots=True)
class DatabasePaths:
    # What a role's sessions begin with. None stands for any other role.
    by_role: Mapping[str | None, SearchPath] = field(default_factory=dict)
    # The schemas that a catalog lists, or None without one.
    listed: set[str] | None = None
    # Those that the log shows being created or dropped, and whether they are there.
    logged: dict[str, bool] = field(default_factory=dict)
    # The schemas in which a catalog lists each table's name.
    homes: Mapping[str, list[str]] = field(default_factory=dict)
    # Names that the log shows to be temporary, or dropped or moved since.
    defined: set[str] = field(default_factory=set)

    def starting(self, role: str) -> SearchPath:
        return self.by_role.get(role, self.by_role.get(None, _BUILT_IN))

    def schemas(self, path: SearchPath, role: str) -> SearchPath:
        """Those of the path that exist. If none does today, they must have been dropped since."""
        named = [schema for schema in path if not schema.startswith("pg_")]
        present = (role if s == _USER else s for s in named if self._has(s, role))
        return tuple(dict.fromkeys(present)) or tuple(s for s in named if s != _USER)

    def is_off_path(self, sql: Sql, schemas: SearchPath) -> bool:
        """Whether it found a table that these schemas lack, so that its path was another."""
        for name in map(POSTGRES.typed, _SHORT_NAME.findall(sql.text)):
            homes = self.homes.get(name)
            is_elsewhere = homes and name not in self.defined and set(homes).isdisjoint(schemas)
            if is_elsewhere and sql.names_table(name):
                return True
        return False

    def sole_tables(self, sql: Sql, database: str) -> tuple[AssetName, ...]:
        """For each word, the table that it must mean under any path."""
        found = (
            (word, self.homes.get(word, ())) for word in dict.fromkeys(map(unquoted, sql.words))
        )
        return tuple(
            POSTGRES.table(database, *homes, word) for word, homes in found if len(homes) == 1
        )

    def _has(self, schema: str, role: str) -> bool:
        name = role if schema == _USER else schema
        return self.logged.get(
            name, schema != _USER if self.listed is None else name in self.listed
        )


class PathSettings(NamedTuple):
    """What SET has changed. None stands for what the session began with."""

    path: SearchPath | None = None
    role: str | None = None


class Change(NamedTuple):
    values: dict[str, SearchPath | str | None]
    # It lasts to the end of the transaction.
    is_local: bool = False

    def applied(self, settings: PathSettings) -> PathSettings:
        return settings._replace(**self.values)  # type: ignore[arg-type]


def change_in(sql: Sql, detail: str) -> Change | None:
    """`detail` is the log record's, which lists the values of parameters."""
    verb = sql.head[0]
    if sql.head[:2] == ("discard", "all"):
        return Change({"path": None, "role": None})
    if verb == "select" and "set_config" in sql.text.lower():
        return _set_config(sql.words, dict(_PARAMETER.findall(detail)))
    if verb not in ("set", "reset"):
        return None
    words = sql.words[1:]
    is_local = words[:1] == ["local"]
    while words[:1] in (["local"], ["session"]):
        words = words[1:]
    key, *rest = words or [""]
    values = [word for word in rest if word not in ("to", "=", ",", "default", "none")]
    key = unquoted(key).lower()
    if key in ("search_path", "schema") or (verb, key) == ("reset", "all"):
        return Change({"path": tuple(map(unquoted, values)) or None}, is_local)
    if key in ("role", "authorization"):
        return Change({"role": unquoted(values[0]) if values else None}, is_local)
    return None


class LoggedDefaults:
    """The paths that ALTER ROLE and ALTER DATABASE in a log give to the sessions after them."""

    def __init__(self) -> None:
        self._paths: dict[tuple[str | None, str | None], SearchPath | None] = {}

    def note(self, sql: Sql) -> None:
        verb, kind, name, *rest = (*sql.words, "", "", "")
        if verb != "alter" or kind not in ("role", "user", "database"):
            return
        role = None if kind == "database" or name == "all" else unquoted(name)
        database = unquoted(name) if kind == "database" else None
        if rest[:2] == ["in", "database"]:
            database, rest = unquoted(rest[2]), rest[3:]
        if (change := change_in(Sql(" ".join(rest)), "")) and "path" in change.values:
            self._paths[role, database] = change.applied(PathSettings()).path

    def of(self, role: str, database: str) -> SearchPath | None:
        keys = (role, database), (role, None), (None, database), (None, None)
        return next(filter(None, map(self._paths.get, keys)), None)


def _set_config(words: list[str], parameters: Mapping[str, str]) -> Change | None:
    found = None
    for start in (n for n, word in enumerate(words) if word == "set_config"):
        call = [parameters.get(word, word) for word in words[start : start + 8]]
        if len(call) < 5 or unquoted(call[2]).lower() != "search_path":
            continue
        # A computed path is not known, and then no short name is resolved.
        is_plain = call[4].startswith("'") and call[5:6] == [","] and len(call) > 6
        path = path_of(unquoted(call[4])) if is_plain else ()
        found = Change({"path": path}, is_plain and unquoted(call[6]) in _TRUE)
    return found
