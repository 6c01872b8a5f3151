/** The parts of the API's replies that the viewer reads. /openapi.json describes them in full. */

export interface Page<T> {
  items: T[];
  next: string | null;
}

export interface Quality {
  status: "clean" | "anomalies" | "unchecked";
  anomalies: number | null;
  checked_at: string | null;
}

export interface Node {
  id: string;
  name: string;
  namespace: string;
  label: string;
  kind: string;
  source_type: string;
  external: boolean;
  restricted: boolean;
  url: string | null;
  quality: Quality;
}

export interface Asset extends Node {
  owner: string | null;
  owner_from: "job" | "catalog" | null;
  has_lineage: boolean;
  last_observed: string | null;
}

/** A column or field of an asset, or with a null `column` the asset itself. */
export interface Place {
  node_id: string;
  label: string;
  column: string | null;
}

/** `source` orders or partitions the rows from which `target` is computed. */
export interface Window {
  source: Place & { column: string };
  target: Place & { column: string };
  kind: "window" | "sort";
}

export interface HeldTag {
  tag: string;
  field: string | null;
  inherited: boolean;
  how: "origin" | "copied" | "transformed" | "aggregated" | "unknown" | "stopped";
  superseded: boolean;
  origin: Place;
  set_by: string | null;
}

export interface AssetTags {
  node_id: string;
  tags: HeldTag[];
  columns: Record<string, HeldTag[]>;
}

export interface TagsOfAssets {
  items: AssetTags[];
  truncated: boolean;
}

export interface Column {
  name: string;
  type: string | null;
  has_lineage: boolean;
  upstream: number;
  downstream: number;
  indirect: number;
  removed: boolean;
  fields: string[];
  windows: Window[];
  description: string | null;
  tags: HeldTag[];
}

export interface ColumnMatch {
  asset: Node;
  column: string;
  has_lineage: boolean;
}

export interface TagMatch {
  tag: string;
  asset: Node;
  column: string | null;
}

export interface SchemaVersion {
  version: number;
  at: string;
  seen_in: "catalog" | "ddl";
  columns: { name: string; type: string | null }[];
  added: string[];
  removed: string[];
  changed: { name: string; before: string; after: string }[];
}

export interface Run {
  job_id: number;
  job: string;
  run_id: string | null;
  status: "running" | "succeeded" | "failed" | "cancelled" | "skipped";
  started_at: string;
  ended_at: string | null;
  error: string | null;
}

export interface Timing {
  last_run: Run | null;
  usual_interval_seconds: number | null;
  next_expected: string | null;
  overdue: boolean;
}

export interface Job extends Timing {
  id: number;
  name: string;
  label: string;
  kind: string;
  owner: string | null;
  url: string | null;
  restricted: boolean;
  status: Run["status"] | "never_run";
}

export interface JobDetail extends Job {
  inputs: Node[];
  outputs: Node[];
  analysis: {
    status: "complete" | "partial" | "fallback" | "failed" | "none";
    warnings: { code: string; message: string | null }[];
  };
  sql: string | null;
  sql_ran_at: string | null;
}

export interface AssetDetail extends Asset {
  description: string | null;
  descriptions: { column: string | null; text: string; source: string }[];
  tags: HeldTag[];
  tags_truncated: boolean;
  sources: string[];
  columns: Column[];
  schema_versions: SchemaVersion[];
  written_by: Job[];
  read_by: Job[];
  jobs_left_out: number;
  checks: { checker: string; anomalies: number; checked_at: string; detail: string | null }[];
}

export interface End {
  namespace: string;
  name: string;
  column?: string;
}

export interface Evidence {
  provider: string;
  kind: string;
  computed_by: string;
  relation: string;
  source: string;
  fallback: boolean;
  statement_id: string | null;
  sql: string | null;
  via: { statement_id: string; sql: string | null }[];
  user: string | null;
  job: string | null;
  first_sync: number;
  last_sync: number;
  first_seen: string;
  last_seen: string;
}

export interface Edge {
  id: number;
  source: End;
  target: End;
  transformation: "identity" | "transformation" | "aggregation" | "unknown" | null;
  expression: string | null;
  renamed: boolean;
  origins: string[];
  observed: boolean;
  superseded: boolean;
  first_seen: string;
  last_seen: string;
  count: number;
  note: string | null;
  note_withheld?: boolean;
  evidence: Evidence[];
  evidence_left_out: number;
  evidence_next: string | null;
  indirect?: { column: string; kind: string }[];
  fields?: FieldFlow[];
}

export interface FieldFlow {
  source: string;
  target: string;
  transformation: Edge["transformation"];
  carries_fields: boolean;
  superseded: boolean;
}

export interface GraphEdge extends Edge {
  source_node_id: string;
  target_node_id: string;
  job_ids: number[];
  column_count: number;
}

export interface GraphNode extends Node {
  /** Negative upstream. */
  depth: number;
  more_upstream: number;
  more_downstream: number;
  columns: string[];
}

