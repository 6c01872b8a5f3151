"""A Dataform project's actions as plain SQL, with `ref` and `self` resolved."""

import posixpath
import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from connectors.files.repository import sqlx
from connectors.files.repository.javascript import (
    GLOBALS,
    Evaluator,
    Scope,
    Unknown,
    Variables,
    as_text,
    known,
)

# dataform.json's keys, with their names in workflow_settings.yaml.
_SETTINGS = {
    "defaultDatabase": "defaultProject",
    "defaultSchema": "defaultDataset",
    "databaseSuffix": "projectSuffix",
    "schemaSuffix": "datasetSuffix",
    "tablePrefix": "namePrefix",
}
_CREATED = {"table": "TABLE", "incremental": "TABLE", "view": "VIEW"}
_CHECKS = ("assertion", "test", "declaration")
# The methods of an action in JavaScript that give it SQL, with the blocks that do so in `.sqlx`.
_SQL_METHODS = {
    "query": "query",
    "queries": "query",
    "preOps": "pre_operations",
    "postOps": "post_operations",
}
_SETTING_METHODS = ("type", "schema", "database", "disabled")
_OTHER_METHODS = ("tags", "description", "columns", "dependencies", "bigquery", "hasOutput")

Name = tuple[str, str, str]


@dataclass
class _Action:
    file: str
    config: dict[str, Any]
    # By block: strings, or functions from Dataform's context to a string.
    sql: dict[str, list[Any]] = field(default_factory=dict)

    @property
    def type(self) -> str:
        return as_text(self.config.get("type") or "operations")


class Compiled(NamedTuple):
    """One action, or what kept a file from being read. An empty `text` moves no data."""

    file: str
    text: str = ""
    table: Name | None = None
    refs: tuple[Name, ...] = ()
    error: str | None = None


