"""The formats of files whose columns have names, and those whose columns have only positions."""

WITH_NAMES = frozenset({"PARQUET", "DELTA", "ICEBERG", "ORC", "AVRO", "JSON", "JSONL", "NDJSON"})
WITHOUT_NAMES = frozenset({"CSV", "TEXT", "BINARYFILE"})


def known_format(text: str) -> str:
    """The format as it is listed here, or "" if it is not."""
    form = text.upper().removeprefix("NEWLINE_DELIMITED_")
    return form if form in WITH_NAMES or form in WITHOUT_NAMES else ""
