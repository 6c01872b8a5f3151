"""Settings from the environment: LINEAGE_PARSING__WORKERS sets parsing.workers."""

import json
from contextlib import suppress
from typing import Any

from pydantic import create_model
from pydantic.fields import FieldInfo
from pydantic_settings import BaseSettings, EnvSettingsSource

from collector.settings.schema import Settings


class Environment(EnvSettingsSource):
    def __init__(self) -> None:
        # Untyped, because values are checked only once they are merged with the file's.
        sections: dict[str, Any] = dict.fromkeys(Settings.model_fields, (dict, None))
        model = create_model("Sections", __base__=BaseSettings, **sections)
        super().__init__(
            model, env_prefix="LINEAGE_", env_nested_delimiter="__", env_ignore_empty=True
        )

    def decode_complex_value(self, field_name: str, field: FieldInfo, value: Any) -> Any:
        """Values stay text, so that a password of digits does. Only lists are JSON."""
        if value.startswith("["):
            with suppress(ValueError):
                return json.loads(value)
        return value.replace("${", "$${")
