"""The source that reads a path: a dbt project, or else files of any other kind."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson
import yaml
from pydantic import ValidationError

from collector.dialects import DIALECTS
from collector.model.errors import UsageError
from collector.model.text import text_of
from collector.settings.schema import NAME_PATTERN, Settings, SourceSettings
from collector.sync.sources import Source, configured_namespaces, source_of

_MANIFEST, _PROJECT = "manifest.json", "dbt_project.yml"
# A manifest names every table in full, so the other keys have nothing to do.
_DBT_KEYS = ("dialect", "namespace", "columns")
_DIALECT_OF_ADAPTER = {
    adapter: name
    for name, dialect in DIALECTS.items()
    for adapter in (name, *dialect.interop.dbt_adapters)
}


def source_from_path(
    path: Path, keys: Mapping[str, Any], settings: Settings, name: str | None = None
) -> Source:
    """`keys` are those of a `files` source. Errors name them as the options of `sync --from`."""
    for option, file in (("--from", path), ("--columns", keys.get("columns"))):
        if file and not Path(file).exists():
            raise UsageError(f"{option}: {file} does not exist")
    if found := _dbt_manifest(path):
        path, metadata = found
        type_, own = "dbt", _dbt_keys(path, metadata, keys)
        # A dbt source withdraws what its manifest lacks, so each project needs its own.
        project = str(metadata.get("project_name") or metadata.get("project_id") or "project")
        name = name or "dbt-" + re.sub(r"[^A-Za-z0-9_]", "_", project)[:50]
    elif "dialect" in keys:
        type_, own, name = "files", dict(keys), name or f"files-{keys['dialect']}"
    else:
        *others, last = DIALECTS
        projects = sorted(path.glob(f"*/{_PROJECT}"))
        hint = f". For the dbt project, give --from {projects[0].parent}" if projects else ""
        raise UsageError(f"--from needs --dialect: {', '.join(others)} or {last}{hint}")
    try:
        return given_source(name, type_, {**own, "path": str(path.absolute())}, settings)
    except UsageError as error:
        key = re.compile(rf"(?m)^sources\.{re.escape(name)}\.(\w+)")
        raise UsageError(key.sub(lambda found: option_of(found[1]), str(error))) from None


def given_source(name: str, type_: str, keys: Mapping[str, Any], settings: Settings) -> Source:
    """A source given on the command line, whose values are taken as they stand."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise UsageError("--source: a name may hold letters, digits, dots, dashes and underscores")
    namespace = keys.get("namespace") or None
    namespace = namespace and configured_namespaces(settings).get(namespace, namespace)
    try:
        own = {**_literal(dict(keys)), "type": type_, "namespace": namespace}
        checked = SourceSettings.model_validate(own)
    except ValidationError as error:
        raise UsageError(f"--namespace: {error.errors()[0]['msg']}") from None
    return source_of(name, checked, settings)


def _literal(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _literal(item) for key, item in value.items()}
    return value.replace("${", "$${") if isinstance(value, str) else value


def option_of(key: str) -> str:
    return "--var" if key == "vars" else f"--{key.replace('_', '-')}"


def _dbt_manifest(path: Path) -> tuple[Path, dict[str, Any]] | None:
    """The manifest at, in or of `path`, with its metadata."""
    if path.name == _PROJECT:
        path = path.parent
    if (path / _PROJECT).is_file():
        manifest = path / _target_path(path / _PROJECT) / _MANIFEST
        if not manifest.is_file():
            raise UsageError(
                f"{path} is a dbt project that is not compiled: {manifest} is missing. "
                "Run `dbt compile` there, or `dbt docs generate`, which also lists the columns"
            )
        return manifest, _metadata(manifest) or {}
    manifest = path / _MANIFEST if path.is_dir() else path
    metadata = _metadata(manifest) if manifest.suffix == ".json" and manifest.is_file() else None
    return None if metadata is None else (manifest, metadata)


def _target_path(project: Path) -> str:
    with suppress(OSError, yaml.YAMLError, AttributeError):
        stated = yaml.safe_load(text_of(project.read_bytes(), "replace")).get("target-path")
        if isinstance(stated, str) and "{{" not in stated:
            return stated
    return "target"


def _metadata(path: Path) -> dict[str, Any] | None:
    """None for other JSON. An export of history may be huge, so only its start is read."""
    with suppress(OSError, orjson.JSONDecodeError, AttributeError), path.open("rb") as file:
        start = file.read(4096)
        if path.name == _MANIFEST or "dbt_schema_version" in text_of(start, "replace"):
            data = orjson.loads(text_of(start + file.read(), "replace"))
            metadata = data.get("metadata")
            if metadata.get("dbt_schema_version") or "nodes" in data:
                return dict(metadata)
    return None


def _dbt_keys(manifest: Path, metadata: dict[str, Any], keys: Mapping[str, Any]) -> dict[str, Any]:
    if "vars" in keys:
        raise UsageError(
            "--var: dbt fills a project's variables; give them to `dbt compile --vars`"
        )
    own = {key: keys[key] for key in _DBT_KEYS if key in keys}
    adapter = str(metadata.get("adapter_type") or "")
    if adapter in _DIALECT_OF_ADAPTER:
        own.setdefault("dialect", _DIALECT_OF_ADAPTER[adapter])
    elif "dialect" not in own:
        cause = f"is for {adapter}, which has no dialect here" if adapter else "names no adapter"
        raise UsageError(
            f"{manifest} {cause}. Compile it again, or give the nearest --dialect: "
            + ", ".join(DIALECTS)
        )
    return own
