"""Writing what was collected: assets, edges, evidence and runs."""
