"""What people and their tools change: edges, tokens and quality checks."""
