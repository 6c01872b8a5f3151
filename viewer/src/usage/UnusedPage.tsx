import { useInfiniteQuery } from "@tanstack/react-query";
import { useState } from "react";

import { get } from "../api/client";
import { useIdentity } from "../api/queries";
import type { Unused, UnusedItem } from "../api/types";
import { Verdict } from "../details/Verdict";
import { MoreButton } from "../ui/buttons";
import { SearchBox, Tabs } from "../ui/fields";
import { useTitle } from "../ui/hooks";
import { ViewLink } from "../ui/links";
import { Loaded } from "../ui/states";
import { Ago } from "../ui/text";
import { accountOf, figure, placeParts, repeated, titled } from "../ui/words";
import { adjust } from "../view/navigation";
import { BLANK, type View } from "../view/view";
import { Period } from "./Period";

const PAGE_SIZE = 200;
const LEVELS = ["table", "column"] as const;

export function UnusedPage({ view: { pattern, since, level: given } }: { view: View }) {
  const level = LEVELS.find((name) => name === given) ?? "table";
  const params = { pattern, since, level, limit: PAGE_SIZE };
  const query = useInfiniteQuery({
    queryKey: ["/unused", params],
    queryFn: ({ pageParam: cursor }) => get<Unused>("/unused", { ...params, cursor }),
    initialPageParam: null as string | null,
    getNextPageParam: (last) => last.next,
    select: ({ pages }) => ({ ...(pages[0] as Unused), items: pages.flatMap((p) => p.items) }),
  });
  const isLimited = Boolean(useIdentity().data?.patterns.length);
  useTitle("Unused");
  return (
    <main className="page">
      <div>
        <h1>Unused</h1>
        <div className="page-tools">
          <PatternBox pattern={pattern} />
          <Tabs
            className="segments"
            label="What to list"
            tabs={LEVELS}
            current={level}
            name={(name) => `${titled(name)}s`}
            onChange={(next) => adjust({ level: next === "table" ? null : next })}
          />
          <Period since={since} />
        </div>
        {isLimited && <p className="hint">Tables that your token does not cover are withheld.</p>}
        <Loaded query={query} what="what is unused">
          {({ message, blind_spots: spots, items, total }) => (
            <>
              {/* The only cut here is the end of a page, which the last line tells of. */}
              <Verdict message={message} blindSpots={spots.filter((s) => s.code !== "cut_short")} />
              {items.length > 0 && <UnusedTable items={items} />}
              {items.length < total && (
                <p className="hint">
                  {figure(items.length)} of {figure(total)} are listed.
                </p>
              )}
            </>
          )}
        </Loaded>
        <MoreButton pages={query} />
      </div>
    </main>
  );
}

/** It asks on Enter, as each question walks all that lies downstream. */
function PatternBox({ pattern }: { pattern: string | null }) {
  const [text, setText] = useState(pattern ?? "");
  const ask = (typed: string) => adjust({ pattern: typed.trim() || null });
  return (
    <SearchBox
      label="Database, schema or table"
      placeholder="Database, schema or table, then Enter"
      maxLength={200}
      value={text}
      onChange={(typed) => {
        setText(typed);
        if (!typed) ask(typed);
      }}
      onKeyDown={({ key }) => key === "Enter" && ask(text)}
    />
  );
}

const labelOf = ({ name, column }: UnusedItem) => placeParts(name, column).join("");

function UnusedTable({ items }: { items: UnusedItem[] }) {
  const twins = repeated(items.map(labelOf));
  return (
    <div className="table-frame">
      <table aria-label="Unused">
        <thead>
          <tr>
            <th>Name</th>
            <th>Type</th>
            <th>Last written</th>
            <th>Written by</th>
          </tr>
        </thead>
        <tbody>
          {items.map((item, index) => (
            <UnusedRow key={index} item={item} isTwin={twins.has(labelOf(item))} />
          ))}
        </tbody>
      </table>
    </div>
  );
}

function UnusedRow({ item, isTwin }: { item: UnusedItem; isTwin: boolean }) {
  const { name: asset, namespace, column, kind, last_written: written, jobs } = item;
  return (
    <tr>
      <td className="wrapping">
        {isTwin && <span className="hint">{accountOf(item)} · </span>}
        <ViewLink className="link" to={{ ...BLANK, asset, namespace, column }}>
          {labelOf(item)}
        </ViewLink>
      </td>
      <td>{titled(column === null ? kind : "column")}</td>
      <td>{written ? <Ago time={written} /> : <span className="hint">No write seen</span>}</td>
      <td className="wrapping">
        <ul>
          {jobs.map((job) => (
            <li key={job.id}>
              {job.kind === "restricted" ? (
                <span className="hint">Name withheld</span>
              ) : (
                <ViewLink className="link" to={{ ...BLANK, job: String(job.id) }}>
                  {job.label}
                </ViewLink>
              )}
            </li>
          ))}
        </ul>
      </td>
    </tr>
  );
}
