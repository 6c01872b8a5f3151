import { Fragment, type ReactNode } from "react";

import { wordsOf } from "../graph/abridging";
import { CopyButton } from "./buttons";
import { exact, relative } from "./words";

/** A qualifier above its last part. Together they read as the whole name, unless that is given. */
export function Name({
  parts,
  whole = parts.join(""),
}: {
  parts: [string, string];
  whole?: string;
}) {
  const [qualifier, last] = parts;
  return (
    // Without the label, a screen reader would pause inside the name.
    <span className="name" title={whole} aria-label={whole}>
      {qualifier && <Breakable className="qualifier" text={qualifier} />}
      <Breakable className="last-part" text={last} />
    </span>
  );
}

function Breakable({ text, className }: { text: string; className: string }) {
  return (
    <span className={className}>
      {wordsOf(text).map((word, index) => (
        <Fragment key={index}>
          {index > 0 && <wbr />}
          {word}
        </Fragment>
      ))}
    </span>
  );
}

/** A sentence of the server's, which puts commands and settings between backticks. */
export function Message({ text }: { text: string }) {
  const pieces = text.split(/(?<=^|\s)`([^`]+)`/);
  return <p>{pieces.map((piece, at) => (at % 2 ? <code key={at}>{piece}</code> : piece))}</p>;
}

export function Ago({ time }: { time: string }) {
  return (
    <time dateTime={time} title={exact(time)}>
      {relative(time)}
    </time>
  );
}

export function When({ time }: { time: string }) {
  return (
    <time dateTime={time} title={relative(time)}>
      {exact(time)}
    </time>
  );
}

/** Facts without a value are left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(facts)
        .filter(([, value]) => value || value === 0)
        .map(([term, value]) => (
          <Fragment key={term}>
            <dt>{term}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

const KEYWORDS = `select from where group order by having qualify join left right inner outer full
cross on using as with insert into overwrite create or replace table view temporary temp merge when
matched then update set delete values and not null is in case else end union all distinct over
partition limit copy clone alter materialized lateral between like`.split(/\s/);
const HIGHLIGHTED = new RegExp(`(--.*|/\\*[^]*?\\*/|'[^']*'|\\b(?:${KEYWORDS.join("|")})\\b)`, "i");
const MOST_HIGHLIGHTED = 20_000;

export function Sql({ text }: { text: string }) {
  const pieces = text.length > MOST_HIGHLIGHTED ? [text] : text.split(HIGHLIGHTED);
  return (
    <div className="sql">
      <pre>
        <code>
          {pieces.map((piece, index) =>
            index % 2 ? (
              <span key={index} className={tokenClass(piece)}>
                {piece}
              </span>
            ) : (
              piece
            ),
          )}
        </code>
      </pre>
      <CopyButton text={text} label="Copy SQL" />
    </div>
  );
}

function tokenClass(piece: string): string {
  if (piece.startsWith("'")) return "sql-string";
  return /^\w/.test(piece) ? "sql-keyword" : "sql-comment";
}
