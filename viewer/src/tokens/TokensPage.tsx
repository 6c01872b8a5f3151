import { KeyRound } from "lucide-react";
import { useState } from "react";

import { useIdentity, useReply } from "../api/queries";
import type { Page, Token } from "../api/types";
import { Badge } from "../ui/badges";
import { Button } from "../ui/buttons";
import { useTitle } from "../ui/hooks";
import { Empty, Loaded } from "../ui/states";
import { When } from "../ui/text";
import { titled } from "../ui/words";
import { NewToken } from "./NewToken";
import { RevokeToken } from "./RevokeToken";

const HEADINGS = ["Name", "Role", "Sees", "Created", "Status"];

export function TokensPage() {
  const identity = useIdentity().data;
  useTitle("Tokens");
  return (
    <main className="page">
      <div>
        <h1>Tokens</h1>
        {identity?.role === "admin" ? (
          <Tokens isOpen={identity.open} />
        ) : (
          <Empty icon={<KeyRound />} title="Only an admin manages tokens" />
        )}
      </div>
    </main>
  );
}

function Tokens({ isOpen }: { isOpen: boolean }) {
  const tokens = useReply<Page<Token>>("/tokens");
  const [isAdding, setAdding] = useState(false);
  return (
    <>
      <div className="page-tools">
        <p className="hint">A token signs a person or a program in. Changes carry its name.</p>
        <Button className="primary" onClick={() => setAdding(true)}>
          New token
        </Button>
      </div>
      {isAdding && <NewToken isFirst={isOpen} onClose={() => setAdding(false)} />}
      <Loaded query={tokens} what="tokens">
        {({ items }) =>
          items.length ? (
            <TokenTable tokens={items} />
          ) : (
            <Empty icon={<KeyRound />} title="There are no tokens yet">
              <p>Until there is one, anyone on the server's own machine is an admin.</p>
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}

function TokenTable({ tokens }: { tokens: Token[] }) {
  const live = tokens.filter((token) => !token.revoked_at);
  const admins = live.filter((token) => token.role === "admin");
  return (
    <div className="table-frame">
      <table aria-label="Tokens">
        <thead>
          <tr>
            {HEADINGS.map((heading) => (
              <th key={heading}>{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {[...live, ...tokens.filter((token) => token.revoked_at)].map((token) => (
            <tr key={token.id}>
              <td className="wrapping">{token.name}</td>
              <td>
                <Badge>{titled(token.role)}</Badge>
              </td>
              <td className="wrapping">{token.patterns.join(", ") || "Everything"}</td>
              <td>
                <When time={token.created_at} /> by {token.created_by}
              </td>
              <td>
                {token.revoked_at ? (
                  <span className="hint">
                    Revoked <When time={token.revoked_at} />
                  </span>
                ) : (
                  <RevokeToken token={token} isLastAdmin={admins.every((t) => t === token)} />
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
