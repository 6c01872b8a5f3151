"""The field names of a Spark schema, which `from_json` gives to the struct that it makes."""

from collector.analysis.python.state.fields import of_type
from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import MISSING, Call, External, Value, is_text
from collector.analysis.sql.resolve.structs import schema_type


def call(job: JobState, callee: External, given: Call) -> Value:
    """MISSING unless the call builds a StructType, a StructField or an ArrayType."""
    if callee.last == "StructField":
        paths = _field(job, given)
    elif callee.last == "StructType":
        fields = job.memory.items(given.get(0, "fields", default=()))
        each = [None] if fields is None else [_held(job, field) for field in fields]
        paths = None if None in each else tuple(p for paths in each for p in paths or ())
    elif callee.last == "ArrayType":
        paths = _held(job, given.get(0, "elementType", "element_type"))
    elif callee.last == "add" and (earlier := _held(job, callee)) is not None:
        added = _held(job, given.get(0, "field")) or _field(job, given)
        # `add` changes the schema in place, and returns it.
        job.memory.set((callee.id, "(fields)"), added and earlier + added)
        return External("pyspark.sql.types.StructType()", id=callee.id)
    else:
        return MISSING
    return job.memory.external(callee.path + "()", callee.conn, {"(fields)": paths})


def _held(job: JobState, value: Value) -> tuple[str, ...] | None:
    held = job.memory.get((value.id, "(fields)")) if isinstance(value, External) else None
    return held if isinstance(held, tuple) else None


def _field(job: JobState, given: Call) -> tuple[str, ...] | None:
    name = given.get(0, "name", "field")
    if not is_text(name) or "." in name:
        return None
    inner = _held(job, given.get(1, "dataType", "data_type")) or ()
    job.spend(len(inner) // 10)
    return name, *(f"{name}.{path}" for path in inner)


def fields_of(job: JobState, schema: Value) -> tuple[str, ...]:
    """Paths such as ("id", "home", "home.city"). Empty if they are not all known."""
    return of_type(schema_type(schema)) if is_text(schema) else _held(job, schema) or ()
