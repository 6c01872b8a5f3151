"""Values that the settings take from a variable or a file."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, SecretStr

from collector.model.errors import UsageError

_VARIABLE = re.compile(r"\$(\$?)\{([A-Za-z_][A-Za-z0-9_]*)\}")


def resolved(value: Any, where: str, base_dir: str) -> Any:
    """Replaces `{env: NAME}`, `{file: PATH}` and `${NAME}`; `$${NAME}` stays as `${NAME}`."""
    # `vars: {env: prod}` gives a value to the variable env.
    may_refer = isinstance(value, dict) and len(value) == 1 and not where.endswith(".vars")
    match value:
        case {"env": str(name)} if may_refer:
            return _variable(name, where)
        case {"file": str(path)} if may_refer:
            return _file(base_dir, Path(path), where)
        case dict():
            return {
                key: resolved(item, f"{where}.{key}" if where else str(key), base_dir)
                for key, item in value.items()
            }
        case list():
            return [resolved(item, where, base_dir) for item in value]
        case str():
            return _VARIABLE.sub(lambda m: m[0][1:] if m[1] else _variable(m[2], where), value)
    return value


def _variable(name: str, where: str) -> str:
    if name not in os.environ:
        raise UsageError(f"{where}: the environment variable {name} is not set")
    return os.environ[name]


def _file(base_dir: str, path: Path, where: str) -> str:
    try:
        path = base_dir / path.expanduser()
        return path.read_text(encoding="utf-8-sig").rstrip("\r\n")
    except OSError as error:
        raise UsageError(f"{where}: cannot read {path}: {error.strerror}") from None
    except RuntimeError:
        raise UsageError(f"{where}: cannot read {path}: there is no such home folder") from None
    except UnicodeDecodeError:
        raise UsageError(f"{where}: {path} is not UTF-8 text") from None


def secrets_in(value: object) -> Iterator[str]:
    """Every secret's text, so that it can be struck from messages."""
    if isinstance(value, SecretStr):
        yield value.get_secret_value()
    elif isinstance(value, BaseModel):
        for _, item in value:
            yield from secrets_in(item)
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from secrets_in(item)
