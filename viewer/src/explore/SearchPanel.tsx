import { Fragment, type KeyboardEvent, useEffect, useRef, useState } from "react";

import { useReply } from "../api/queries";
import type { Facets } from "../api/types";
import { MoreButton } from "../ui/buttons";
import { Checkbox, SearchBox, Tabs } from "../ui/fields";
import { choose, moveThroughResults, useDebounced } from "../ui/hooks";
import { Loaded } from "../ui/states";
import { titled } from "../ui/words";
import type { View } from "../view/view";
import { Results } from "./Results";
import { type Scope, SCOPES, type Section, useSearch } from "./useSearch";

export const SEARCH_BOX_ID = "search";
const TABS = ["all", ...(Object.keys(SCOPES) as Scope[])] as const;
const EVERYTHING = "tables, columns, jobs and tags";

interface Narrowing {
  source: string;
  kind: string;
  has_lineage: true | null;
}

export function SearchPanel({ view, hidden }: { view: View; hidden: boolean }) {
  const [scope, setScope] = useState<Scope | "all">("all");
  const [text, setText] = useState("");
  const [narrowing, setNarrowing] = useState<Narrowing>({
    source: "",
    kind: "",
    has_lineage: null,
  });
  const q = useDebounced(text.trim());
  // With nothing to search for, the tables are the list to browse.
  const only = scope === "all" ? (q ? null : "tables") : scope;
  const found = useSearch(only, { q, ...(scope === "jobs" ? {} : narrowing) });
  const isSettled = q === text.trim() && !found.isPlaceholderData && !found.isPending;
  const { results, onKeyDown } = useEarlyEnter(isSettled);
  const none = only ? `No ${only} ${q ? `match “${q}”` : "to list"}.` : `Nothing matches “${q}”.`;
  function more(next: Scope) {
    setScope(next);
    document.getElementById(SEARCH_BOX_ID)?.focus();
  }
  return (
    <aside className="search-panel" aria-label="Search" hidden={hidden} data-results>
      <div className="search-controls">
        <SearchBox
          id={SEARCH_BOX_ID}
          label={`Search ${scope === "all" ? EVERYTHING : scope}`}
          placeholder="Search"
          value={text}
          onChange={setText}
          onKeyDown={onKeyDown}
        >
          {!text && <kbd>/</kbd>}
        </SearchBox>
        <Tabs
          className="segments"
          label="What to search"
          tabs={TABS}
          current={scope}
          name={titled}
          onChange={setScope}
        />
        {scope !== "jobs" && <Narrowers narrowing={narrowing} onChange={setNarrowing} />}
      </div>
      <div ref={results} className="search-results" aria-busy={!isSettled}>
        <Loaded query={found} what="results">
          {(sections) => (
            <>
              {sections.map((section) => (
                <Fragment key={section.scope}>
                  {!only && <SectionHead section={section} onMore={more} />}
                  <Results label={titled(section.scope)} items={section.items} view={view} />
                </Fragment>
              ))}
              {!sections.length && <p className="nothing">{none}</p>}
            </>
          )}
        </Loaded>
        <MoreButton pages={found} />
      </div>
    </aside>
  );
}

function SectionHead({ section, onMore }: { section: Section; onMore: (scope: Scope) => void }) {
  const { scope, hasMore } = section;
  return (
    <header>
      <h2>{titled(scope)}</h2>
      {hasMore && (
        <button type="button" className="link" onClick={() => onMore(scope)}>
          More {scope}
        </button>
      )}
    </header>
  );
}

/** Enter takes the first result. Pressed before the results are in, it waits for them. */
function useEarlyEnter(isSettled: boolean) {
  const results = useRef<HTMLDivElement>(null);
  const isWaiting = useRef(false);
  useEffect(() => {
    if (!isSettled || !isWaiting.current) return;
    isWaiting.current = false;
    choose(results.current?.querySelector("a"));
  }, [isSettled]);
  function onKeyDown(event: KeyboardEvent<HTMLElement>) {
    isWaiting.current = event.key === "Enter" && !isSettled;
    if (!isWaiting.current) moveThroughResults(event);
  }
  return { results, onKeyDown };
}

interface NarrowersProps {
  narrowing: Narrowing;
  onChange: (narrowing: Narrowing) => void;
}

function Narrowers({ narrowing, onChange }: NarrowersProps) {
  const facets = useReply<Facets>("/facets").data;
  const change = (part: Partial<Narrowing>) => onChange({ ...narrowing, ...part });
  return (
    <div className="narrowers">
      <select
        aria-label="Source"
        value={narrowing.source}
        onChange={(e) => change({ source: e.target.value })}
      >
        <option value="">All sources</option>
        {facets?.sources.map((source) => (
          <option key={source} value={source}>
            {source}
          </option>
        ))}
      </select>
      <select
        aria-label="Type"
        value={narrowing.kind}
        onChange={(e) => change({ kind: e.target.value })}
      >
        <option value="">All types</option>
        {facets?.kinds.map((kind) => (
          <option key={kind} value={kind}>
            {titled(kind)}
          </option>
        ))}
      </select>
      <Checkbox
        checked={narrowing.has_lineage === true}
        onChange={(on) => change({ has_lineage: on || null })}
      >
        Has lineage
      </Checkbox>
    </div>
  );
}
