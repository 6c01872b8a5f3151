"""Reads SQL as the resolver does, and also notes how each value is computed.

A digest of each expression travels with a column's origins, as one more origin. So it passes
through CTEs, stars and unions by the resolver's own rules, and reaches only the columns it feeds.
"""
