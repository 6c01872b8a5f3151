"""Token repairs: rewrites that turn syntax which sqlglot misreads into a form with equal lineage.

The compiled parser cannot be subclassed, so this is where it learns missing syntax.
"""

from functools import cache

from collector.analysis.sql.syntax.repairs.chained_calls import ChainedCallRepairs
from collector.analysis.sql.syntax.repairs.common import COMMON_RULES, Repairs
from collector.analysis.sql.syntax.repairs.expressions import ExpressionRepairs
from collector.analysis.sql.syntax.repairs.operators import OperatorRepairs
from collector.analysis.sql.syntax.repairs.standard_functions import StandardFunctionRepairs
from collector.analysis.sql.syntax.repairs.tables import TableRepairs
from collector.dialects import DIALECTS


@cache
def repairs_of(dialect: str) -> type[Repairs]:
    """The common repairs, and those that the dialect names."""

    class Chosen(
        TableRepairs,
        ExpressionRepairs,
        ChainedCallRepairs,
        OperatorRepairs,
        StandardFunctionRepairs,
    ):
        pass

    named = DIALECTS[dialect].grammar.repairs.items()
    Chosen.rules = COMMON_RULES | {word: getattr(Chosen, name) for word, name in named}
    return Chosen
