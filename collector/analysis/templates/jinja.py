"""Renders Jinja in its sandbox. Call it in a worker: a template may loop for ever."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from types import MappingProxyType
from typing import Any, NamedTuple, NoReturn

from jinja2 import DictLoader, TemplateNotFound, TemplateSyntaxError, Undefined
from jinja2.exceptions import SecurityError
from jinja2.sandbox import SandboxedEnvironment

from collector.analysis.templates.choices import Choices
from collector.analysis.templates.unset import Unset, problem_of
from collector.model.problems import Problem, ProblemCode

MAX_CHARACTERS = 16_000_000
_MOST_WAYS = 32
_NOTHING: Mapping[str, Any] = MappingProxyType({})
# These keep a word that stands for a variable whole. Any other filter needs the value.
_HARMLESS_FILTERS = frozenset({"default", "d", "indent", "format"})
_SPELLING_FILTERS = frozenset({"lower", "upper", "trim", "string", "safe"})
_HARMLESS_METHODS = frozenset({"lower", "upper", "strip"})


class Rendered(NamedTuple):
    """`text` is empty if there is a problem. It holds a word of `unset` for each missing value."""

    text: str
    unset: Unset
    problem: Problem | None = None
    # What it gives where conditions on missing values turn out otherwise.
    alternatives: tuple[str, ...] = ()


class _ValueNeeded(Exception):
    """What the template gives depends on a variable, as in `{% if env == "prod" %}`."""


class _NoList(Exception):
    """A loop over `a,b` would take each character for a name."""


class _Text(str):
    """A value from the command line. `{% if %}` must not take `false` for true."""

    def __bool__(self) -> bool:
        return self.lower() not in ("", "false")

    def __iter__(self) -> NoReturn:
        raise _NoList


class _List(list[object]):
    """A value such as `["a", "b"]`, which prints as it was given."""

    def __init__(self, text: str) -> None:
        super().__init__(json.loads(text))
        self._text = text

    def __str__(self) -> str:
        return self._text


class _Fields(dict[str, Any]):
    """The values given as `params.table=orders`, under `params`."""

    def __init__(self, missing: Callable[..., Undefined], path: str, given: Mapping[str, Any]):
        super().__init__(given)
        self._missing, self._path = missing, path

    def __missing__(self, key: str) -> Undefined:
        return self._missing(name=f"{self._path}.{key}")


def render_branches(
    text: str, values: Mapping[str, object], includes: Mapping[str, str]
) -> Rendered | None:
    """Takes every way through conditions on missing values. None if one fails, or many differ."""
    unset, waiting = Unset(), [Choices()]
    texts: list[str] = []
    while waiting:
        choices = waiting.pop()
        rendered = render(text, values, includes, choices)
        texts.append(rendered.text)
        unset.update(rendered.unset)
        waiting += choices.others()
        is_too_much = (
            len(texts) + len(waiting) > _MOST_WAYS or sum(map(len, texts)) > MAX_CHARACTERS
        )
        if rendered.problem or is_too_much:
            return None
    first, *others = dict.fromkeys(texts)
    return Rendered(first, unset, alternatives=tuple(others))


def render(
    text: str,
    values: Mapping[str, object],
    includes: Mapping[str, str] = _NOTHING,
    choices: Choices | None = None,
) -> Rendered:
    """`includes` are the only files that the template can reach."""
    unset = Unset()
    missing = _undefined_type(unset, choices)
    environment = _environment(missing, unset, includes)
    functions = {"var": partial(_lookup, values, missing)}
    functions["env_var"] = functions["var"]
    try:
        template = environment.from_string(text, functions | _nested(values, missing))
        return Rendered("".join(_within_limit(template.generate())), unset)
    except _ValueNeeded as needed:
        problem = problem_of(needed.args[0])
    except OverflowError:
        problem = Problem(ProblemCode.TOO_LARGE, "the template gives too much text")
    except MemoryError:
        raise
    except Exception as error:
        problem = Problem(
            ProblemCode.TEMPLATE_ERROR, f"the Jinja template cannot be rendered: {_cause(error)}"
        )
    return Rendered("", unset, problem)


def _cause(error: Exception) -> str:
    """Python's own messages may quote a value, so only their kind is told."""
    if isinstance(error, TemplateNotFound):
        return f"it includes {error.name}, which is not among the repository's files"
    if isinstance(error, TemplateSyntaxError):
        return f"{error.name or 'it'} is not valid at line {error.lineno}: {error.message}"
    if isinstance(error, SecurityError):
        return "it reaches for what the sandbox forbids"
    if isinstance(error, _NoList):
        return """it loops over a text: give a list, as in --var 'NAME=["a", "b"]'"""
    if isinstance(error, RecursionError):
        return "it includes or calls itself without end"
    return f"it fails with {type(error).__name__}"


def _within_limit(pieces: Iterator[str]) -> Iterator[str]:
    size = 0
    for piece in pieces:
        size += len(piece)
        if size > MAX_CHARACTERS:
            raise OverflowError
        yield piece


