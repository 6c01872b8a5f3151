"""Turning a batch of records into changes for the store. Nothing here writes.

Start at planner.py. Records become rows (intake, snapshot), the rows are replayed in time order
until the result is stable (fixed_point, replay, rules), and the last replay becomes the changes
(history, snapshot, builder). statement.py plans a single statement.
"""
