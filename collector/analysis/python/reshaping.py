"""DataFrame methods that turn rows into columns, or columns and arrays into rows."""

from collector.analysis.python.binding import as_column, bind
from collector.analysis.python.columns import computed
from collector.analysis.python.frames import Column, Frame
from collector.analysis.python.job import Job
from collector.analysis.python.values import Call, Value, is_text
from collector.analysis.sql.resolve.generators import FLATTENED
from collector.model.steps import IndirectKind


def pivoted(job: Job, values: Frame, listed: Value) -> Frame:
    """PySpark names a column after each listed value, and after each aggregate if several."""
    heads = job.memory.items(listed)
    is_named = len(values.columns) == 1 or all(column.name for column in values.columns)
    is_plain = heads and all(is_text(head) or type(head) is int for head in heads)
    if job.dialect.name == "snowflake" or values.rests or not (is_plain and is_named):
        return job.unfollowed(values, "a pivot")
    return values.having(
        Column(f"{head}_{column.name}" if len(values.columns) > 1 else str(head), column.inputs)
        for head in heads or ()
        for column in values.columns
    )


def unpivot(job: Job, frame: Frame, call: Call) -> Frame:
    if job.dialect.name == "snowflake":
        kept, listed = None, call.get(2, "column_list")
        names = call.get(1, "name_column"), call.get(0, "value_column")
    else:
        kept, listed = call.get(0, "ids"), call.get(1, "values")
        names = call.get(2, "variableColumnName"), call.get(3, "valueColumnName")
    ids, melted = (
        [bind(job, frame, as_column(job, item)) for item in job.memory.flat(items) if item]
        for items in (kept, listed)
    )
    if not melted or not all(map(is_text, names)) or not all(e.name for e in (*ids, *melted)):
        return job.unfollowed(frame, "an unpivot whose columns are not known")
    rest = frame.without(expr.name or "" for expr in melted)
    if kept is not None:
        rest = frame.having(Column(expr.name or "", expr.inputs) for expr in ids)
    inputs = frozenset().union(*(expr.inputs for expr in melted))
    return rest.setting(str(names[0]), frozenset()).setting(str(names[1]), inputs)


def flatten(job: Job, frame: Frame, call: Call) -> Frame:
    """Snowpark's `flatten(x)` and `join_table_function("flatten", x)`."""
    at = int(call.name != "flatten")
    if at and str(call.get(0)).lower() != "flatten":
        return job.unfollowed(frame, "a table function")
    given = as_column(job, call.get(at, "input"))
    array = bind(job, frame, computed([given], call.node))
    for name in FLATTENED:
        frame = frame.setting(name, frozenset() if name == "SEQ" else array.inputs)
    return frame.using(IndirectKind.JOIN, array)
