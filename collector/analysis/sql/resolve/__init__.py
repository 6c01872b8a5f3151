"""Traces each column of a query to the stored columns that it comes from.

Start at `resolver`. The walk is bottom-up: `sources` fills a `Scope` from the FROM clause,
`lookup` finds each name in it, `expressions` combines the names into a `Value`, and `queries`
gives a `Row` of those. As SQL nests, these modules call each other through the `Resolver`.
"""
