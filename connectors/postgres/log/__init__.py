"""The server log, from its files to the statements that took effect."""
