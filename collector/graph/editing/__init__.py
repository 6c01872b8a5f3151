"""Changes that people make to edges, business definitions and quality checks."""