class Project:
    def __init__(
        self,
        files: Mapping[str, str],
        stated: Mapping[str, Any],
        given: Mapping[str, str],
        defaults: tuple[str | None, str | None],
    ) -> None:
        """`files` are by their paths in the project. `stated` is its settings file."""
        self._files, self._evaluator = files, Evaluator()
        self._settings = {old: stated.get(old) or stated.get(new) for old, new in _SETTINGS.items()}
        for key, default in zip(("defaultDatabase", "defaultSchema"), defaults, strict=True):
            self._settings[key] = self._settings[key] or default
        self.database = self._settings["defaultDatabase"]
        own = stated.get("vars")
        config = {**stated, **self._settings}
        config |= {new: self._settings[old] for old, new in _SETTINGS.items()}
        config["vars"] = Variables({**(own if isinstance(own, dict) else {}), **given})
        self._globals: dict[str, Any] = {**GLOBALS, "dataform": {"projectConfig": config}}
        self._modules: dict[str, Any] = {}
        self._actions: list[_Action] = []
        self._by_name: dict[str, list[_Action]] = {}

    def compiled(self) -> Iterator[Compiled]:
        includes = [path for path in self._files if re.fullmatch(r"includes/[^/]+\.js", path)]
        # Each is a global, which the others may use as they load.
        for _ in range(2):
            self._modules.clear()
            for path in includes:
                self._evaluator.reset_limit()
                self._globals[PurePosixPath(path).stem] = self._require("", path)
        for path, text in self._files.items():
            self._evaluator.reset_limit()
            if path.endswith(".sqlx"):
                yield from self._read_sqlx(path, text)
            elif path.startswith("definitions/") and (lines := self._read_script(path, text)):
                yield Compiled(path, error=f"the JavaScript at line {lines[0]} cannot be followed")
        for action in self._actions:
            self._by_name.setdefault(as_text(action.config.get("name")), []).append(action)
        for action in self._actions:
            self._evaluator.reset_limit()
            yield self._compile(action)

    def _scope(self, path: str) -> Scope:
        exports: dict[str, Any] = {}
        own = {"module": {"exports": exports}, "exports": exports}
        return ChainMap({**own, "require": partial(self._require, path)}, self._globals)

    def _require(self, user: str, name: str) -> Any:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(user) * (name[0] == "."), name))
        path = path.removesuffix(".js") + ".js"
        if path not in self._files:
            raise Unknown("require()")
        if path not in self._modules:
            scope = self._scope(path)
            self._modules[path] = scope["module"]
            self._evaluator.run(self._files[path], scope)
        return self._modules[path]["exports"]

    def _read_sqlx(self, path: str, text: str) -> Iterator[Compiled]:
        try:
            pieces, blocks = sqlx.cut(text)
            parts = {"query": [pieces]} | {
                name: [sqlx.cut(block).pieces for block in blocks.get(name, ())]
                for name in ("pre_operations", "post_operations")
            }
        except ValueError as error:
            yield Compiled(path, error=str(error))
            return
        script = "\n".join(blocks.get("js", ()))

        def scope_with(context: dict[str, Any]) -> Scope:
            scope = self._scope(path).new_child({**context, "ctx": context})
            self._evaluator.run(script, scope)
            return scope

        def text_of(pieces: list[str], context: dict[str, Any]) -> str:
            value = partial(self._evaluator.expression, scope=scope_with(context))
            return "".join(as_text(value(p)) if at % 2 else p for at, p in enumerate(pieces))

        stated = "{" + "".join(blocks.get("config", ())[:1]) + "}"
        config = self._evaluator.expression(stated, scope_with({}))
        if isinstance(config, dict):
            sql = {name: [partial(text_of, each) for each in part] for name, part in parts.items()}
            self._actions.append(_Action(path, {"name": PurePosixPath(path).stem, **config}, sql))
        else:
            yield Compiled(path, error="its config block cannot be worked out")

    def _read_script(self, path: str, text: str) -> list[int]:
        def declare(type_: str, name: Any, more: Any = None) -> dict[str, Any]:
            config = name if isinstance(name, dict) else {"name": name}
            action = _Action(path, {"type": type_, **config})
            if isinstance(more, dict):
                action.config |= more
            elif more is not None:
                action.sql["query"] = more if isinstance(more, list) else [more]
            self._actions.append(action)
            return _methods_of(action)

        types = {"publish": "table", "operate": "operations", "declare": "declaration"}
        types |= {"assert": "assertion"}
        functions = {name: partial(declare, type_) for name, type_ in types.items()}
        scope = self._scope(path).new_child(functions)
        before = len(self._actions)
        failed = self._evaluator.run(text, scope)
        # A package's call, as in `const models = ga4({…})`, may declare actions of its own.
        is_hidden = len(self._actions) == before and any(
            isinstance(value, Unknown) for value in scope.maps[0].values()
        )
        return failed or [1] * is_hidden

    def _name(self, action: _Action, *, plain: bool = False) -> Name:
        """`plain`: without the project's prefix and suffixes, which no declaration takes."""
        config, settings = action.config, self._settings
        database = config.get("database") or config.get("project") or self.database
        schema = config.get("schema") or config.get("dataset") or settings["defaultSchema"]
        parts = [as_text(part) if part else "" for part in (database, schema, config.get("name"))]
        if not plain and action.type != "declaration":
            for at, key in enumerate(("databaseSuffix", "schemaSuffix")):
                parts[at] += f"_{settings[key]}" if settings[key] and parts[at] else ""
            parts[2] = (
                f"{settings['tablePrefix']}_{parts[2]}" if settings["tablePrefix"] else parts[2]
            )
        return parts[0], parts[1], parts[2]

    def _resolve(self, *given: Any) -> Name:
        if isinstance(given[0], dict):
            get = given[0].get
            given = (
                get("database") or get("project"),
                get("schema") or get("dataset"),
                get("name"),
            )
        elif isinstance(given[0], list):
            given = tuple(given[0])
        wanted = [as_text(part) if part else "" for part in (None, None, *given)[-3:]]
        found = {
            self._name(action)
            for action in self._by_name.get(wanted[2], ())
            if any(
                all(part in ("", own) for part, own in zip(wanted, name, strict=True))
                for name in (self._name(action, plain=True), self._name(action))
            )
        }
        if len(found) == 1:
            return found.pop()
        if wanted[1] and not found:
            return wanted[0] or self.database or "", wanted[1], wanted[2]
        raise Unknown(f"ref({re.sub(r'[^A-Za-z0-9_]', '_', known(wanted[2]))})")

    def _compile(self, action: _Action) -> Compiled:
        if action.type in _CHECKS or action.config.get("disabled") is True:
            return Compiled(action.file)
        if action.type not in (*_CREATED, "operations"):
            return Compiled(action.file, error="its type cannot be worked out")
        name = self._name(action)
        refs: list[Name] = []

        def ref(*given: Any) -> str:
            refs.append(self._resolve(*given))
            return _quoted(refs[-1])

        def sql(block: str, *, incremental: bool = False) -> list[str]:
            context = {
                "ref": ref,
                "resolve": ref,
                "self": lambda: _quoted(name),
                "database": lambda: name[0],
                "schema": lambda: name[1],
                "name": lambda: name[2],
                "incremental": lambda: incremental,
                "when": lambda holds, then, otherwise="": then if known(holds) else otherwise,
            }
            attempt = self._evaluator.attempt
            values = [attempt(s, context) if callable(s) else s for s in action.sql.get(block, ())]
            return [as_text(s) for v in values for s in (v if isinstance(v, list) else [v])]

        queries = statements = sql("query")
        read = tuple(dict.fromkeys(each for each in refs if each != name))
        if kind := _CREATED.get(action.type):
            statements = [f"CREATE OR REPLACE {kind} {_quoted(name)} AS {q}" for q in queries]
        if action.type == "incremental" and (later := sql("query", incremental=True)) != queries:
            statements += [f"INSERT INTO {_quoted(name)} {query}" for query in later]
        text = "\n;".join((*sql("pre_operations"), *statements, *sql("post_operations")))
        return Compiled(action.file, text, name if kind else None, read)


def _quoted(name: Name) -> str:
    return "`" + ".".join(filter(None, name)) + "`"


def _methods_of(action: _Action) -> dict[str, Callable[..., Any]]:
    """What `publish(…)` returns."""

    def method(name: str, value: Any = True) -> Any:
        if name in _SQL_METHODS:
            action.sql.setdefault(_SQL_METHODS[name], []).append(value)
        elif name in _SETTING_METHODS:
            action.config[name] = value
        elif name == "config":
            action.config |= value
        return methods

    names = (*_SQL_METHODS, *_SETTING_METHODS, *_OTHER_METHODS, "config")
    methods: dict[str, Callable[..., Any]] = {name: partial(method, name) for name in names}
    return methods
