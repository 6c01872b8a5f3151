"""Turning a batch of records into changes for the store. Nothing here writes."""
