"""How a query's names resolve, and what its output columns are called.

Each default is standard SQL, or else the choice that assumes least.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

STANDARD_KEYWORDS = frozenset({"current_date", "current_time", "current_timestamp", "default"})


@dataclass(frozen=True, slots=True, kw_only=True)
class Pivots:
    """The names of the columns of `PIVOT (SUM(a) AS total FOR k IN ('x'))`, and their order."""

    # `total_x`, not `x_total`.
    aggregate_first: bool = False
    # The aggregate's alias is in the name even if there is only one aggregate.
    names_single_aggregate: bool = False
    # One of several aggregates that has no alias is named by its text: `x_sum(a)`.
    names_from_calls: bool = False
    # `'x'`, not `x`.
    keeps_quotes: bool = False
    # `true` and `null`, not `TRUE` and `NULL`.
    lower_case_keywords: bool = False
    # 1.5 gives `_1_point_5`, and -1 gives `minus_1`.
    spells_out_numbers: bool = False
    # `UNPIVOT (v FOR k IN (a, b))` gives v before k.
    unpivot_values_first: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Queries:
    # A select item sees earlier aliases: `SELECT a AS x, x + 1`.
    lateral_aliases: bool = False
    # `SELECT a AS x FROM t JOIN u ON x = b`.
    aliases_in_from: bool = False
    # `SELECT a AS x FROM t WHERE x > 0`.
    aliases_in_where: bool = False
    # In `SELECT a AS b … GROUP BY b`, b is the alias even if it is a column too.
    grouping_prefers_aliases: bool = False
    # A table's alias is a value, and hides columns: `SELECT t FROM t`.
    alias_is_row: bool = False
    # The same, but any column of that name comes first.
    alias_is_row_last: bool = False
    # A CTE may read itself without the word RECURSIVE.
    implicit_recursion: bool = False
    # Under RECURSIVE, a CTE may read a later one.
    forward_cte_references: bool = False

    # Lower-case words that are values, not columns, unless a table qualifies them.
    value_keywords: frozenset[str] = STANDARD_KEYWORDS
    # Lower-case columns that a table has without listing them. They have no lineage.
    pseudo_columns: frozenset[str] = frozenset()
    # How the names of further such columns start.
    pseudo_prefixes: tuple[str, ...] = ()
    # Upper-case aggregate functions, besides those that all dialects share.
    aggregates: frozenset[str] = frozenset()
    # Lower-case words after a sequence's name: `ids.nextval`.
    sequence_members: frozenset[str] = frozenset()
    # `$2` is the second column.
    positional_columns: bool = False
    # A query names a variable as `v`, with no colon or dollar before it.
    bare_variables: bool = True
    # `session.v` and `system.session.v` are variables.
    session_qualified_variables: bool = False
    # In the body of function f, `f.p` is its parameter p.
    function_qualified_parameters: bool = False
    # By function: the position of a bare word that is no column, and the fewest arguments
    # of a call that has it. `DATEADD(day, 1, a)` is (0, 3).
    bare_word_arguments: Mapping[str, tuple[int, int]] = field(default_factory=dict)

    # A value may be a struct, whose fields have an order. An object's keys have none.
    has_structs: bool = True
    # `a.b` may be the field b of column a.
    dotted_fields: bool = False
    # `s[OFFSET(0)]` is a field of the struct s.
    fields_by_position: bool = False
    # Of NAMED_STRUCT and ARRAYS_ZIP, those that are built in.
    struct_functions: frozenset[str] = frozenset()
    # Functions that make a struct of their arguments.
    struct_constructors: frozenset[str] = frozenset({"STRUCT"})
    # `a.lower()` means `lower(a)`.
    method_calls: bool = False
    # Functions whose second argument lists the result's fields: `from_json(a, 'b INT')`.
    schema_string_functions: frozenset[str] = frozenset()

    # With no alias, `a + b` is named by its text.
    names_from_text: bool = False
    # With no alias, `sum(a)` is named by its text, though other expressions are not.
    names_from_plain_calls: bool = False
    # With no alias, `sum(a)` is named sum, and `a + b` is named ?column?.
    names_from_functions: bool = False
    # A second column called a becomes a_1.
    numbers_duplicates: bool = False
    # With no alias, `f(a).b` is named b.
    names_from_fields: bool = False
    # With no alias, `CAST(a AS INT)` is named a.
    names_from_casts: bool = False
    # With no alias, `a:b.c` is named c.
    names_from_json_paths: bool = False
    # With "col", the columns of VALUES are col1, col2 and so on. With None, they have no names.
    values_column_prefix: str | None = None
    values_first_number: int = 1

    # The lower-case name of a table that has one row and no lineage.
    dummy_table: str | None = None
    # The built-in functions in FROM whose rows come from their arguments alone, with their
    # columns: () for one that the alias names, and ("*",) where the call decides. With these,
    # the alias of UNNEST is a table's. With None, FROM has the cloud warehouses' functions.
    row_functions: Mapping[str, tuple[str, ...]] | None = None
    # Functions in FROM whose first argument is a path. `FROM 'a.csv'` then reads a file too.
    file_readers: frozenset[str] = frozenset()
    # `COLUMNS('a.*')` and `* LIKE 'a%'` pick columns.
    column_patterns: bool = False
    # `PIVOT t ON k USING sum(v)` is a query.
    pivot_statements: bool = False
    # `FROM t, t.items` unnests an array.
    array_paths_in_from: bool = False
    # A path in one pair of quotes implies no alias: after FROM `d.t`, `t.a` starts at a column.
    quoted_path_lacks_alias: bool = False
    # `SELECT explode(a)` gives rows, and may give several columns.
    generators_in_select: bool = False
    # Grouping by one of these adds a column of its name: `GROUP BY window(ts, '1 hour')`.
    time_window_functions: frozenset[str] = frozenset()
    # UNION BY NAME fills a column that one side lacks with NULL.
    by_name_fills_nulls: bool = False
    # In `|> SET a = 1, b = a`, b gets the new a.
    sequential_pipe_set: bool = False
    pivots: Pivots = Pivots()
