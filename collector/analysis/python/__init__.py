"""Python text in, steps and problems out. Pure."""
