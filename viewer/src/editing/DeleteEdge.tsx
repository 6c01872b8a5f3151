import { Trash2 } from "lucide-react";

import { request } from "../api/client";
import type { Edge } from "../api/types";
import { endLabel } from "../ui/words";
import { Confirmed } from "./Confirmed";

/** Kinds of evidence that need no run. */
const DEFINITIONS = ["view_definition", "code", "catalog"];

export function DeleteEdge({ edge }: { edge: Edge }) {
  return (
    <Confirmed
      face={
        <>
          <Trash2 /> Delete edge
        </>
      }
      question="Delete this edge?"
      verb="Delete"
      write={() => request(`/edges/${edge.id}`, { method: "DELETE" })}
    >
      <p className="prose">
        From <strong>{endLabel(edge.source)}</strong> to <strong>{endLabel(edge.target)}</strong>.
      </p>
      <p className="hint">
        {edge.source.column === undefined && "Its column edges go with it. "}
        {whenItReturns(edge)} You can undo this under Changes.
      </p>
    </Confirmed>
  );
}

function whenItReturns({ evidence, observed, origins }: Edge): string {
  const isDefined = evidence.some(({ kind }) =>
    observed ? DEFINITIONS.includes(kind) : kind !== "declaration",
  );
  const causes = [
    observed && "a run later than this deletion moves the data again",
    isDefined && "a sync reads it in a definition, code or a catalog again",
    origins.includes("managed") && "its application declares it again",
  ].filter(Boolean);
  if (!causes.length) return "It stays deleted.";
  const earlierRuns = observed ? " Syncing earlier runs does not bring it back." : "";
  return `It returns if ${causes.join(", or if ")}.${earlierRuns}`;
}
