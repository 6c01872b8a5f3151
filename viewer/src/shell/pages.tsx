import type { ComponentType } from "react";

import { ChangesPage } from "../changes/ChangesPage";
import { ProblemDot } from "../syncs/ProblemDot";
import { SyncsPage } from "../syncs/SyncsPage";
import { TokensPage } from "../tokens/TokensPage";
import { UnusedPage } from "../usage/UnusedPage";
import type { View } from "../view/view";

interface Page {
  /** As the address has it. */
  name: string;
  title: string;
  Body: ComponentType<{ view: View }>;
  /** Drawn after the title in the top bar. */
  Mark?: ComponentType;
  forAdmins?: boolean;
}

/** The pages beside the graph, in the top bar's order. */
export const PAGES: Page[] = [
  { name: "unused", title: "Unused", Body: UnusedPage },
  { name: "changes", title: "Changes", Body: ChangesPage },
  { name: "syncs", title: "Syncs", Body: SyncsPage, Mark: ProblemDot },
  { name: "tokens", title: "Tokens", Body: TokensPage, forAdmins: true },
];

export function pageOf(view: View): Page | undefined {
  return PAGES.find(({ name }) => name === view.page);
}
