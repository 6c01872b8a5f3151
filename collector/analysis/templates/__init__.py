"""Templates in, plain SQL out. No code of the repository is run."""