export interface GraphJob extends Job {
  inputs: string[];
  outputs: string[];
}

export interface Graph {
  root: string | null;
  column: string | null;
  job: number | null;
  nodes: GraphNode[];
  edges: GraphEdge[];
  external_nodes: GraphNode[];
  external_edges: GraphEdge[];
  jobs: GraphJob[];
  windows: Window[];
  truncated: boolean;
  left_out: { nodes: number; edges: number };
  summary: Timing;
}

export interface Step extends Place {
  steps_left_out?: number;
}

export interface Affected extends Node {
  owner: string | null;
  distance: number;
  usage: "table" | "column" | "indirect" | "possible";
  columns: string[];
  used_for: string[];
  path: Step[];
}

export interface BlindSpot {
  code: string;
  message: string;
}

export interface Reader {
  name: string;
  kind: "user" | "tool" | "dashboard";
  label: string;
  reads: number;
  last_read: string;
}

export interface ColumnReads {
  name: string;
  reads: number;
  last_read: string | null;
  possible: number;
}

export interface Usage {
  column: string | null;
  message: string;
  days: { day: string; reads: number }[];
  collected_to: string | null;
  readers: Reader[];
  columns: ColumnReads[];
  fields: ColumnReads[];
  views: (Node & { reads: number; last_read: string })[];
  blind_spots: BlindSpot[];
}

export interface UnusedItem {
  namespace: string;
  name: string;
  column: string | null;
  kind: string;
  last_written: string | null;
  jobs: Pick<Job, "id" | "label" | "kind">[];
}

export interface Unused extends Page<UnusedItem> {
  message: string;
  total: number;
  blind_spots: BlindSpot[];
}

export interface TaggedPlace extends Place {
  namespace: string;
  name: string;
  kind: string;
  inherited: boolean;
  how: HeldTag["how"];
  superseded: boolean;
  path: Step[];
}

export interface Tagged {
  tag: string;
  message: string;
  items: TaggedPlace[];
  readers: Reader[];
  stops: { name: string; column: string | null; set_by: string; set_at: string }[];
  hidden: number;
  truncated: boolean;
  blind_spots: BlindSpot[];
}

export interface Impact {
  total: number;
  message: string;
  assets: Affected[];
  dashboards: Affected[];
  ml_models: Affected[];
  definitions: Affected[];
  jobs: Job[];
  readers: Reader[];
  superseded: Affected[];
  left_out: number;
  /** Given only when nothing depends on it or reads it. */
  coverage: object | null;
  blind_spots: BlindSpot[];
}

export interface Cause {
  kind: "failed_job" | "skipped_job" | "overdue_job" | "schema_change" | "dropped" | "quality";
  at: string;
  message: string;
  error: string | null;
  asset: Node;
  job: Job | null;
  path: Step[];
}

export interface RootCause {
  message: string;
  causes: Cause[];
  blind_spots: BlindSpot[];
  truncated: boolean;
}

export interface Insight {
  kind: string;
  severity: "info" | "warning";
  message: string;
  edge_ids: number[];
}

export interface Explanation {
  status: string;
  message: string;
  reading: { text: string; confidence: string; edge_ids: number[]; model: string } | null;
}

export interface Insights {
  items: Insight[];
  explanation: Explanation;
}

/** A token that is limited to patterns gets only the counts. */
export interface SyncReport {
  error?: string | null;
  partial_rows?: number;
  rows?: Record<"read" | "lineage" | "no_data" | "skipped" | "problem", number>;
  edges?: { new: number; refreshed: number };
  notices?: { relation: string; code: string; message: string }[];
  relations?: {
    relation: string;
    status: string;
    rows: number;
    error?: string | null;
    remedy?: string | null;
  }[];
}

export interface Sync {
  id: number;
  source: string;
  status: string;
  started_at: string;
  report: SyncReport;
}

export interface SyncProblem {
  code: string;
  rows: number;
  relation: string | null;
  message: string | null;
  statement_id: string | null;
  sql: string | null;
  open: boolean;
  remedy: string;
}

export interface Source {
  name: string;
  type: string;
  namespace: string | null;
  enabled: boolean;
  read_to: string | null;
  lag_seconds: number | null;
  behind: boolean;
  next_run_at: string | null;
  last_sync: Sync | null;
  open_problems: { code: string; rows: number }[];
}

export interface Facets {
  sources: string[];
  kinds: string[];
  namespaces: string[];
}

export interface Identity {
  name: string;
  role: "member" | "manager" | "admin";
  patterns: string[];
  open: boolean;
}

export interface Change {
  id: number;
  at: string;
  who: string;
  action: string;
  subject: string;
  edge_id: number | null;
  detail: string | null;
  detail_withheld: boolean;
  earlier_note: string | null;
  earlier_note_withheld: boolean;
  undoable: boolean;
}

export interface Token {
  id: number;
  name: string;
  role: Identity["role"];
  patterns: string[];
  created_at: string;
  created_by: string;
  revoked_at: string | null;
}
