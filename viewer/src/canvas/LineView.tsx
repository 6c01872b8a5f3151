import type { EdgeProps } from "@xyflow/react";
import { StickyNote } from "lucide-react";
import { memo } from "react";
import { createPortal } from "react-dom";

import { type Line, linkKind, styleOf } from "../graph/cards";
import { dragged, shownExpression, trace } from "../graph/geometry";
import { LinkBadge } from "../ui/badges";
import { classes } from "../ui/classes";
import { counted } from "../ui/words";
import { select, useIsSelected } from "../view/navigation";
import { type LineEdge, useStage } from "./elements";
import { useIsLit } from "./spotlight";

export const LineView = memo(function LineView(props: EdgeProps<LineEdge>) {
  const { line, ends, labelled, inLens, selection } = props.data;
  const from = { x: props.sourceX, y: props.sourceY };
  const to = { x: props.targetX, y: props.targetY };
  const { path, arrow, label } = trace(dragged(props.data.course, from, to));
  const { labels } = useStage();
  const [isLit, isSelected] = [useIsLit(line.id), useIsSelected(selection)];
  const { derived, superseded } = styleOf(line);
  const looks = classes(
    derived && "derived",
    superseded && "superseded",
    line.columns && "on-chain",
    inLens && "in-lens",
    isLit && "lit",
    isSelected && "selected",
  );
  const hasLabel = labelled || ((isLit || isSelected) && !line.bare && line.edges.length > 0);
  const status = superseded ? "Superseded" : derived ? "Derived" : "Observed";
  const button = hasLabel && (
    <button
      type="button"
      className={classes("line-label nopan", looks)}
      style={{ transform: `translate(${label.x}px, ${label.y}px) translate(-50%, -50%)` }}
      aria-label={`${status} ${line.columns ? "link" : "line"} from ${ends}: ${caption(line).join(", ")}`}
      title={`${status}: ${caption(line).join(", ")}`}
      onClick={() => select(selection)}
    >
      <Caption line={line} />
    </button>
  );
  return (
    <g className={classes("line", looks)}>
      <path className="line-reach" d={path} />
      <path className="line-stroke" d={path} />
      <path className="line-arrow" d={arrow} />
      {labels && createPortal(button, labels)}
    </g>
  );
});

function caption(line: Line): string[] {
  const [first, ...others] = line.edges;
  if (!first) return [];
  if (line.columns) return [linkKind(first), shownExpression(line) ?? []].flat();
  const origins = [...new Set(line.edges.flatMap((edge) => edge.origins))].join(", ");
  if (others.length) return [counted(line.edges.length, "edge"), origins];
  if (first.column_count) return [counted(first.column_count, "column"), origins];
  const [use] = first.indirect ?? [];
  return [use ? `to ${use.kind.replace("_by", "")}` : "no columns", origins];
}

function Caption({ line }: { line: Line }) {
  const [what, detail] = caption(line);
  const [edge] = line.edges;
  const note = line.edges.some((other) => other.note) && <StickyNote />;
  if (line.columns && edge) {
    return (
      <>
        <LinkBadge edge={edge} />
        {detail && <code>{detail}</code>}
      </>
    );
  }
  return (
    <>
      <span className="line-count">
        {what} {note}
      </span>
      <span className="line-origin">{detail}</span>
    </>
  );
}
