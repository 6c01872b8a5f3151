"""What is known while a job is read: variables, DataFrames and the SQL session."""
