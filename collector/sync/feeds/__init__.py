"""Reading a connector's feeds: time windows, cursors, retries and sorting."""
