import { useState } from "react";

import type { Params } from "../api/client";
import { usePages } from "../api/queries";
import type { Edge, Evidence } from "../api/types";
import { Button, MoreButton } from "../ui/buttons";
import { Failure, Loading } from "../ui/states";
import { figure } from "../ui/words";
import { EvidenceEntry } from "./EvidenceEntry";
import { Section } from "./parts";

const AT_FIRST = 10;
const PAGE = 50;

export function EvidenceList({ edge, past }: { edge: Edge; past: Params }) {
  const [isPaged, setPaged] = useState(false);
  const pages = usePages<Evidence>(
    `/edges/${edge.id}/evidence`,
    { ...past, limit: PAGE },
    { enabled: isPaged },
  );
  const shown = (isPaged && pages.data) || edge.evidence.slice(0, AT_FIRST);
  const total = edge.evidence.length + edge.evidence_left_out;
  return (
    <Section title="Evidence">
      <ul>
        {shown.map((evidence, index) => (
          <li key={index}>
            <EvidenceEntry evidence={evidence} />
          </li>
        ))}
      </ul>
      {shown.length < total && (
        <p className="hint" role="status">
          The latest {figure(shown.length)} of {figure(total)} pieces of evidence are shown.
        </p>
      )}
      {pages.error && (
        <Failure
          error={pages.error}
          retry={pages.isFetchNextPageError ? pages.fetchNextPage : pages.refetch}
        />
      )}
      {pages.isLoading && <Loading what="evidence" />}
      {isPaged && <MoreButton pages={pages} />}
      {!isPaged && shown.length < total && (
        <Button className="more" onClick={() => setPaged(true)}>
          Show more
        </Button>
      )}
    </Section>
  );
}
