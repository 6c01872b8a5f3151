"""Processes that parse, and their limits of time and memory."""
