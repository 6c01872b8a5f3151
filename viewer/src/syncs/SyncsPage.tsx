import { DatabaseZap } from "lucide-react";
import { useEffect } from "react";

import { cache, usePages, useSources } from "../api/queries";
import type { Sync } from "../api/types";
import { MoreButton } from "../ui/buttons";
import { useTitle } from "../ui/hooks";
import { Empty, Loaded } from "../ui/states";
import type { View } from "../view/view";
import { SourceCard } from "./SourceCard";
import { SyncTable } from "./SyncTable";

const REFRESH_MS = 10_000;

export function SyncsPage({ view }: { view: View }) {
  const sources = useSources(REFRESH_MS);
  const syncs = usePages<Sync>("/syncs", { limit: 25 }, { everyMs: REFRESH_MS });
  useTitle("Syncs");
  const latest = sources.data?.map(({ last_sync: sync }) => `${sync?.id} ${sync?.status}`).join();
  // The lists follow at once when a sync starts or ends.
  useEffect(() => {
    if (!latest) return;
    for (const path of ["/syncs", "/problems"]) void cache.invalidateQueries({ queryKey: [path] });
  }, [latest]);
  return (
    <main className="page">
      <div>
        <h1>Syncs</h1>
        <Loaded query={sources} what="sources">
          {(items) =>
            items.length ? (
              <div className="sources">
                {items.map((source) => (
                  <SourceCard key={source.name} source={source} />
                ))}
              </div>
            ) : (
              <Empty icon={<DatabaseZap />} title="Nothing has been collected yet">
                <p>
                  Each source appears here after its first <code>lineage sync</code>.
                </p>
              </Empty>
            )
          }
        </Loaded>
        {sources.data?.length !== 0 && (
          <Loaded query={syncs} what="syncs">
            {(items) => <SyncTable syncs={items} opened={view.sync} />}
          </Loaded>
        )}
        <MoreButton pages={syncs} />
      </div>
    </main>
  );
}
