"""The keys of a source of type `files`."""

import codecs
import json
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from collector.model.plugin import DIALECTS, AssetName, ConnectorSettings, Dialect, SettingsPath
from connectors.files.path_rule import Parts, PathRule
from connectors.files.times import DateOrder, named_zone


class FilesSettings(ConnectorSettings):
    path: SettingsPath | None = None
    dialect: Literal[*DIALECTS]  # type: ignore[valid-type]
    columns: SettingsPath | None = None
    # For short names, where the file does not say. Written as in SQL.
    database: str | None = None
    schema_name: str | None = Field(default=None, alias="schema")
    # The values of Jinja variables, `${…}`, widgets and `spark.conf` keys.
    vars: dict[str, str] = Field(default_factory=dict)
    # Names the table that a file's bare query fills, such as {schema}/{table}.sql.
    target_from_path: str | None = None
    # For times that carry no offset.
    timezone: str = "UTC"
    date_order: DateOrder | None = None
    encoding: str | None = None
    # Take lower-case Snowflake databases and schemas as they stand.
    exact_case: bool = False
    # Snowflake's parameter of that name.
    quoted_identifiers_ignore_case: bool = False

    @property
    def rules(self) -> Dialect:
        return DIALECTS[self.dialect]

    @property
    def defaults(self) -> tuple[str | None, str | None]:
        """The default database and schema, as stored."""
        database, schema = (
            self.rules.typed(name) if name else None for name in (self.database, self.schema_name)
        )
        return database, schema

    @property
    def path_rule(self) -> PathRule | None:
        return PathRule(self.target_from_path) if self.target_from_path else None

    def table(self, parts: Parts) -> AssetName:
        """The name for parts that a path gives, completed by the defaults."""
        database, schema, name = (part and self.rules.typed(part) for part in parts)
        schema = schema or self.defaults[1]
        return self.rules.table(schema and (database or self.defaults[0]), schema, name)

    @field_validator("vars", mode="before")
    @classmethod
    def _values_as_text(cls, given: object) -> object:
        """YAML reads `days: 7` as a number."""
        if not isinstance(given, dict):
            return given
        return {k: json.dumps(v) if isinstance(v, int | float) else v for k, v in given.items()}

    @field_validator("target_from_path")
    @classmethod
    def _sound_rule(cls, rule: str | None) -> str | None:
        return rule and PathRule(rule).text

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        named_zone(name)
        return name

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "".encode(name or "utf-8")
        except LookupError:
            raise ValueError("is not an encoding, such as utf-8 or shift_jis") from None
        return name and codecs.lookup(name).name

    @model_validator(mode="after")
    def _something_to_read(self) -> Self:
        if self.path is None and self.columns is None:
            raise ValueError("`path` is missing: give the file or folder to read")
        return self
