"""When an edge is superseded, for the `edge_states` view and for questions about the past.

Migrations build the view from these texts, so once released they must never change. A new rule
is a new function here, and a new migration.
"""


def superseded(edge: str, flows: str = "flows", endings: str = "endings") -> str:
    """A condition on the row `edge`. A subquery may stand in for either table.

    An ending speaks only for edges of its own origin, and nothing else overrules collection.
    """
    held = f"FROM flow_edges fe JOIN {flows} f ON f.id = fe.flow_id WHERE fe.edge_id"
    return f"""EXISTS (
    SELECT 1 FROM assets a
    JOIN {endings} n ON n.asset_key = a.key
    JOIN {flows} ending ON ending.id = n.flow_id
    WHERE a.id IN ({edge}.source_asset, {edge}.target_asset)
      AND (n.kind = 'dropped' OR a.id = {edge}.target_asset)
      AND (n.column_key = 0 OR EXISTS (
        SELECT 1 FROM columns c WHERE c.id IN ({edge}.source_column, {edge}.target_column)
          AND c.asset_id = a.id AND c.key = n.column_key))
      AND (n.kind <> 'sources' OR {edge}.table_edge_id IS NOT NULL)
      AND EXISTS (SELECT 1 {held} = {edge}.id AND f.origin = ending.origin)
      AND NOT EXISTS (
        SELECT 1 {held} = CASE WHEN n.kind = 'sources' THEN {edge}.table_edge_id ELSE {edge}.id END
        AND ((f.last_seen >= ending.last_seen AND (f.observed OR f.origin = ending.origin))
          OR f.origin IN ('manual', 'managed')
          OR (f.standing AND n.kind = 'dropped' AND f.origin = ending.origin)
          OR (ending.origin <> 'collected' AND (f.standing OR f.origin = 'collected'))))
  )"""


def superseded_or_withdrawn(edge: str, flows: str = "flows", endings: str = "endings") -> str:
    """The rule from migration 0005 on: also an edge that only code claimed, and none does now.

    Code that still claims the table edge, with its columns unknown, withdraws no column edge.
    """
    held = f"FROM flow_edges fe JOIN {flows} f ON f.id = fe.flow_id WHERE fe.edge_id"
    return f"""({superseded(edge, flows, endings)} OR (
    NOT EXISTS (SELECT 1 {held} = {edge}.id AND (f.origin <> 'code' OR f.standing))
    AND NOT EXISTS (
      SELECT 1 {held} = {edge}.table_edge_id
      AND f.origin = 'code' AND f.standing AND NOT f.all_columns)))"""
