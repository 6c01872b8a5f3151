"""Reading the settings: the YAML file, then the environment, then the command line."""

import os
import re
from collections.abc import Container, Iterable, Mapping
from pathlib import Path
from types import NoneType
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from collector.model.errors import UsageError
from collector.model.text import text_of
from collector.settings.explanations import Explanations
from collector.settings.mistakes import explained
from collector.settings.schema import ForwardTarget, Settings, SourceSettings
from collector.settings.secrets import resolved

_DEFAULT_FILE = Path("lineage.yaml")
_CORE_KEYS = SourceSettings.model_fields.keys()
# The value of a key with nothing after it.
_BLANK = ...
_Model = TypeVar("_Model", bound=BaseModel)


def load_settings(config: Path | None = None, store: str | None = None) -> Settings:
    """A connector's keys and secrets are left for `connector_settings`, when it is used."""
    path = config or (Path(named) if (named := os.environ.get("LINEAGE_CONFIG")) else None)
    if path is None and _DEFAULT_FILE.is_file():
        path = _DEFAULT_FILE
    written = _without_blanks(_read(path)) if path else {}
    base_dir = str(path.parent) if path else ""
    overrides, variables = _from_environment()
    values = _overridden(written, overrides)
    if store:
        values["store"] = store.replace("${", "$${")
    sources = values.pop("sources", {})
    unresolved = {key: values.pop(key, {}) for key in ("forward", "explanations")}
    values = resolved(values, "", base_dir)
    if isinstance(sources, dict):
        sources = {
            str(name): _core_resolved(name, keys, base_dir) for name, keys in sources.items()
        }
    if "base_dir" in values:
        raise UsageError(f"{path}: base_dir: unknown setting")
    values |= {"sources": sources, **unresolved, "base_dir": base_dir}
    prefix = f"{path or 'settings'}: "
    return _validated(Settings, values, prefix, base_dir, variables=variables)


def connector_settings(
    model: type[_Model], name: str, keys: dict[str, Any], base_dir: str
) -> _Model:
    fields = model.model_fields.items()
    nullable = {f.alias or key for key, f in fields if NoneType in get_args(f.annotation)}
    given = {key: value for key, value in keys.items() if value is not None or key in nullable}
    values = resolved(given, f"sources.{name}", base_dir)
    return _validated(model, values, f"sources.{name}.", base_dir, also=_CORE_KEYS)


def forward_target(settings: Settings, name: str) -> ForwardTarget:
    if name not in settings.forward:
        known = ", ".join(settings.forward) or "none"
        raise UsageError(f"there is no target named {name}; the settings have: {known}")
    values = resolved(settings.forward[name], f"forward.{name}", settings.base_dir)
    return _validated(ForwardTarget, values, f"forward.{name}.", settings.base_dir)


def forward_targets(settings: Settings) -> dict[str, ForwardTarget]:
    """Those that are switched on."""
    names = (name for name, keys in settings.forward.items() if keys.get("enabled") is not False)
    targets = {name: forward_target(settings, name) for name in names}
    return {name: target for name, target in targets.items() if target.enabled}


def explanation_settings(settings: Settings) -> Explanations:
    given = {key: value for key, value in settings.explanations.items() if value != {}}
    values = resolved(given, "explanations", settings.base_dir)
    return _validated(Explanations, values, "explanations.", settings.base_dir)


def _core_resolved(name: str, keys: Any, base_dir: str) -> Any:
    if not isinstance(keys, dict):
        return keys
    core = {key: value for key, value in keys.items() if key in _CORE_KEYS}
    return keys | resolved(core, f"sources.{name}", base_dir)


class _Loader(yaml.SafeLoader):
    """Refuses a key given twice, of which YAML keeps the last, and tells a blank from a null."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    message = f"the key {key.value} is given twice"
                    raise yaml.MarkedYAMLError(problem=message, problem_mark=key.start_mark)
                seen.add(key.value)
        values = super().construct_mapping(node, deep)
        for key, value in node.value:
            if value.value == "" and values[name := self.construct_object(key)] is None:
                values[name] = _BLANK
        return values


def _read(path: Path) -> dict[str, Any]:
    try:
        values = yaml.load(text_of(path.read_bytes()), _Loader)
    except OSError as error:
        raise UsageError(f"cannot read the settings {path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        # The library's own message quotes the line, which may hold a secret.
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UsageError(f"{path}{line}: not valid YAML: {_yaml_cause(error)}") from None
    except (yaml.YAMLError, ValueError, RecursionError):
        raise UsageError(f"{path}: not a YAML text file") from None
    if not isinstance(values, dict | None):
        raise UsageError(f"{path}: expected keys such as store and sources at the top")
    return values or {}


def _yaml_cause(error: yaml.MarkedYAMLError) -> str | None:
    said = f"{error.context} {error.problem}"
    if re.search(r"\b(tag|alias)\b|'[@%`]' that cannot start", said):
        return "a value that starts with *, @, !, % or ` needs quotes"
    return "indent with spaces, not tabs" if r"'\t'" in said else error.problem


def _without_blanks(values: dict[str, Any], path: tuple[str, ...] = ()) -> dict[str, Any]:
    """A blank or null key counts as left out, but a null may mean something to a connector."""
    kept: dict[str, Any] = {}
    for key, value in values.items():
        is_connectors = len(path) == 2 and path[0] == "sources" and key not in _CORE_KEYS
        if isinstance(value, dict):
            kept[key] = _without_blanks(value, (*path, key))
        elif value not in (None, _BLANK) or (value is None and is_connectors):
            kept[key] = value
        elif path in (("sources",), ("forward",)):
            # Kept, so that its missing keys are named.
            kept[key] = {}
    return kept


def _from_environment() -> tuple[dict[str, Any], Container[str]]:
    """The values, and the names of the variables in lower case."""
    sections = tuple(f"lineage_{name}" for name in Settings.model_fields)
    if not any(name.lower().startswith(sections) for name in os.environ):
        return {}, ()
    # Imported late, because most commands run without such variables.
    from collector.settings.environment import Environment

    environment = Environment()
    return environment(), environment.env_vars


def _in_a_variable(key: object) -> str:
    """A variable's name can hold neither case, dashes nor dots."""
    return str(key).lower().replace("-", "_").replace(".", "_")


def _overridden(written: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(written)
    spelled = {_in_a_variable(key): key for key in written}
    for name, value in overrides.items():
        key = spelled.get(name, name)
        both = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = _overridden(merged[key], value) if both else value
    return merged


def _validated(
    model: type[_Model],
    values: Any,
    prefix: str,
    base_dir: str,
    *,
    also: Iterable[str] = (),
    variables: Container[str] = (),
) -> _Model:
    """`also` are further keys to suggest. A wrong value from `variables` is blamed on its own."""
    try:
        return model.model_validate(values, context={"base_dir": base_dir or None})
    except ValidationError as error:
        lines = []
        for detail in error.errors():
            path = [str(part) for part in detail["loc"] if part != "[key]"]
            where = (prefix + ".".join(path)).rstrip(".: ")
            if (variable := "lineage_" + "__".join(map(_in_a_variable, path))) in variables:
                where = variable.upper()
            lines.append(f"{where}: {explained(detail, model, also)}")
        raise UsageError("\n".join(dict.fromkeys(lines))) from None
