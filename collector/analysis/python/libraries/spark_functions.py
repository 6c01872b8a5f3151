"""The column functions and Column methods of PySpark and Snowpark."""

import re
from dataclasses import dataclass, replace

from collector.analysis.python.libraries import nested_columns, structs
from collector.analysis.python.state.columns import Expr, computed, named, ordering, used
from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import Call, Function, Value, is_text, words
from collector.analysis.python.warehouse.binding import as_column, as_operand, as_sql, unknown
from collector.model.steps import IndirectKind, Transformation

MODULE = re.compile(r"(?:pyspark\.sql|snowflake\.snowpark)(?:\.\w+)?\.functions|F")


_AGGREGATES = words("""
    sum avg mean min max count count_distinct sum_distinct approx_count_distinct count_if first
    last any_value collect_list collect_set array_agg listagg median mode stddev stddev_pop
    stddev_samp variance var_pop var_samp corr covar_pop covar_samp max_by min_by skewness
    kurtosis percentile percentile_approx approx_percentile bool_and bool_or object_agg product
""")
# Which positions take a column by its name. Any other string is a literal.
_ALL_COLUMNS = words("""
    coalesce concat greatest least struct array array_construct create_map hash xxhash64 nvl nvl2
    ifnull nullif nanvl datediff months_between pow power atan2 corr covar_pop covar_samp max_by
    min_by count_distinct array_union array_except array_intersect arrays_zip map_concat div0
    map_from_arrays levenshtein make_date try_divide object_agg object_construct log
    date_diff startswith endswith contains left right try_add try_subtract try_multiply
    try_element_at equal_null hypot pmod arrays_overlap make_timestamp convert_timezone named_struct
    object_construct_keep_null array_cat div0null get get_path charindex json_extract_path_text
""")
_FIRST_COLUMN = _AGGREGATES | words("""
    upper lower trim ltrim rtrim length initcap reverse abs round bround ceil floor sqrt exp ln
    log10 log2 log1p sign signum md5 sha1 sha2 crc32 base64 unbase64 hex year quarter month day
    dayofmonth dayofweek dayofyear weekofyear hour minute second last_day next_day to_date trunc
    to_timestamp try_to_timestamp date_format from_unixtime unix_timestamp from_utc_timestamp
    to_utc_timestamp substring substring_index split regexp_replace regexp_extract translate lpad
    rpad repeat instr format_number isnull isnan is_null explode explode_outer size array_contains
    array_distinct array_join array_max array_min sort_array flatten element_at get_json_object
    from_json to_json parse_json map_keys map_values lag lead first_value last_value nth_value
    to_char to_varchar to_decimal to_double to_variant cast try_cast soundex window negate
    posexplode posexplode_outer timestamp_seconds timestamp_millis timestamp_micros
    unix_date unix_seconds unix_millis unix_micros weekday dayname monthname array_size slice
    array_position array_remove array_compact array_sort array_append array_repeat map_entries
    to_csv from_csv decode encode conv bin ascii char_length lcase ucase sin cos tan cbrt
    zeroifnull nullifzero isnotnull try_parse_json variant_get try_variant_get try_to_date
    to_boolean to_array to_time to_timestamp_ntz to_timestamp_ltz to_timestamp_tz substr
    array_to_string object_keys replace split_part regexp_extract_all regexp_like regexp_substr
    regexp_count to_number try_to_number inline inline_outer json_tuple to_variant_object
""")
_POSITIONS = {
    **dict.fromkeys(words("date_add dateadd date_sub add_months"), slice(0, 2)),
    **dict.fromkeys(
        words("concat_ws format_string date_trunc date_part locate timestamp_diff timestamp_add"),
        slice(1, None),
    ),
    **dict.fromkeys(
        words("""
            when iff row_number rank dense_rank percent_rank cume_dist ntile current_date rand
            current_timestamp current_user now uuid monotonically_increasing_id input_file_name
        """),
        slice(0),
    ),
}
_SORTS = words("asc desc asc_nulls_first asc_nulls_last desc_nulls_first desc_nulls_last")
_SPECIAL = words(
    "col column lit expr sql_expr broadcast udf pandas_udf when_matched when_not_matched"
)
_WITH_LAMBDA = words("""
    transform filter exists forall aggregate zip_with transform_keys transform_values map_filter
""")
KNOWN = _FIRST_COLUMN | _ALL_COLUMNS | _SORTS | _SPECIAL | _WITH_LAMBDA | _POSITIONS.keys()


@dataclass(frozen=True, slots=True)
class Udf:
    """A scalar function, which sees nothing of a row but its arguments."""


