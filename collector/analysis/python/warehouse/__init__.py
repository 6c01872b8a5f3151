"""Turning a job's SQL, table names and DataFrame writes into steps, through the SQL reader."""
