"""A sync: feeds/ reads batches, plan/ turns each into changes, and commit.py stores them."""
