"""How strings, numbers, comments and names are written."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Lexing:
    """Masking relies on these: a string that is not recognised would be stored as it is."""

    string_quotes: str = "'"
    # The letters that may come before a string's quote, as in x'1f'.
    string_prefixes: tuple[str, ...] = ("x", "n")
    # A backslash escapes the next character of a string, or of a quoted name.
    backslash_in_strings: bool = False
    backslash_in_names: bool = False
    # In E'a\'b' it does, though not in other strings.
    escape_strings: bool = False
    # In r'a\' the backslash does not escape the quote either.
    raw_strings_end_at_any_quote: bool = False
    # 'it''s' is one string.
    doubled_quotes: bool = True
    # How a quote is escaped in the strings that masking writes.
    escaped_quote: str = "''"
    # Strings in three quotes, which alone may span lines.
    triple_quotes: bool = False
    # $$text$$
    dollar_strings: bool = False
    # $body$text$body$
    dollar_tags: bool = False

    # 0x1f
    hex_numbers: bool = False
    # 1_000
    underscores_in_numbers: bool = False
    # Letters that give a number's type, as in 1.5BD.
    number_suffixes: tuple[str, ...] = ()
    # 1st_table is a name, not a number and a name.
    digits_start_names: bool = False
    # my-project-42.dataset.t is a name, not a subtraction.
    hyphens_in_names: bool = False
    # t@20260101000000000 is a version of a table.
    version_suffixes: bool = False
    # @stage/path and file:///path need no quotes.
    bare_paths: bool = False

    # Besides --, a line comment starts with // or with #.
    slash_comments: bool = False
    hash_comments: bool = False
    nested_comments: bool = True
    # The comment `-- COMMAND ----` ends a notebook's cell, and so a statement.
    notebook_cells: bool = False
    # #orders is a name.
    hash_names: bool = False
    # A line of psql's own, such as \set, and the rows after COPY … FROM stdin count as comments.
    psql_lines: bool = False
