import type { Evidence } from "../api/types";
import { Badge } from "../ui/badges";
import { ViewLink } from "../ui/links";
import { Facts, Sql, When } from "../ui/text";
import { counted, titled } from "../ui/words";
import { BLANK } from "../view/view";

export function EvidenceEntry({ evidence }: { evidence: Evidence }) {
  const { first_sync: first, last_sync: last, via } = evidence;
  const isRepeated = evidence.first_seen !== evidence.last_seen;
  return (
    <div className="entry">
      <header>
        <strong>{titled(evidence.kind)}</strong>
        <Badge>{titled(evidence.provider)}</Badge>
        {evidence.fallback && (
          <Badge tone="warn" title="The text could not be read, so a coarser account stands in">
            Fallback
          </Badge>
        )}
      </header>
      <Facts
        facts={{
          Relation: evidence.relation,
          "Computed by": titled(evidence.computed_by),
          Job: evidence.job,
          "First seen": <When time={evidence.first_seen} />,
          "Last seen": <When time={evidence.last_seen} />,
          // Only the latest execution's are kept; others may have run the earlier ones.
          [isRepeated ? "Last user" : "User"]: evidence.user,
          [isRepeated ? "Last statement" : "Statement"]: evidence.statement_id,
          // What a person declares belongs to no sync.
          Sync: last > 0 && (
            <>
              <SyncLink id={first} />
              {last !== first && (
                <>
                  {" to "}
                  <SyncLink id={last} />
                </>
              )}
              {` of ${evidence.source}`}
            </>
          ),
        }}
      />
      {via.length > 0 && (
        <p className="hint">After {counted(via.length, "statement")} on temporary tables:</p>
      )}
      {via.map((passed, index) => (
        <Sql key={index} text={passed.sql ?? `-- ${passed.statement_id}`} />
      ))}
      {evidence.sql && <Sql text={evidence.sql} />}
    </div>
  );
}

function SyncLink({ id }: { id: number }) {
  return (
    <ViewLink
      className="link"
      to={{ ...BLANK, page: "syncs", sync: String(id) }}
      aria-label={`Sync ${id}`}
    >
      #{id}
    </ViewLink>
  );
}
