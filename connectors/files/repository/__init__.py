"""A repository of code: its projects, templates and schema files."""
