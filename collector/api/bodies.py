"""What requests send. Unknown fields are refused, so that a misspelt one is not lost."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, StringConstraints

from collector.api.parameters import MOST_NAME
from collector.graph.editing.notes import Expected
from collector.graph.names import Named
from collector.graph.permissions.access import Role
from collector.graph.permissions.tokens import MOST_PATTERNS
from collector.model.names import AssetKind
from collector.model.steps import Transformation

_NO_NUL = r"^[^\x00]*$"
Name = Annotated[str, StringConstraints(min_length=1, max_length=MOST_NAME, pattern=_NO_NUL)]
ShortName = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=_NO_NUL)]
Prose = Annotated[str, StringConstraints(max_length=10_000, pattern=_NO_NUL)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class NamedEnd(Body):
    """A name that matches no asset makes an external one, if `namespace` is given."""

    name: Name
    namespace: Name | None = None
    column: Name | None = None

    def named(self) -> Named:
        return Named(self.name, self.column, self.namespace)


class NoteEdit(Body):
    expected_note: Prose | None = Field(
        default=None,
        description="If given, even as null, the edit is refused when the edge has another note.",
    )

    def expected(self) -> Expected | None:
        return Expected(self.expected_note) if "expected_note" in self.model_fields_set else None


class NewEdge(NoteEdit):
    """`managed` is for an application that declares what it writes; `job` is its name."""

    source: NamedEnd
    target: NamedEnd
    note: Prose | None = None
    origin: Literal["manual", "managed"] = "manual"
    transformation: Transformation | None = None
    expression: Prose | None = None
    job: ShortName | None = None
    target_kind: AssetKind | None = None


class EdgeNote(NoteEdit):
    """Null removes the note."""

    note: Prose | None


class NewDefinition(Body):
    name: ShortName
    description: Prose | None = None
    owner: ShortName | None = None
    links: list[NamedEnd] = Field(default=[], max_length=100)


class QualityReport(Body):
    """No anomalies means clean. `checker` defaults to the token's name."""

    asset: Name
    namespace: Name | None = None
    anomalies: int = Field(ge=0, le=10**12)
    checker: ShortName | None = None
    checked_at: AwareDatetime | None = None
    detail: Prose | None = None


class SourceSwitch(Body):
    enabled: bool


class TokenRequest(Body):
    role: Role
    name: ShortName | None = None
    patterns: list[Name] = Field(default=[], max_length=MOST_PATTERNS)