def call_udf(job: JobState, call: Call) -> Value:
    return computed((as_column(job, arg) for arg in call.given), call.node)


def function(job: JobState, call: Call) -> Value:
    name, first = call.name, call.get(0, "col")
    if name in ("col", "column") or name in _SORTS:
        return as_column(job, first)
    if name == "lit":
        return first if isinstance(first, Expr) else Expr(literal=first if is_text(first) else None)
    if name in ("expr", "sqlexpr"):
        return as_sql(job, first)
    if name == "broadcast":
        return first
    if name in ("udf", "pandasudf"):
        return Udf()
    if name in ("calludf", "callfunction", "callbuiltin"):
        # A string is a column to PySpark, and a literal to Snowpark.
        read = as_operand if job.dialect.python.snowpark_frames else as_column
        return computed((read(job, arg) for arg in call.args[1:]), call.node)
    if name in _WITH_LAMBDA:
        return _with_lambda(job, call)
    if name == "count" and (first == "*" or first == named("*")):
        return Expr()
    args = job.memory.flat(*call.args) if name in _ALL_COLUMNS else list(call.args)
    positions = range(len(args))[_column_positions(name, len(args))]
    parts = [
        as_column(job, arg) if at in positions else _other_argument(job, name, arg)
        for at, arg in enumerate(args)
    ]
    parts += [
        as_column(job, arg)
        if key in ("col", "e", "end", "start")
        else _other_argument(job, name, arg)
        for key, arg in call.keywords.items()
    ]
    kind = Transformation.AGGREGATION if name in _AGGREGATES else Transformation.TRANSFORMATION
    if name == "fromcsv":
        listed = structs.fields_of(job, call.get(1, "schema"))
        return replace(computed(parts, call.node), fields=listed)
    made = nested_columns.function(job, call, parts, kind)
    return replace(made, is_many=True) if name == "stack" else made


def _with_lambda(job: JobState, call: Call) -> Expr:
    """A lambda's arguments are items of the arrays, which are inputs already."""
    parts = []
    for arg in call.given:
        if isinstance(arg, Function):
            arg = call.back(arg, *(Expr() for _ in arg.node.args.args))
        parts.append(as_column(job, arg))
    return nested_columns.function(job, call, parts, Transformation.TRANSFORMATION)


def _column_positions(name: str, count: int) -> slice:
    if name in ("datediff", "dateadd") and count == 3:
        return slice(1, None)
    if name in _ALL_COLUMNS:
        return slice(None)
    return _POSITIONS.get(name, slice(1 if name in _FIRST_COLUMN else 0))


def _other_argument(job: JobState, name: str, value: Value) -> Expr:
    """In a function that is not listed here, a string may or may not name a column."""
    if name not in KNOWN:
        return unknown(job) if isinstance(value, str) else as_operand(job, value)
    return as_operand(job, value) if name in ("when", "iff") or isinstance(value, Expr) else Expr()


def column_method(job: JobState, expr: Expr, call: Call) -> Value:
    name, first = call.name, call.get(0)
    if name in ("alias", "name", "as"):
        given = tuple(filter(is_text, call.args))
        # All that a generator gives comes from its one argument.
        origins = {each.origin for each in expr.inputs}
        if len(given) == len(call.args) > 1 and (len(origins) == 1 or expr.is_opened):
            return replace(expr, names=given)
        return expr.renamed(first) if is_text(first) and len(call.args) == 1 else unknown(job)
    if name in _SORTS or name in ("rowsbetween", "rangebetween"):
        return expr
    if name in ("partitionby", "orderby", "withingroup"):
        kind = IndirectKind.SORT if name == "withingroup" else IndirectKind.WINDOW
        keys = [as_column(job, key) for key in job.memory.flat(*call.args)]
        uses = frozenset().union(*(used(kind, key.inputs) for key in keys))
        return replace(expr, inputs=expr.inputs | ordering(uses), uses=expr.uses | uses)
    if name == "over" and isinstance(first, Expr):
        return replace(expr, inputs=expr.inputs | first.inputs, uses=expr.uses | first.uses)
    if name == "over":
        return expr
    if name in ("cast", "astype", "trycast"):
        # Spark keeps the name of a column that is only cast.
        cast = nested_columns.cast(expr, call.get(0, "dataType", "to"), call.node)
        names = [each for each in expr.mentions if "." not in each]
        is_bare = all(each.is_copy for each in expr.inputs)
        keeps = is_bare and not job.dialect.python.snowpark_frames
        return cast.renamed(expr.name or next(iter(names), None)) if keeps else cast
    return nested_columns.method(job, expr, call) or computed(
        [expr, *(as_operand(job, arg) for arg in call.given)], call.node
    )
