"""Retention, and taking back what a source or a sync added."""
