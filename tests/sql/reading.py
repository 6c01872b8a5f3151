"""Calls the SQL reader with a small catalog that remembers what it was asked."""

from collector.analysis.sql.analyse import analyse
from collector.dialects import DIALECTS
from collector.model.steps import Context, TableSchema


class Tables:
    def __init__(self, dialect, columns):
        rules = DIALECTS[dialect]
        self.asked = []
        self._known = {
            rules.parse(name): TableSchema(tuple(map(rules.column, listed.split())))
            for name, listed in columns.items()
        }

    def get(self, name, /):
        self.asked.append(name.name)
        return self._known.get(name)


def read(sql, dialect="bigquery", tables=None, **context):
    fold = DIALECTS[dialect].fold
    settings = {"database": fold("db"), "schema": fold("s")} | context
    return analyse(sql, Context(dialect, **settings), Tables(dialect, tables or {}))


def finished(stages):
    """What a generator returns."""
    while True:
        try:
            next(stages)
        except StopIteration as end:
            return end.value


def only_step(sql, *args, **settings):
    [step] = read(sql, *args, **settings).steps
    return step


def codes(analysis):
    return [problem.code for problem in analysis.problems]


def flows(write):
    return {(f"{f.source.name}.{f.source_column}", f.target_column) for f in write.columns}
