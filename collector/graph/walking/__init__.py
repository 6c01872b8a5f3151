"""Following edges upstream and downstream, within a depth and a cap."""
