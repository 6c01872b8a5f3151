import { ReactFlowProvider } from "@xyflow/react";

import { hasGraph, type View } from "../view/view";
import { GraphPage } from "./GraphPage";
import { SearchPanel } from "./SearchPanel";
import { Welcome } from "./Welcome";

export function Explore({ view, isSearching }: { view: View; isSearching: boolean }) {
  const hasCentre = hasGraph(view);
  return (
    <div className="explore">
      <SearchPanel view={view} hidden={hasCentre && !isSearching} />
      {hasCentre ? (
        <ReactFlowProvider>
          <GraphPage view={view} />
        </ReactFlowProvider>
      ) : (
        <Welcome />
      )}
    </div>
  );
}
