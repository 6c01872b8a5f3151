"""The parts of a query event that lineage needs. Releases add and drop keys, so few are needed."""

from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic.alias_generators import to_camel

from collector.model.plugin import DIALECTS, AssetName, InputError

TRINO = DIALECTS["trino"]


def _in_utc(moment: datetime) -> datetime:
    if not 2000 <= moment.year < 9999:
        raise ValueError("is not a time at which a query ran")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


_Name = Annotated[str, Field(min_length=1)]
# ISO text, or seconds since the epoch.
_Time = Annotated[datetime, AfterValidator(_in_utc)]


class _Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {key: item for key, item in value.items() if item is not None}


class Table(_Part):
    catalog: _Name = Field(validation_alias=AliasChoices("catalog", "catalogName"))
    schema_name: _Name = Field(alias="schema")
    table: _Name

    @property
    def name(self) -> AssetName:
        return TRINO.table(self.catalog, self.schema_name, self.table)


class UsedColumn(_Part):
    column: _Name


class UsedTable(Table):
    columns: tuple[UsedColumn, ...] | None = None
    # False for a table behind a view. Old releases do not say.
    directly_referenced: bool | None = None


class SourceColumn(Table):
    column_name: _Name
    transformation_type: str = ""


class OutputColumn(_Part):
    column_name: _Name
    source_columns: tuple[SourceColumn, ...] = ()


class Output(Table):
    columns: tuple[OutputColumn, ...] | None = None


class IoMetadata(_Part):
    inputs: tuple[Table, ...] = ()
    output: Output | None = None


class Metadata(_Part):
    query_id: _Name
    query: str
    # What an EXECUTE ran.
    prepared_query: str = ""
    query_state: _Name
    update_type: str = ""
    tables: tuple[UsedTable, ...] = ()


class Context(_Part):
    user: str | None = None
    source: str | None = None
    client_tags: tuple[str, ...] = ()
    client_info: str = ""
    catalog: str | None = None
    schema_name: str | None = Field(default=None, alias="schema")
    query_type: str = ""


class ErrorCode(_Part):
    name: str | None = None


class Failure(_Part):
    error_code: ErrorCode = ErrorCode()
    failure_message: str | None = None


class Event(_Part):
    metadata: Metadata
    context: Context = Context()
    io_metadata: IoMetadata = IoMetadata()
    failure_info: Failure | None = None
    create_time: _Time | None = None
    end_time: _Time | None = None


def checked_event(value: object) -> Event:
    if not isinstance(value, dict):
        raise InputError("expected one Trino query event, as a JSON object")
    try:
        return Event.model_validate(value)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place, cause = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
        raise InputError(f"not a Trino query event: {place}: {cause}") from None
