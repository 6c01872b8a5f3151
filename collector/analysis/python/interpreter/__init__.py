"""Following the syntax tree without running it: expressions, statements and definitions."""
