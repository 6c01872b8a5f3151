"""What the resolver needs to know of functions, by upper-case name."""

from dataclasses import dataclass, field
from functools import lru_cache

from sqlglot import exp

from collector.analysis.sql.resolve.overloads import Signature
from collector.analysis.sql.resolve.values import Reads, Value
from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.marks import CALL_SUFFIX
from collector.analysis.sql.unknown_parts import UNKNOWN_TEXT


@dataclass(frozen=True, slots=True)
class Body:
    """A table function's query, which is resolved again with the arguments of each call."""

    query: Cursor
    parameters: tuple[str, ...]
    columns: tuple[str, ...]
    # The database and schema that complete its short names.
    defaults: tuple[str | None, str | None]


@dataclass(frozen=True, slots=True)
class Function:
    """A user-defined function: what its body reads, apart from its arguments."""

    reads: Reads
    value: Value
    body: Body | None = None
    signature: Signature = field(default_factory=Signature)
    # The field names of the struct, or array of structs, that it is declared to return.
    fields: tuple[str, ...] = ()


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These give one row's value, or its number, rather than a summary of many.
_NAVIGATION = _words(
    "LAG LEAD FIRST_VALUE LAST_VALUE NTH_VALUE RANK DENSE_RANK PERCENT_RANK CUME_DIST NTILE"
    " ROW_NUMBER GROUPING GROUPING_ID"
)
AGGREGATES = (
    frozenset(
        name
        for function in exp.ALL_FUNCTIONS
        if issubclass(function, exp.AggFunc)
        for name in function.sql_names()
    )
    | _words(
        "ARRAYAGG LISTAGG STRING_AGG COLLECT_LIST COLLECT_SET MEAN STD EVERY SOME ANY BIT_AND"
        " BIT_OR BIT_XOR BITAND_AGG BITOR_AGG BITXOR_AGG HLL PERCENTILE PERCENTILE_APPROX"
        " APPROX_PERCENTILE TRY_SUM TRY_AVG COUNT_MIN_SKETCH HISTOGRAM_NUMERIC HLL_SKETCH_AGG"
        " ST_UNION_AGG ST_CENTROID_AGG ST_EXTENT VARIANCE_SAMP SKEW HLL_ACCUMULATE HLL_COMBINE"
        " MEASURE AGG"
    )
) - _NAVIGATION
# BigQuery's functions under these prefixes aggregate, except EXTRACT: `HLL_COUNT.MERGE(s)`.
SKETCH_PREFIXES = _words("HLL_COUNT KLL_QUANTILES")
# Their value is the column that WITHIN GROUP sorts.
ORDERED_SETS = _words("PERCENTILE_CONT PERCENTILE_DISC MODE")
# The result has the type of any argument.
CHOICES = _words("COALESCE IFNULL NVL ARRAY_CONCAT")
# These never return a struct.
SCALARS = _words("CONCAT LOWER UPPER FORMAT CURRENT_DATE DATE DATE_ADD DATE_SUB DATE_TRUNC")
# These return arrays of scalars, whose elements have no fields.
SCALAR_ARRAYS = _words(
    "SPLIT GENERATE_ARRAY GENERATE_DATE_ARRAY GENERATE_TIMESTAMP_ARRAY REGEXP_EXTRACT_ALL"
    " JSON_VALUE_ARRAY JSON_EXTRACT_STRING_ARRAY JSON_KEYS TO_CODE_POINTS JSON_QUERY_ARRAY"
    " JSON_EXTRACT_ARRAY APPROX_QUANTILES"
)

DATE_PARTS = _words(
    "YEAR QUARTER MONTH WEEK DAY HOUR MINUTE SECOND YEARS QUARTERS MONTHS WEEKS DAYS HOURS MINUTES"
    " SECONDS YY YYYY YR QTR MM MON WK DD HH HR MI SEC"
)


def name_of(call: exp.Expr) -> str:
    """A call's own name, without any qualifier; empty for what is no call."""
    if type(call) is exp.Anonymous:
        return _own_name(call.name)
    return call.sql_name() if isinstance(call, exp.Func) else ""


@lru_cache(maxsize=1024)
def _own_name(written: str) -> str:
    return written.removesuffix(CALL_SUFFIX).rpartition(".")[2].upper()


def qualifier_of(call: exp.Expr) -> tuple[str, ...]:
    around, before = call.parent, []
    if isinstance(around, exp.Dot) and call.arg_key == "expression":
        before = [name.name for name in around.this.find_all(exp.Identifier, bfs=False)]
    elif isinstance(around, exp.Table):
        before = [around.catalog, around.db]
    return tuple(filter(None, ".".join([*before, call.name]).lower().split(".")))[:-1]


def arguments_of(call: exp.Expr) -> list[exp.Expr]:
    return call.expressions if isinstance(call, exp.Anonymous) else list(call.iter_expressions())


def argument(call: exp.Expr, position: int, *names: str) -> exp.Expr | None:
    """An argument given by one of these names, or else by position."""
    arguments = arguments_of(call)
    for given in arguments:
        if isinstance(given, exp.Kwarg) and given.this.name.upper() in names:
            value: exp.Expr = given.expression
            return value
    if position < len(arguments) and not isinstance(arguments[position], exp.Kwarg):
        return arguments[position]
    return None


def identifier_argument(node: exp.Expr) -> exp.Expr | None:
    """The `x` of IDENTIFIER(x)."""
    if isinstance(node, exp.DynamicIdentifier):
        return None if node.expressions else node.args["this"]
    return argument(node, 0) if name_of(node) == "IDENTIFIER" else None


def constant_text(node: exp.Expr | None, variables: dict[str, str | None]) -> str | None:
    """The string that an expression is certain to give, as in `'sales_' || $year`."""
    if isinstance(node, exp.Literal | exp.RawString):
        return node.name
    if isinstance(node, exp.Parameter | exp.Placeholder | exp.Column):
        text = variables.get(node.name.lower())
        return None if text is None or UNKNOWN_TEXT in text else text
    if isinstance(node, exp.Paren):
        return constant_text(node.this, variables)
    if isinstance(node, exp.DPipe) or (node and name_of(node) == "CONCAT"):
        pieces = [constant_text(piece, variables) for piece in arguments_of(node)]
        return None if None in pieces else "".join(piece or "" for piece in pieces)
    return None
