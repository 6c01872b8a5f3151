"""Text in, steps and problems out. Nothing here reads a store, a setting or a clock."""
