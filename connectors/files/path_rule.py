"""`target_from_path`: a rule such as {schema}/{table}.sql, matched against the end of a path."""

import re
from pathlib import PurePath, PurePosixPath

_FIELDS = {"database": 0, "project": 0, "catalog": 0, "schema": 1, "dataset": 1, "table": 2}
_PART = re.compile(r"(\{[^{}]*\}|\*)")

Parts = tuple[str | None, str | None, str]


class PathRule:
    def __init__(self, rule: str) -> None:
        """Raises ValueError for a rule that could name no table."""
        self.text = rule.strip().replace("\\", "/").removeprefix("./").lstrip("/")
        self._pattern = _compiled(self.text)

    def parts(self, path: PurePath) -> Parts | None:
        """The database, schema and table, as far as the path gives them."""
        found = self._pattern.search(path.as_posix())
        if not found:
            return None
        return found.groupdict().get("p0"), found.groupdict().get("p1"), found["p2"]

    def beside(self, path: PurePath, stem: str) -> Parts | None:
        """For a file of another kind: the table of a query in its place."""
        name = PurePosixPath(self.text).name
        return self.parts(
            path.with_name(stem + PurePosixPath(name).suffix if "{" in name else name)
        )


def _compiled(rule: str) -> re.Pattern[str]:
    pattern, seen = "", set()
    for at, piece in enumerate(_PART.split(rule)):
        if not at % 2:
            pattern += re.escape(piece)
        elif piece == "*":
            pattern += "[^/]*"
        elif (place := _FIELDS.get(piece[1:-1].strip().lower())) is None:
            raise ValueError(f"{piece} is none of {{database}}, {{schema}} and {{table}}")
        else:
            pattern += f"(?P=p{place})" if place in seen else f"(?P<p{place}>[^/.]+?)"
            seen.add(place)
    if _FIELDS["table"] not in seen:
        raise ValueError("needs {table}, as in {database}/{schema}/{table}/query.sql")
    # A rule may leave out the file's suffix.
    return re.compile(rf"(?:^|/){pattern}(?:\.\w+)?\Z", re.IGNORECASE)
