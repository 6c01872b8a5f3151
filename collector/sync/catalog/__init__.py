"""Permanent tables as planning sees them: their stored names, and their columns over time."""
