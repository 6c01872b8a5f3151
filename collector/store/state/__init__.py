"""How far collection has come: cursors, syncs, leases and open sessions."""
