"""A configured source, with its connector found through the entry-point group."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from collector.dialects import DIALECTS
from collector.model.connector import (
    ENTRY_POINT_GROUP,
    Connector,
    ConnectorSettings,
    LinkedDatabase,
    SourceInfo,
)
from collector.model.errors import UsageError
from collector.model.steps import Connection
from collector.settings.load import connector_settings
from collector.settings.schema import Settings, SourceSettings
from collector.settings.secrets import resolved, secrets_in
from collector.sync.catalog.linked import Owner


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    settings: SourceSettings
    connector: Connector
    namespace: str
    secrets: tuple[str, ...] = ()
    linked: Mapping[str, Owner] = field(default_factory=dict)
    connections: tuple[Connection, ...] = ()
    # The files and folders that its settings name, by key.
    paths: Mapping[str, Path] = field(default_factory=dict)

    def without_secrets(self, message: str) -> str:
        for secret in self.secrets:
            message = message.replace(secret, "***")
        return message

    def explained(self, failure: str) -> str:
        """A connector's message to show. One about a missing path gains the setting to mend."""
        for key, path in self.paths.items():
            if str(path) in failure and not os.access(path, os.F_OK):
                failure = (
                    f"{failure.removesuffix('.')}. The setting sources.{self.name}.{key} leads to "
                    f"{path.absolute()}: put it back there, or change the setting."
                )
        return self.without_secrets(failure)


def open_source(name: str, settings: Settings) -> Source:
    """Checks the source's settings. Nothing is read from the warehouse yet."""
    if name not in settings.sources:
        known = ", ".join(settings.sources) or "none"
        raise UsageError(f"there is no source named {name}; the settings have: {known}")
    return source_of(name, settings.sources[name], settings)


def source_of(name: str, own: SourceSettings, settings: Settings) -> Source:
    connector, checked = _connector(name, own, settings.base_dir)
    # Striking out a very short value would garble messages and protect nothing.
    secrets = sorted((s for s in secrets_in(checked) if len(s) > 3), key=len, reverse=True)
    paths = {key: value for key, value in checked if isinstance(value, Path)}
    namespace = own.namespace or connector.info.namespace or _borrowed(name, connector, settings)
    links = connector.info.linked_databases or _borrowed_links(name, connector, namespace, settings)
    linked = {database: _owner(name, database, link, settings) for database, link in links.items()}
    connections = tuple(
        _connection(name, *given, settings) for given in own.external_queries.items()
    )
    return Source(name, own, connector, namespace, tuple(secrets), linked, connections, paths)


def _connection(name: str, id_: str, target: str, settings: Settings) -> Connection:
    source, _, database = (target, "", "") if target in settings.sources else target.partition(".")
    owner = _owner(name, id_, LinkedDatabase(source, database or None), settings)
    if not database and owner.database == owner.dialect.fold(id_):
        raise UsageError(
            f"sources.{name}: {id_} is mapped to {source}, which names no database; "
            f"write {source}.DATABASE"
        )
    return Connection(id_, owner.dialect.name, owner.namespace, owner.database)


def _owner(name: str, database: str, link: LinkedDatabase, settings: Settings) -> Owner:
    other = settings.sources.get(link.source) if link.source != name else None
    info = other and _stated_info(link.source, other, settings.base_dir)
    if not (other and info and info.dialect):
        raise UsageError(
            f"sources.{name}: {database} is mapped to {link.source}, "
            "which is not another SQL source in these settings"
        )
    dialect = DIALECTS[info.dialect]
    return Owner(
        other.namespace or info.namespace or dialect.default_namespace,
        dialect,
        dialect.typed(link.database) if link.database else info.database or dialect.fold(database),
    )


def _borrowed_links(
    name: str, connector: Connector, namespace: str, settings: Settings
) -> Mapping[str, LinkedDatabase]:
    """Files and dbt projects name a warehouse's tables as that warehouse's own source does."""
    for other, own in settings.sources.items():
        if other != name and own.type == connector.info.dialect:
            info = _stated_info(other, own, settings.base_dir)
            if info and (own.namespace or info.namespace) == namespace:
                return info.linked_databases
    return {}


def _plugin(name: str, type_: str) -> type[Connector]:
    installed = entry_points(group=ENTRY_POINT_GROUP)
    if type_ not in installed.names:
        known = ", ".join(sorted(installed.names))
        raise UsageError(f"sources.{name}.type: no connector is called {type_}; installed: {known}")
    try:
        plugin: type[Connector] = installed[type_].load()
    except Exception as error:
        raise UsageError(f"sources.{name}.type: cannot load {type_}: {error}") from error
    return plugin


def _connector(
    name: str, own: SourceSettings, base_dir: str
) -> tuple[Connector, ConnectorSettings]:
    plugin = _plugin(name, own.type)
    # A connector that declares `reads` is told, so that it need not fetch what would be dropped.
    told = {"reads": own.reads} if "reads" in plugin.Settings.model_fields else {}
    checked = connector_settings(plugin.Settings, name, own.connector_keys | told, base_dir)
    return plugin(checked), checked


def _borrowed(name: str, connector: Connector, settings: Settings) -> str:
    """The namespace of the one other source with this dialect, so that their assets meet."""
    dialect = connector.info.dialect
    if dialect is None:
        return connector.info.provider
    found = {
        namespace
        for other, own in settings.sources.items()
        if other != name and dialect in (own.type, own.connector_keys.get("dialect"))
        if (namespace := own.namespace or _stated_namespace(other, own, settings.base_dir))
    }
    return found.pop() if len(found) == 1 else DIALECTS[dialect].default_namespace


def _stated_namespace(name: str, own: SourceSettings, base_dir: str) -> str | None:
    info = _stated_info(name, own, base_dir)
    return info.namespace if info else None


def _stated_info(name: str, own: SourceSettings, base_dir: str) -> SourceInfo | None:
    """Asks a connector about its source, without needing its credentials to be at hand.

    A mistake in the source's settings is for its own sync to report. The namespace then comes
    from the keys that are sound, so that it stays the same once the mistake is mended.
    """
    try:
        plugin = _plugin(name, own.type)
    except UsageError:
        return None
    keys = {
        key: "unused" if "SecretStr" in str(field and field.annotation) else value
        for key, value in own.connector_keys.items()
        for field in [plugin.Settings.model_fields.get(key)]
    }
    with suppress(UsageError):
        return plugin(connector_settings(plugin.Settings, name, keys, base_dir)).info
    sound = {}
    for key, declared in plugin.Settings.model_fields.items():
        with suppress(KeyError, UsageError, ValidationError):
            value = resolved(keys[declared.alias or key], key, base_dir)
            sound[key] = TypeAdapter(declared.rebuild_annotation()).validate_python(value)
    # Any key that the connector asks for may be missing.
    with suppress(Exception):
        return plugin(plugin.Settings.model_construct(**sound)).info
    return None


def configured_namespaces(settings: Settings) -> dict[str, str]:
    """The namespaces and aliases that the settings give, each with the namespace it stands for."""
    found: dict[str, str] = {}
    for name, own in settings.sources.items():
        namespace = own.namespace
        if own.aliases and not namespace:
            namespace = _stated_namespace(name, own, settings.base_dir)
        if namespace:
            found |= dict.fromkeys((namespace, *own.aliases), namespace)
    return found
