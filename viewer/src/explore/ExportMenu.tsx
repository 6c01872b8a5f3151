import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";

import { request } from "../api/client";
import type { Scene } from "../graph/scene";
import { Popover } from "../ui/overlays";
import { Failure, Loading } from "../ui/states";
import { counted } from "../ui/words";
import { filterParams } from "../view/requests";
import type { View } from "../view/view";

const FORMATS = [
  { format: "csv", name: "CSV", suffix: "csv", use: "For spreadsheets" },
  { format: "jsonl", name: "JSON Lines", suffix: "jsonl", use: "With the latest evidence" },
  { format: "openlineage", name: "OpenLineage", suffix: "ol.jsonl", use: "For catalogs" },
  { format: "mermaid", name: "Mermaid", suffix: "mmd", use: "For Markdown", comment: "%%" },
  { format: "dot", name: "DOT", suffix: "dot", use: "For Graphviz", comment: "//" },
];
/** The API's limit. */
const MOST_EDGES = 4000;

interface Props {
  view: View;
  scene: Scene;
  name: string;
  /** Assets that the server's limit cut off. */
  leftOut: number;
}

export function ExportMenu(props: Props) {
  const face = (
    <>
      <Download /> Export
    </>
  );
  return (
    <Popover label="Export" face={face}>
      <Formats {...props} />
    </Popover>
  );
}

function Formats({ view, scene, name, leftOut }: Props) {
  const edge = scene.edges.slice(0, MOST_EDGES).map(({ id }) => id);
  const omissions = omissionsOf(scene, leftOut);
  const download = useMutation({
    async mutationFn({ format, suffix, comment }: (typeof FORMATS)[number]) {
      const response = await request("/export", {
        params: { format, edge, ...filterParams(view) },
      });
      const content = await response.blob();
      const note = comment && omissions ? `${comment} ${omissions}\n` : "";
      save(new Blob([content, note], { type: content.type }), `${fileName(name)}.${suffix}`);
      return Number(response.headers.get("X-Lineage-Hidden-Edges"));
    },
  });
  if (!edge.length) return <p className="nothing">This view has no edges to export.</p>;
  return (
    <>
      <p className="hint">
        The {counted(edge.length, "edge")} in this view, groups included. {omissions}
      </p>
      <ul className="menu">
        {FORMATS.map((choice) => (
          <li key={choice.format}>
            <button
              type="button"
              className="row"
              aria-label={choice.name}
              onClick={() => download.mutate(choice)}
            >
              {choice.name} <span className="aside">{choice.use}</span>
            </button>
          </li>
        ))}
      </ul>
      {download.isPending && <Loading what="the export" />}
      {download.error && <Failure error={download.error} />}
      {download.data ? (
        <p className="hint" role="status">
          Access rules hid {counted(download.data, "edge")}.
        </p>
      ) : null}
    </>
  );
}

function omissionsOf({ edges, filtered }: Scene, leftOut: number): string {
  const omitted = [
    leftOut > 0 && `at least ${counted(leftOut, "asset")} past the view's limit`,
    edges.length > MOST_EDGES && `${counted(edges.length - MOST_EDGES, "edge")} past the limit`,
    filtered > 0 && "assets of a hidden kind, unless they lie between others",
  ].filter(Boolean);
  return omitted.length ? `Left out: ${omitted.join("; ")}.` : "";
}

/** A file's name may have 255 bytes, and a letter takes up to four. */
const MOST_LETTERS = 60;

function fileName(name: string): string {
  const safe = name.replaceAll(/[^\p{L}\p{M}\p{N}_.-]+/gu, "_");
  return Array.from(safe).slice(-MOST_LETTERS).join("");
}

const DOWNLOAD_START_MS = 10_000;

function save(content: Blob, name: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_START_MS);
}
