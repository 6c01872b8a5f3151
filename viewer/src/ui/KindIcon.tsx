import {
  AppWindow,
  BookOpen,
  BrainCircuit,
  ChartColumn,
  Eye,
  Folder,
  Inbox,
  Layers,
  Lock,
  type LucideIcon,
  SquareStack,
  Table2,
  Tag,
  TextCursor,
  User,
  Waves,
  Workflow,
} from "lucide-react";

import { titled } from "./words";

const ICONS = new Map<string, LucideIcon>([
  ["view", Eye],
  ["materialized_view", Layers],
  ["stream", Waves],
  ["stage", Inbox],
  ["path", Folder],
  ["dashboard", ChartColumn],
  ["ml_model", BrainCircuit],
  ["business_definition", BookOpen],
  ["restricted", Lock],
  ["job", Workflow],
  ["group", SquareStack],
  ["column", TextCursor],
  ["tag", Tag],
  ["user", User],
  ["tool", AppWindow],
]);

export function KindIcon({ kind }: { kind: string }) {
  const glyph = { Icon: ICONS.get(kind) ?? Table2 };
  return (
    <span className="kind-icon" data-kind={kind} title={titled(kind)} aria-hidden>
      <glyph.Icon />
    </span>
  );
}
