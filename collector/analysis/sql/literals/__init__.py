"""Which literals name things, which are credentials, and how the rest are hidden."""
