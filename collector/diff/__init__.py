"""Compares two versions of a repository, and tells what the change breaks. Writes nothing."""
