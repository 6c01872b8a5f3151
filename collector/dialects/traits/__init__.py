"""The ways in which dialects differ, grouped by the stage that asks. Defaults are standard SQL."""
