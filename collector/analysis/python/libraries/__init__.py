"""What calls into Spark, pandas, database clients and the standard library do to lineage."""
