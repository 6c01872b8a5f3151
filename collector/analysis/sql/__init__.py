"""Statement text in, steps and problems out. Pure."""