def _typed(value: object) -> object:
    if not isinstance(value, str):
        return value
    with suppress(ValueError):
        if value.startswith("["):
            return _List(value)
    return _Text(value)


def _lookup(
    values: Mapping[str, object], missing: type[Undefined], name: str, *given: object, **named: Any
) -> object:
    """`var("name", default)`, as dbt, SQLMesh and schemachange spell it."""
    if name in values:
        return _typed(values[name])
    return next(iter((*given, *named.values())), missing(name=name))


def _nested(values: Mapping[str, object], missing: type[Undefined], path: str = "") -> Any:
    found: dict[str, Any] = {}
    groups: dict[str, dict[str, object]] = {}
    for name, value in values.items():
        first, _, rest = name.partition(".")
        if rest or isinstance(value, dict):
            fields = {rest: value} if rest else value
            assert isinstance(fields, dict)
            groups.setdefault(first, {}).update({str(key): v for key, v in fields.items()})
        else:
            found[name] = _typed(value)
    for name, fields in groups.items():
        found[name] = _Fields(missing, path + name, _nested(fields, missing, f"{path}{name}."))
    return found


def _environment(
    missing: type[Undefined], unset: Unset, includes: Mapping[str, str]
) -> SandboxedEnvironment:
    environment = SandboxedEnvironment(
        loader=DictLoader(includes),
        undefined=missing,
        extensions=("jinja2.ext.do", "jinja2.ext.loopcontrols"),
    )

    def guarded(name: str, apply: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **named: Any) -> Any:
            if name in _SPELLING_FILTERS:
                # It stays missing, or `env | lower == "prod"` would simply be false.
                is_missing = isinstance(arguments[0], missing)
                return arguments[0] if is_missing else apply(*arguments, **named)
            texts = (str(a) for a in arguments if isinstance(a, str | missing))
            if labels := unset.labels_in(" ".join(texts)):
                raise _ValueNeeded(labels[0])
            return apply(*arguments, **named)

        # Jinja keeps on a filter what it must be passed.
        call.__dict__.update(getattr(apply, "__dict__", {}))
        return call

    for name in environment.filters.keys() - _HARMLESS_FILTERS:
        environment.filters[name] = guarded(name, environment.filters[name])
    del environment.filters["random"], environment.globals["lipsum"]
    return environment


def _undefined_type(unset: Unset, choices: Choices | None) -> type[Undefined]:
    class Missing(Undefined):
        """Prints as a word of `unset`, and decides a condition only as `choices` say."""

        __slots__ = ()

        def _label(self) -> str:
            if self._undefined_exception is SecurityError:
                self._fail_with_undefined_error()
            return str(self._undefined_name)

        def __str__(self) -> str:
            # `{{ "," if not loop.last }}` gives a value without a name, which is no variable.
            if self._undefined_name is None:
                return ""
            label, _, arguments = self._label().partition("\0")
            return unset.word(label, arguments)

        def __format__(self, spec: str) -> str:
            return str(self)

        def __getattr__(self, name: str) -> Any:
            if name.startswith("__") or name in (
                "unsafe_callable",
                "alters_data",
                "jinja_pass_arg",
            ):
                raise AttributeError(name)
            return (lambda: self) if name in _HARMLESS_METHODS else self[name]

        def __getitem__(self, key: object) -> Undefined:  # type: ignore[override]
            is_field = isinstance(key, str) and key.isidentifier()
            return Missing(name=f"{self._label()}.{key}") if is_field else self(key)

        def __call__(self, *arguments: object, **named: object) -> Undefined:  # type: ignore[override]
            label, _, earlier = self._label().partition("\0")
            given = " ".join(map(str, (*arguments, *named.values())))
            return Missing(name=f"{label}()\0{earlier} {given}")

        def __add__(self, other: object) -> str:  # type: ignore[override]
            return f"{self}{other}"

        def __radd__(self, other: object) -> str:  # type: ignore[override]
            return f"{other}{self}"

        def _needed(self, *_: object) -> NoReturn:
            raise _ValueNeeded(self._label().partition("\0")[0])

        def _holds(self, test: str, operand: object = "") -> bool:
            return choices.answer(self._label(), test, operand) if choices else self._needed()

        def __bool__(self) -> bool:
            return self._undefined_name is not None and self._holds("true")

        def __eq__(self, other: object) -> bool:
            return self._holds("==", other)

        def __ne__(self, other: object) -> bool:
            return not self._holds("==", other)

        def __contains__(self, item: object) -> bool:
            return self._holds("has", item)

        def __iter__(self) -> Iterator[Any]:
            """One item stands for all, and is missing under the name of its list."""
            if not choices:
                self._needed()
            label = self._label().partition("\0")[0]
            name = label.removesuffix(".items()")
            key, item = Missing(name=f"{name}\0key"), Missing(name=f"{name}\0item")
            yield item if name == label else (key, item)

        __len__ = __lt__ = __le__ = __gt__ = __ge__ = __int__ = __float__ = __index__ = _needed
        __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __mod__ = __hash__ = _needed

    return Missing
