"""Temporary tables: what each session holds, and bridging edges across them."""
