"""From statements and scripts to steps."""
