import { useEffect, useRef } from "react";

import type { Chain } from "../graph/lineage";
import type { Scene } from "../graph/scene";
import { TagDetails } from "../tags/TagDetails";
import { useShortcut } from "../ui/hooks";
import { isPast, pastParams } from "../view/requests";
import type { Selection, View } from "../view/view";
import { AssetDetails } from "./AssetDetails";
import { EdgeDetails } from "./EdgeDetails";
import { GroupDetails } from "./GroupDetails";
import { JobDetails } from "./JobDetails";
import { Withheld } from "./parts";

interface Props {
  selection: Selection;
  view: View;
  scene: Scene;
  chain: Chain | null;
}

/** In a view of the past, what each panel tells of. */
const TIMES = {
  asset: (when: string) => `These details are of the present, not as of ${when}.`,
  tag: (when: string) => `These places are of the present, not as of ${when}.`,
  job: (when: string) => `Its status and times are as of ${when}. The rest is of the present.`,
  edge: (when: string) => `As of ${when}, but for notes and changes.`,
};

export function DetailsPanel({ selection: { type, id }, view, scene, chain }: Props) {
  const panel = useRef<HTMLElement>(null);
  useShortcut("d", () => panel.current?.focus());
  // A button that led here from the last panel is gone, and took the keyboard's focus with it.
  useEffect(() => {
    if (document.activeElement === document.body) panel.current?.focus();
  }, []);
  const when = view.run ? `run ${view.run}` : `${view.as_of}`;
  const isWithheldJob = scene.cards.some(
    (card) => card.type === "job" && card.job.restricted && String(card.job.id) === id,
  );
  return (
    <aside ref={panel} tabIndex={-1} className="details" aria-label="Details">
      {type === "asset" && <AssetDetails id={id} view={view} root={scene.root} chain={chain} />}
      {type === "job" &&
        (isWithheldJob ? <Withheld what="job" /> : <JobDetails id={id} view={view} />)}
      {type === "edge" && (
        <EdgeDetails ids={id.split(",")} past={pastParams(view)} drawn={scene.edges} />
      )}
      {type === "tag" && <TagDetails tag={id} />}
      {type === "group" && <GroupDetails id={id} scene={scene} />}
      {isPast(view) && type !== "group" && <p className="panel-foot">{TIMES[type](when)}</p>}
    </aside>
  );
}
