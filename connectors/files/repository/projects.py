"""The settings files of SQL tools, and the variables that they give their projects."""

import json
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from collector.model.plugin import InputError
from connectors.files.decoding import TextFile

DBT = "dbt_project.yml"
DATAFORM = ("workflow_settings.yaml", "dataform.json")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_FLYWAY_PLACEHOLDER = re.compile(r"(?m)^flyway\.placeholders\.([\w.]++) *+= *+(.*?) *$")
_JINJA_FIELD = re.compile(r"\{\{.*?\}\}")
_OPEN = "LEFT_OPEN_BY_JINJA"


def load(file: TextFile) -> Any:
    """The data of a YAML, JSON or TOML file. What Jinja would fill in is not worked out."""
    text = file.read()
    try:
        if file.path.suffix == ".toml":
            return tomllib.loads(text)
        if file.path.suffix.lower() == ".json":
            return json.loads(text)
        return yaml.load(_JINJA_FIELD.sub(_OPEN, text), _LOADER)
    except (yaml.YAMLError, ValueError, RecursionError):
        kind = file.path.suffix[1:].upper().replace("YML", "YAML")
        raise InputError(f"{file.path} is not valid {kind}.") from None


def _at(*keys: str) -> Callable[[TextFile], Any]:
    def read(file: TextFile) -> Any:
        data = load(file)
        for key in keys:
            data = data.get(key) if isinstance(data, dict) else None
        return data

    return read


def _sqlmesh(file: TextFile) -> Any:
    """A gateway's own variables outrank the project's, and we cannot tell which is used."""
    data, gateways = _at("variables")(file), _at("gateways")(file)
    if not isinstance(data, dict) or not isinstance(gateways, dict):
        return data
    own = [each.get("variables") or () for each in gateways.values() if isinstance(each, dict)]
    return {name: value for name, value in data.items() if not any(name in each for each in own)}


VARIABLES_IN: dict[str, Callable[[TextFile], Any]] = {
    "schemachange-config.yml": _at("vars"),
    "config.yaml": _sqlmesh,
    "config.yml": _sqlmesh,
    "flyway.toml": _at("flyway", "placeholders"),
    "flyway.conf": lambda file: dict(_FLYWAY_PLACEHOLDER.findall(file.read())),
}


def variables_in(file: TextFile) -> dict[str, object]:
    """Without those that come from the environment. Another tool's config.yaml has none."""
    try:
        return _settled(VARIABLES_IN[file.path.name](file), depth=3)
    except InputError:
        return {}


def _settled(data: Any, depth: int) -> dict[str, object]:
    def is_settled(value: object) -> bool:
        if isinstance(value, list):
            return all(not isinstance(item, list) and is_settled(item) for item in value)
        return isinstance(value, str | int | float) and not re.search(rf"{_OPEN}|\$\{{", str(value))

    return {
        str(name): _settled(value, depth - 1) if isinstance(value, dict) else value
        for name, value in (data.items() if isinstance(data, dict) and depth else ())
        if isinstance(value, dict) or is_settled(value)
    }


def dataform_root(path: Path) -> Path | None:
    """The project that a file belongs to."""
    folders = path.absolute().parents
    return next((f for f in folders if any((f / name).is_file() for name in DATAFORM)), None)


def dataform_files(root: Path) -> list[Path]:
    patterns = ("includes/**/*.js", "definitions/**/*.js", "definitions/**/*.sqlx")
    return sorted(path for pattern in patterns for path in root.glob(pattern) if path.is_file())


def dataform_settings(root: Path) -> dict[str, Any]:
    path = next((root / name for name in DATAFORM if (root / name).is_file()), None)
    stated = load(TextFile(path)) if path else None
    return stated if isinstance(stated, dict) else {}
