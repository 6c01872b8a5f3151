import { CircleAlert, SearchX, Split } from "lucide-react";

import { hasStatus } from "../api/client";
import { Button } from "../ui/buttons";
import { ViewLink } from "../ui/links";
import { Empty } from "../ui/states";
import { Name } from "../ui/text";
import { placeParts, sentence, splitName } from "../ui/words";
import { go } from "../view/navigation";
import { filterCount, NO_FILTERS } from "../view/requests";
import type { View } from "../view/view";

interface Props {
  error: Error;
  view: View;
  retry: () => unknown;
}

export function GraphError({ error, view, retry }: Props) {
  if (hasStatus(error, 409) && error.candidates.length) {
    return (
      <Empty icon={<Split />} title="Which one do you mean?">
        <p role="alert">More than one asset is named {view.asset}.</p>
        <ul className="choices">
          {error.candidates.map(({ name, namespace, column = view.column }) => (
            <li key={`${namespace} ${name} ${column}`}>
              <ViewLink className="row" to={{ ...view, asset: name, namespace, column }}>
                <Name parts={[`${namespace} `, column ? `${name}.${column}` : name]} />
              </ViewLink>
            </li>
          ))}
        </ul>
      </Empty>
    );
  }
  const isMissing = hasStatus(error, 404);
  const suggestions = isMissing ? error.suggestions : [];
  const table = isMissing ? error.problem.asset : undefined;
  function choice(name: string): { to: View; parts: [string, string] } {
    if (!table) return { to: { ...view, asset: name, namespace: null }, parts: splitName(name) };
    const to = { ...view, asset: table.name, namespace: table.namespace, column: name };
    return { to, parts: placeParts(table.name, name) };
  }
  return (
    <Empty
      icon={isMissing ? <SearchX /> : <CircleAlert />}
      title={isMissing ? "Not found" : "The graph could not be loaded"}
    >
      <p role="alert">{sentence(error.message)}</p>
      <ul className="choices">
        {suggestions.map(choice).map(({ to, parts }) => (
          <li key={parts.join("")}>
            <ViewLink className="row" to={to} aria-label={parts.join("")}>
              <Name parts={parts} />
            </ViewLink>
          </li>
        ))}
      </ul>
      <div className="actions">
        {!isMissing && <Button onClick={() => retry()}>Try again</Button>}
        {filterCount(view) > 0 && <Button onClick={() => go(NO_FILTERS)}>Clear filters</Button>}
      </div>
    </Empty>
  );
}
