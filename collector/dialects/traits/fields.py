"""The functions and operators that take fields out of JSON and structs, or put them in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property


class PathSyntax(Enum):
    """How a string names a field."""

    # 'a.b' is one key.
    KEY = auto()
    # Each argument is a key, or a position if it is digits: `f(v, 'a', '0', 'b')`.
    KEYS = auto()
    # '$.a[0].b'
    JSON_PATH = auto()
    # 'a[0].b'
    BARE_PATH = auto()
    # '{a,0,b}'
    TEXT_ARRAY = auto()
    # '$.a.b', the JSON pointer '/a/b', or else one key.
    PATH_OR_KEY = auto()


def taking(syntax: PathSyntax, names: str) -> dict[str, PathSyntax]:
    return dict.fromkeys(names.split(), syntax)


@dataclass(frozen=True, kw_only=True)
class Fields:
    # `f(v, path)` gives the field.
    getters: Mapping[str, PathSyntax] = field(default_factory=dict)
    # `f(v, path)` gives something computed from the field, such as its length.
    inspectors: Mapping[str, PathSyntax] = field(default_factory=dict)
    # `f(v, path, value, …)` gives v with that field set.
    setters: Mapping[str, PathSyntax] = field(default_factory=dict)
    # `f(v, path, …)` gives v without these fields.
    removers: Mapping[str, PathSyntax] = field(default_factory=dict)
    # `f(v, key, …)` gives an object of these fields alone, or a column for each.
    selectors: frozenset[str] = frozenset()
    # `f(key, value, …)` gives an object.
    builders: frozenset[str] = frozenset()
    # `v -> path` gives the field.
    arrows: Mapping[str, PathSyntax] = field(default_factory=dict)
    # `v - 'a'` and `v #- '{a,b}'` give v without that field.
    minus_removes: bool = False
    # `FLATTEN(input => v, path => 'a.b')`.
    flatten_has_path: bool = False
    # `{'a': x}` is an object or a struct.
    brace_literals: bool = False
    # `v:a` is also the key A. A key in quotes keeps its case.
    colon_ignores_case: bool = False
    # Casts and unions match two structs' fields by name, and not by position.
    match_by_name: bool = False
    # MERGE, UPDATE and INSERT BY NAME match them by name.
    assigned_by_name: bool = False
    # `(a, b)` is a struct with the fields a and b. Elsewhere they have no names.
    named_tuples: bool = False
    # `(ROW(a, b)).f2` is b.
    numbered: bool = False

    @cached_property
    def with_paths(self) -> Mapping[str, PathSyntax]:
        """The functions whose first argument holds the fields that the others name."""
        selectors = dict.fromkeys(self.selectors, PathSyntax.KEY)
        return {**self.getters, **self.inspectors, **self.setters, **self.removers, **selectors}
