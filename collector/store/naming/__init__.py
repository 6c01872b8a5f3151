"""Finding the stored asset behind a name that a person or another tool wrote."""
