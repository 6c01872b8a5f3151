"""OpenLineage events in and out."""

# Events with this producer come from a store like ours, so their names are already as stored.
PRODUCER = "urn:lineage-collector"
# Ours too, but with names as another catalog spells them, which have to be matched again.
RENAMING_PRODUCER = "urn:lineage-collector:renamed"
# Events from `collector.tracking`.
TRACKING_PRODUCER = "urn:lineage-collector:tracking"
# A run facet of our own. It says which of an exported event's edges no real run has shown.
OWN_FACET = "lineageCollector"
