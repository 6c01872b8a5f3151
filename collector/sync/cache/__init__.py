"""Parsing each statement shape once, in worker processes, and keeping the result."""
