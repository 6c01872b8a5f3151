/** Numbers, times and codes as people read them. */

import type { End, Job, Node, Place, Window } from "../api/types";

const numbers = new Intl.NumberFormat("en");

export function figure(count: number): string {
  return numbers.format(count);
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${figure(count)} ${count === 1 ? one : many}`;
}

const SPELLINGS = new Map([
  ["ml_model", "ML model"],
  ["dbt", "dbt"],
  ["bigquery", "BigQuery"],
  ["openlineage", "OpenLineage"],
  ["gs", "GCS"],
  ["dbfs", "DBFS"],
  ["ok", "OK"],
  ["dynamic_sql", "Dynamic SQL"],
]);

/** A code such as `materialized_view`, as the start of a sentence. */
export function titled(code: string): string {
  return SPELLINGS.get(code) ?? sentence(code.replaceAll("_", " "));
}

export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

const UNITS = [
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
] as const;

export function span(seconds: number): string {
  const [unit, size] = UNITS.find(([, length]) => seconds >= 0.98 * length) ?? ["second", 1];
  return counted(Math.round(seconds / size), unit);
}

export function every(seconds: number): string {
  return `every ${span(seconds).replace(/^1 /, "")}`;
}

export function relative(time: string): string {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  if (Math.abs(seconds) < 60) return "just now";
  return seconds > 0 ? `${span(seconds)} ago` : `in ${span(-seconds)}`;
}

export function exact(time: string): string {
  return `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`;
}

/** A name's qualifier, with its separator, and its last part. A title has no qualifier. */
export function splitName(label: string): [string, string] {
  // A table's name may hold a slash too, but a path starts with one, a scheme or a stage's @.
  const isPath = /^(\/|[\w+-]+:\/|@.*\/)/.test(label);
  const last = isPath ? /[^/]+\/?$/ : /(?:"[^"]*"|`[^`]*`|[^.]+)$/;
  const at = last.exec(label)?.index ?? 0;
  return [label.slice(0, at), label.slice(at)];
}

export function nameParts(node: Node): [string, string] {
  if (node.restricted) return ["", "Restricted asset"];
  const isTitle = node.kind !== "path" && node.label !== node.name;
  return isTitle || node.kind === "business_definition" ? ["", node.label] : splitName(node.label);
}

/** The kind leads, as in "dbt · model.shop." above "orders". */
export function jobParts({ kind, label, restricted }: Job): [string, string] {
  if (restricted) return ["", "Restricted job"];
  const [qualifier, last] = /\s|\.(py|sql|ipynb|\d+)$/.test(label) ? ["", label] : splitName(label);
  return [titled(kind) + (qualifier ? ` · ${qualifier}` : " "), last];
}

/** The token may not see it, and its name is a placeholder. */
export function isWithheld(end: End): boolean {
  return end.namespace === "restricted";
}

export function isPlaceholder(nodeId: string): boolean {
  return nodeId.startsWith("restricted:");
}

export function placeParts(label: string, column: string | null): [string, string] {
  return column === null ? splitName(label) : [`${label}.`, column];
}

export function placeLabel({ node_id, label, column }: Place): string {
  return isPlaceholder(node_id) ? "a withheld column" : placeParts(label, column).join("");
}

export function windowUse({ kind }: Window): string {
  return kind === "sort" ? "Sorted by" : "Ordered or partitioned by";
}

export const WITHHELD_COLUMN = "Name withheld";

export function endLabel(end: End): string {
  if (isWithheld(end)) return "Restricted asset";
  return end.column === undefined ? end.name : `${end.name}.${end.column}`;
}

/** The texts that occur more than once. */
export function repeated(texts: readonly string[]): Set<string> {
  const seen = new Set<string>();
  return new Set(texts.filter((text) => seen.has(text) || !seen.add(text)));
}

/** Without its scheme, which the rest of the page tells. */
export function accountOf({ namespace }: Pick<Node, "namespace">): string {
  return namespace.replace(/^\w+:\/\//, "");
}
