"""Where tags were put, and where lineage takes them."""
